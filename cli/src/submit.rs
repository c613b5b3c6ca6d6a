//! `mr submit`

use std::{path::PathBuf, sync::Arc, time::Instant};

use clap::Args;
use mr_bucket::{Address, Output};
use mr_engine::{Chronicle, Finished, JobSpec, result};
use mr_model::{Existing, JobId, Layout, StorePath};
use mr_plan::{Failure, Part, Result, Setting};

use crate::{
    args::SubmitArgs,
    buckets,
    local::Local,
    profile, rejects,
    remote::{self, fs::LayoutArgs, store_path},
    runs::Recorder,
    settings::job_spec,
    show::{self, Progress, Summary},
};

/// Where a job's result goes, and what is said about it.
#[derive(Args)]
pub struct Delivery {
    /// The folder for the result, which appears whole or not at all [default: standard output]
    #[arg(short, long, value_name = "DIR", help_heading = "Output")]
    pub output: Option<PathBuf>,

    /// Replace the output folder if it exists
    #[arg(long, help_heading = "Output")]
    overwrite: bool,

    /// Replace only the subfolders that the job writes to, and keep the others
    #[arg(long, conflicts_with = "overwrite", help_heading = "Output")]
    overwrite_written: bool,

    /// Print the job's id, and leave it to the cluster
    #[arg(short, long, conflicts_with = "local", help_heading = "Cluster")]
    detach: bool,

    #[command(flatten, next_help_heading = "Cluster")]
    pub layout: LayoutArgs,

    /// Show every step's counters
    #[arg(long, help_heading = "Reporting")]
    counters: bool,

    /// Report in JSON: on standard output, unless the result goes there
    #[arg(long, help_heading = "Reporting")]
    json: bool,

    /// Show no progress and no summary
    #[arg(short, long, conflicts_with_all = ["counters", "json"], help_heading = "Reporting")]
    quiet: bool,
}

enum Target {
    Stdout,
    /// It has been claimed.
    Folder,
    Bucket(Output),
    Cluster(StorePath, Existing),
}

pub fn run(local: &Local, args: SubmitArgs) -> Result<()> {
    let started = Instant::now();
    let output_flags = [
        (Setting::OutputFormat, &args.output_format),
        (Setting::OutputSeparator, &args.output_separator),
        (Setting::Compress, &args.compress),
    ];
    let mut spec = job_spec(local, &args.job, &output_flags)?;
    if !args.dry_run {
        return deliver(local, spec, args.delivery, started);
    }
    args.delivery.claim(local, &mut spec)?;
    let chronicle = Chronicle::new(Arc::new(Progress::start(true)));
    let explanation = local.wait(local.job(&spec, chronicle).explain())?;
    show::to_stdout(&if args.delivery.json {
        show::json(&explanation)
    } else {
        show::explanation(&explanation)
    })
}

/// Runs a job on the cluster if there is one, and puts its result where it belongs.
pub fn deliver(local: &Local, spec: JobSpec, delivery: Delivery, started: Instant) -> Result<()> {
    let recorder = Recorder::new(&spec, delivery.output.as_deref());
    let delivered = run_and_deliver(local, &recorder, spec, delivery, started);
    recorder.keep(&local.home, &delivered);
    delivered
}

fn run_and_deliver(
    local: &Local,
    recorder: &Recorder,
    mut spec: JobSpec,
    delivery: Delivery,
    started: Instant,
) -> Result<()> {
    let is_remote = delivery.detach || (!local.machine.local && local.is_logged_in()?);
    let (target, progress) =
        (delivery.claim(local, &mut spec)?, Arc::new(Progress::start(delivery.quiet)));
    let ran = if is_remote {
        run_there(local, spec, &target, &delivery, &progress)
    } else {
        let chronicle = recorder.chronicle(progress.clone());
        progress.follow(&chronicle);
        profile::run(local, local.job(&spec, chronicle), &progress)
            .map(|finished| Some((finished, None)))
    };
    progress.end();
    let Some((finished, job)) = ran? else { return Ok(()) };

    recorder.finished(&finished);
    let rejects = result::list_rejects(&finished.rejects);
    let extra = (!rejects.is_empty()).then_some((result::REJECTS, rejects.as_bytes()));
    let mut rejects_file =
        delivery.output.as_ref().zip(extra).map(|(folder, (name, _))| folder.join(name));
    match &target {
        Target::Folder => local.site.commit(&finished.parts, extra.as_slice())?,
        Target::Bucket(output) => {
            buckets::commit(local, output, &finished.parts, extra.as_slice())?
        }
        Target::Cluster(..) if is_remote => {}
        Target::Cluster(path, existing) => {
            let layout = layout(local, &delivery)?;
            remote::submit::put_result(
                local,
                (path.clone(), *existing),
                layout,
                &finished.parts,
                extra.as_slice(),
            )?;
        }
        Target::Stdout => {
            rejects_file = extra.map(|_| rejects::save(&local.home, &rejects)).transpose()?;
            print(local, finished.parts.iter())?;
        }
    }
    if let Some(job) = job.filter(|_| !matches!(target, Target::Cluster(..))) {
        remote::submit::drop_result(local, job)?;
    }

    let mut summary =
        Summary::new(&finished.summary, delivery.output, rejects_file, started.elapsed());
    summary.job = job.map(|job| job.to_string());
    match (delivery.json, target) {
        (true, Target::Stdout) => show::to_stderr(&show::json(&summary)),
        (true, _) => show::to_stdout(&show::json(&summary))?,
        (false, _) if delivery.quiet => show::to_stderr(&summary.left_out()),
        (false, _) => show::to_stderr(&summary.text(delivery.counters)),
    }
    Ok(())
}

