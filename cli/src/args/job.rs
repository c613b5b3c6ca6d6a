//! What a job is given: its module, inputs, parameters and settings.

use std::path::PathBuf;

use clap::Args;

use super::{MachineArgs, program::ProgramArgs};

#[derive(Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub program: ProgramArgs,

    /// A file, a folder, a pattern, or - for standard input; repeat it for more
    #[arg(short, long, value_name = "[NAME=]PATH")]
    pub input: Vec<PathBuf>,

    /// Where the rest of a pattern lands that the shell has expanded.
    #[arg(hide = true, value_name = "PATH", value_parser = stray)]
    stray: Vec<String>,

    /// A parameter of the job; `mr inspect` lists them
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = pair)]
    pub param: Vec<(String, String)>,

    /// A file that every task can read
    #[arg(long, value_name = "NAME=PATH", value_parser = pair)]
    pub side: Vec<(String, String)>,

    /// Where the job's random numbers start
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// A setting for every step, or for one step or input
    #[arg(long, value_name = "[STEP.]NAME=VALUE", value_parser = pair)]
    pub set: Vec<(String, String)>,

    /// lines, kv, table, csv, tsv, jsonl, parquet, pairs, sequence, files or ranges [default: the job's]
    #[arg(long, help_heading = "Input")]
    pub format: Option<String>,

    /// What ends a record, such as '\0' [default: LF, CRLF or CR]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Input")]
    pub delimiter: Option<String>,

    /// What stands between fields [default: found in each file]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Input")]
    pub separator: Option<String>,

    /// Convert text from this encoding, such as latin1
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    pub encoding: Option<String>,

    /// Whether CSV that is read by position starts with a header
    #[arg(long, value_name = "true|false", help_heading = "Input")]
    pub header: Option<String>,

    /// Read 1,5 as one and a half
    #[arg(long, help_heading = "Input")]
    pub decimal_comma: bool,

    /// Skip rows that have this text in a number column; repeat it for more
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Input")]
    pub missing: Vec<String>,

    /// Skip up to this many bad rows, and save them
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Input")]
    pub max_bad_rows: u64,

    /// How much input one map reads [default: fitted to the input and the cores]
    #[arg(long, value_name = "SIZE", help_heading = "Resources")]
    pub split_size: Option<String>,

    /// How many reducers, and so parts, each step that shuffles has [default: fitted likewise]
    #[arg(long, value_name = "N", help_heading = "Resources")]
    pub reducers: Option<String>,

    #[command(flatten)]
    pub machine: MachineArgs,
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("it needs a name, `=` and a value")?;
    Ok((name.into(), value.into()))
}

fn stray(_: &str) -> Result<String, &'static str> {
    Err("each input needs its own --input, and a pattern needs quotes: --input '*.txt'")
}
