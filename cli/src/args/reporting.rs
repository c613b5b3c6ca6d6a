//! What is said about a job that has ended.

use clap::Args;
use mr_plan::Result;

use crate::show::{self, Summary};

#[derive(Args)]
pub struct ReportingArgs {
    /// Show every step's counters
    #[arg(long, help_heading = "Reporting")]
    counters: bool,

    /// Report in JSON: on standard output, unless the result goes there
    #[arg(long, help_heading = "Reporting")]
    pub json: bool,

    /// Show no progress and no summary
    #[arg(short, long, conflicts_with_all = ["counters", "json"], help_heading = "Reporting")]
    pub quiet: bool,
}

impl ReportingArgs {
    pub fn show(&self, summary: &Summary, is_stdout_free: bool) -> Result<()> {
        match self.json {
            true if is_stdout_free => return show::to_stdout(&show::json(summary)),
            true => show::to_stderr(&show::json(summary)),
            false if self.quiet => show::to_stderr(&summary.left_out()),
            false => show::to_stderr(&summary.text(self.counters)),
        }
        Ok(())
    }
}
