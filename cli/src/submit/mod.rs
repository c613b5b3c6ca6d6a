//! `mr submit`

mod delivery;
mod profile;
mod rejects;
mod target;

use std::{path::PathBuf, time::Instant};

use clap::Args;
use mr_plan::{Result, Setting};

pub use self::delivery::{Delivery, deliver, print};
use self::target::Venue;
use crate::{
    args::{JobArgs, MachineArgs},
    local::Local,
    settings::job_spec,
    show::{self, Progress},
};

#[derive(Args)]
pub struct SubmitArgs {
    #[command(flatten)]
    job: JobArgs,

    #[command(flatten)]
    delivery: Delivery,

    /// text, csv, jsonl, parquet, pairs or raw [default: text]
    #[arg(long, value_name = "FORMAT", help_heading = "Output")]
    output_format: Option<String>,

    /// What stands between fields, such as '<->' [default: a tab, or for CSV a comma]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Output")]
    output_separator: Option<String>,

    /// gzip, zstd, bzip2 or none
    #[arg(long, value_name = "CODEC", help_heading = "Output")]
    compress: Option<String>,

    /// Show the steps and splits, and run nothing
    #[arg(long, help_heading = "Reporting")]
    dry_run: bool,

    /// Run on this machine, show where the time goes, and write a flame graph [default: profile.svg]
    #[arg(long, value_name = "FILE", help_heading = "Reporting", conflicts_with_all = ["dry_run", "detach"])]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "profile.svg")]
    profile: Option<PathBuf>,
}

impl SubmitArgs {
    pub fn machine(&self) -> MachineArgs {
        MachineArgs { graph: self.profile.clone(), ..self.job.machine.clone() }
    }
}

pub fn run(local: &Local, mut args: SubmitArgs) -> Result<()> {
    let started = Instant::now();
    let output_flags = [
        (Setting::OutputFormat, &args.output_format),
        (Setting::OutputSeparator, &args.output_separator),
        (Setting::Compress, &args.compress),
    ];
    let mut spec = job_spec(local, &args.job, &output_flags)?;
    args.delivery.local |= args.profile.is_some();
    if !args.dry_run {
        return deliver(local, spec, args.delivery, started);
    }
    let venue = if args.delivery.detach { Venue::Detached } else { Venue::Here };
    args.delivery.output.claim(local, venue, &mut spec)?;
    let chronicle = Progress::logs_only();
    let explanation = local.wait(local.job(&spec, chronicle).explain())?;
    show::report(args.delivery.reporting.json, &explanation, || show::explanation(&explanation))
}
