//! `mr stream`: one stage of a job as a filter, for a system that has a shuffle of its own.

use std::{
    num::NonZero,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use clap::Args;
use mr_engine::JobSpec;
use mr_plan::{Assignment, FileRef, Half, Result, Shape, Streamed};

use crate::{
    args::{MachineArgs, pair},
    local::Local,
    settings::{bare_spec, side_files, unique},
    show::{self, Progress},
    submit,
};

#[derive(Args)]
pub struct StreamArgs {
    /// map or reduce
    #[arg(value_name = "STAGE")]
    half: Half,

    /// A job of one step
    #[arg(value_name = "JOB.wasm")]
    module: PathBuf,

    /// A parameter of the job; give both stages the same
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = pair)]
    param: Vec<(String, String)>,

    /// A file that the job can read
    #[arg(long, value_name = "NAME=PATH", value_parser = pair)]
    side: Vec<(String, String)>,

    /// A setting of the step, such as format=jsonl or output-format=jsonl
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    set: Vec<(String, String)>,

    /// Where the job's random numbers start
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Which of its stage's runs this is; each gets other random numbers [default: from its input]
    #[arg(long, value_name = "N", env = "mapreduce_task_partition")]
    task: Option<u32>,

    /// How many runs the reduce stage has; a job that asks for another number is refused
    #[arg(long, value_name = "N", env = "mapreduce_job_reduces")]
    reducers: Option<u32>,

    #[command(flatten)]
    machine: MachineArgs,
}

impl StreamArgs {
    /// The other system has given it one core.
    pub fn machine(&self) -> MachineArgs {
        MachineArgs { slots: self.machine.slots.or(NonZero::new(1)), ..self.machine.clone() }
    }
}

pub fn run(local: &Local, args: StreamArgs) -> Result<()> {
    let assignment = |(name, value): &(String, String)| Assignment::new(name.parse()?, value);
    let settings = args.set.iter().map(assignment).collect::<Result<_>>()?;
    // Before standard input, which may take long to end.
    let (params, side_files) = (unique("--param", &args.param)?, side_files(local, &args.side)?);
    let bare = bare_spec(local, &args.module)?;
    let input = local.site.file(Path::new("-"))?;
    let task = args.task.map_or_else(|| number_from(local, &input), Ok)?;
    let spec = JobSpec {
        shape: Shape::Half(Streamed { half: args.half, settings, task, reducers: args.reducers }),
        inputs: [(None, vec![input])].into(),
        params,
        side_files,
        seed: args.seed,
        streamed: true,
        ..bare
    };
    thread::spawn(show_life);
    let job = local.job(&spec, Progress::logs_only());
    let finished = local.wait(job.run())?;
    submit::print(local, finished.parts.iter())?;
    for (name, value) in finished.summary.steps.iter().flat_map(|step| &step.tally.counters) {
        let name = show::line(name).replace(',', ";");
        show::to_stderr(&format!("reporter:counter:mr,{name},{value}\n"));
    }
    Ok(())
}

/// Spark numbers no run, and runs with one number would all draw the same random numbers.
fn number_from(local: &Local, input: &FileRef) -> Result<u32> {
    let hash = local.site.files().fingerprint(input.id)?;
    Ok(u32::from_le_bytes(hash.as_bytes().as_chunks().0[0]))
}

/// Hadoop ends a task that is silent for ten minutes. One that is stuck ends by `--task-timeout`.
fn show_life() {
    loop {
        thread::sleep(Duration::from_secs(60));
        show::to_stderr("reporter:status:working\n");
    }
}
