//! `mr submit --profile`: gathers what the workers have sampled.

use std::{
    collections::BTreeMap,
    fs, mem,
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::{FutureExt, future::BoxFuture};
use mr_engine::{Finished, Job, Site, Watch};
use mr_model::NodeId;
use mr_plan::{Activity, Context, FileRef, Profile, Report, Result, Task};

use crate::{
    local::Local,
    show::{self, Flame, Progress},
};

/// A site that takes the profiles out of its tasks' reports.
struct Profiled {
    site: Arc<dyn Site>,
    /// By step, and whether they are its reducers'.
    stages: Mutex<BTreeMap<(usize, bool), Profile>>,
}

/// Runs a job on this machine, and says where its time went if that was asked for.
pub fn run(local: &Local, mut job: Job, progress: &Progress) -> Result<Finished> {
    let Some(graph) = &local.machine.graph else { return local.wait(job.run()) };
    let profiled = Arc::new(Profiled { site: job.tasks.site, stages: Mutex::default() });
    job.tasks.site = profiled.clone();
    let finished = local.wait(job.run())?;
    progress.end();
    show::to_stderr(&profiled.report(graph)?);
    Ok(finished)
}

impl Profiled {
    /// Writes the flame graph, and returns the split of the time as text.
    fn report(&self, graph: &Path) -> Result<String> {
        let (mut flame, mut split) = (Flame::default(), BTreeMap::<Activity, Duration>::new());
        for (&(step, is_reduce), profile) in &*self.stages.lock().expect("adding does not panic") {
            let stage = format!("step {}: {}", step + 1, if is_reduce { "reduce" } else { "map" });
            for ((activity, stack), &time) in &profile.times {
                let frames =
                    [&*stage, activity.name()].into_iter().chain(stack.iter().map(String::as_str));
                flame.add(frames, time);
                *split.entry(*activity).or_default() += time;
            }
        }
        fs::write(graph, flame.svg()).context(|| format!("cannot write {}", graph.display()))?;

        let total = split.values().sum::<Duration>().as_secs_f64();
        let mut split = Vec::from_iter(split);
        split.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
        let row = |(activity, time): (Activity, Duration)| {
            let seconds = time.as_secs_f64();
            vec![
                activity.name().into(),
                format!("{seconds:7.3} s"),
                format!("{:3.0}%", 100.0 * seconds / total),
            ]
        };
        let (rows, graph) =
            (show::table(split.into_iter().map(row)), show::line(graph.display().to_string()));
        Ok(format!("the tasks took {total:.3} s in all; the flame graph is in {graph}\n{rows}"))
    }
}

impl Site for Profiled {
    fn slots(&self) -> u64 {
        self.site.slots()
    }

    fn run(&self, node: NodeId, task: Task, watch: Watch) -> BoxFuture<'_, Result<Report>> {
        let stage = match &task {
            Task::Map(map) => Some((map.step.id.0, false)),
            Task::Reduce(reduce) => Some((reduce.step.id.0, true)),
            _ => None,
        };
        let take_profile = move |mut report: Result<Report>| {
            if let (Some(stage), Ok(Report::Ran(outcome))) = (stage, &mut report) {
                let mut stages = self.stages.lock().expect("adding does not panic");
                for ((activity, stack), time) in mem::take(&mut outcome.profile).times {
                    stages.entry(stage).or_default().add(activity, stack, time);
                }
            }
            report
        };
        self.site.run(node, task, watch).map(take_profile).boxed()
    }

    fn free(&self, files: &[FileRef]) {
        self.site.free(files);
    }
}