/// Only once the job has succeeded, so that a failure prints no half of a result.
pub fn print<'a>(local: &Local, mut parts: impl Iterator<Item = &'a Part>) -> Result<()> {
    show::write_stdout(|stdout| {
        parts.try_for_each(|part| show::rows(local.site.open(&part.file)?, stdout))
    })
}

/// `None` if it is left to itself.
fn run_there(
    local: &Local,
    spec: JobSpec,
    target: &Target,
    delivery: &Delivery,
    progress: &Arc<Progress>,
) -> Result<Option<(Finished, Option<JobId>)>> {
    let output = if let Target::Cluster(path, existing) = target {
        Some((path.clone(), *existing))
    } else {
        None
    };
    let is_fetched = output.is_none();
    let job = remote::submit::send(local, spec, output, layout(local, delivery)?, progress)?;
    if delivery.detach {
        progress.end();
        let report = serde_json::json!({ "job": job.to_string() });
        return remote::report(delivery.json, &report, || format!("{job}\n")).map(|()| None);
    }
    let mut finished = remote::submit::attend(local, job, progress).map_err(|mut failure| {
        failure.task = Some(
            failure.task.iter().fold(format!("job {job}"), |job, task| format!("{job}, {task}")),
        );
        failure
    })?;
    if is_fetched {
        remote::submit::fetch(local, job, &mut finished.parts, progress)?;
    }
    Ok(Some((finished, Some(job))))
}

fn layout(local: &Local, delivery: &Delivery) -> Result<Layout> {
    let client = &local.stored()?.client;
    client.wait(delivery.layout.settle(client))
}

impl Delivery {
    fn claim(&self, local: &Local, spec: &mut JobSpec) -> Result<Target> {
        let existing = match (self.overwrite, self.overwrite_written) {
            (true, _) => Existing::Replace,
            (_, true) => Existing::ReplaceWritten,
            _ => Existing::Refuse,
        };
        spec.streamed = self.output.is_none() && !self.detach;
        let Some(folder) = &self.output else {
            let needless =
                || Failure::usage("there is no output folder to overwrite").hint("give --output");
            return (existing == Existing::Refuse).then_some(Target::Stdout).ok_or_else(needless);
        };
        let Some(path) = store_path(folder).transpose()? else {
            if self.detach {
                return Err(Failure::usage("a job that is detached can write only to the cluster")
                    .hint("give an --output that starts with mr:/"));
            }
            if let Some(address) = Address::parse(folder)? {
                return buckets::claim(local, address, existing, spec).map(Target::Bucket);
            }
            return local.site.claim_output(folder, existing).map(|()| Target::Folder);
        };
        let refuse = |problem: String, hint| {
            Err(Failure::job(format!("the output {path} {problem}")).hint(hint))
        };
        let is_inside = |name: &str| {
            store_path(name.as_ref())
                .is_some_and(|input| input.is_ok_and(|input| input.below(&path).is_some()))
        };
        if let Some(input) = spec.files_mut().find(|file| is_inside(&file.name)) {
            return refuse(
                format!("holds {}, which the job reads", input.name),
                "choose a folder that does not exist yet",
            );
        }
        let client = &local.stored()?.client;
        if local.machine.local
            && existing == Existing::Refuse
            && client.wait(client.try_list(&path, 0))?.is_some()
        {
            return refuse(
                "already exists".into(),
                "choose another folder, or replace it with --overwrite",
            );
        }
        Ok(Target::Cluster(path, existing))
    }
}
