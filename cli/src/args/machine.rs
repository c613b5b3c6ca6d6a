//! What a job's tasks may use.

use std::{num::NonZero, path::PathBuf, time::Duration};

use clap::Args;
use mr_engine::JobSpec;
use mr_plan::{Failure, Result};

pub const TASK_TIMEOUT: Duration = Duration::from_mins(5);
pub const MAX_ATTEMPTS: u8 = 4;

#[derive(Args, Clone)]
#[command(next_help_heading = "Resources")]
pub struct MachineArgs {
    /// What one task may use, its shuffle buffers included [default: fitted to the machine]
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    pub memory: Option<u64>,

    /// How many tasks run at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub slots: Option<NonZero<u16>>,

    /// Stop a job that neither reads, emits nor reports progress for this long [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub task_timeout: Option<Duration>,

    /// How often a task may fail, through no fault of its own, before its job does [default: 4]
    #[arg(long, value_name = "N")]
    pub max_attempts: Option<NonZero<u8>>,

    /// What temporary files and the unfinished result may take [default: nearly all that is free]
    #[arg(long, value_name = "SIZE", value_parser = mr_plan::parse_size)]
    pub max_scratch: Option<u64>,

    /// The folder for temporary files [default: in MR_HOME, or the user's cache folder]
    #[arg(long, value_name = "DIR")]
    pub scratch: Option<PathBuf>,

    /// Where the flame graph goes, if the workers are to sample themselves.
    #[arg(skip)]
    pub graph: Option<PathBuf>,
}

impl MachineArgs {
    /// Those that were given replace the job's own.
    pub fn apply_to(&self, spec: JobSpec) -> JobSpec {
        JobSpec {
            memory: self.memory.or(spec.memory),
            task_timeout: self.task_timeout.unwrap_or(spec.task_timeout),
            max_attempts: self.max_attempts.map_or(spec.max_attempts, NonZero::get),
            ..spec
        }
    }
}

fn memory(text: &str) -> Result<u64> {
    match mr_plan::parse_size(text)? {
        ..mr_engine::LEAST_MEMORY => Err(Failure::usage("a task needs at least 4MB")),
        bytes => Ok(bytes),
    }
}
