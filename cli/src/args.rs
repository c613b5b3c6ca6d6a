//! The command line as it is typed. `settings` turns it into what the engine takes.

use std::{num::NonZero, path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand};

use crate::remote;

/// MapReduce with jobs that are sandboxed WebAssembly.
#[derive(Parser)]
#[command(name = "mr", version, max_term_width = 100)]
#[command(after_help = "Example:\n  mr submit wordcount.wasm --input book.txt")]
pub struct Mr {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a job
    #[command(after_help = "Examples:
  mr submit wordcount.wasm --input book.txt
  mr submit grep.wasm --input 'logs/*.gz' --param pattern=ERROR --output errors
  mr submit join.wasm --input left=users.tsv --input right=orders.tsv
  mr submit --map words.wasm --reduce sum.wasm --input book.txt")]
    Submit(SubmitArgs),

    /// Start a job in Rust, Python, Go, JavaScript, TypeScript, C, C++ or Zig
    #[command(after_help = "Example:\n  mr new words --lang python")]
    New(crate::project::NewArgs),

    /// Compile a job's project to a module, with its language's toolchain
    #[command(after_help = "Example:\n  mr build words")]
    Build(crate::project::BuildArgs),

    /// Show what a module is, which inputs and parameters it takes, and whether it can run
    #[command(after_help = "Example:\n  mr inspect grep.wasm")]
    Inspect(InspectArgs),

    /// Find out whether a job's result depends on splits, reducers or combiner runs
    #[command(after_help = "Example:\n  mr check wordcount.wasm --input sample.txt")]
    Check(CheckArgs),

    /// Run one stage of a job from standard input to standard output, under Hadoop or Spark
    #[command(after_help = "Example:
  mr stream map wordcount.wasm < book.txt | sort | mr stream reduce wordcount.wasm")]
    Stream(crate::stream::StreamArgs),

    /// List, follow, cancel and rerun jobs on the cluster
    #[command(subcommand, after_help = "Example:\n  mr job ls")]
    Job(remote::job::JobCommand),

    /// Work with files in the cluster
    #[command(subcommand, after_help = "Example:\n  mr fs put book.txt mr:/books/")]
    Fs(remote::fs::FsCommand),

    /// Start, watch, grow and stop a cluster
    #[command(subcommand, after_help = "Example:\n  mr cluster up --local 3")]
    Cluster(remote::cluster::ClusterCommand),

    /// Give others a login, with quotas
    #[command(subcommand, after_help = "Example:\n  mr tenant add ada")]
    Tenant(remote::tenant::TenantCommand),

    /// Open the dashboard: nodes, jobs, files, tenants, and recent runs on this machine
    #[command(after_help = "Examples:\n  mr ui\n  mr ui --no-open --address 127.0.0.1:7480")]
    Ui(remote::ui::UiArgs),

    /// Run one node of a cluster
    #[command(after_help = "Examples:
  mr node --address 10.0.0.1 --data /var/lib/mr
  mr node --address 10.0.0.2 --data /var/lib/mr --join - < invitation")]
    Node(remote::node::NodeArgs),

    /// Log in to a cluster, where jobs then run
    #[command(after_help = "Example:\n  mr login - < ada.token")]
    Login(remote::login::LoginArgs),

    /// Forget the login, and run jobs on this machine again
    #[command(after_help = "Example:\n  mr logout")]
    Logout,

    /// Print a shell's completions
    #[command(after_help = "Examples:
  mr completions bash > ~/.local/share/bash-completion/completions/mr
  mr completions fish > ~/.config/fish/completions/mr.fish")]
    Completions(crate::manual::CompletionsArgs),

    /// Write the man pages
    #[command(after_help = "Example:\n  mr manual ~/.local/share/man/man1")]
    Manual(crate::manual::ManualArgs),

    #[command(hide = true)]
    Agent,

    #[command(hide = true)]
    Worker {
        /// Sample where the time goes
        #[arg(long)]
        profile: bool,
        /// Give way to the daemon
        #[arg(long)]
        nice: bool,
    },
}

#[derive(Args)]
pub struct SubmitArgs {
    #[command(flatten)]
    pub job: JobArgs,

    #[command(flatten)]
    pub delivery: crate::submit::Delivery,

    /// text, csv, jsonl, parquet, pairs or raw [default: text]
    #[arg(long, value_name = "FORMAT", help_heading = "Output")]
    pub output_format: Option<String>,

    /// What stands between fields, such as '<->' [default: a tab, or for CSV a comma]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Output")]
    pub output_separator: Option<String>,

    /// gzip, zstd, bzip2 or none
    #[arg(long, value_name = "CODEC", help_heading = "Output")]
    pub compress: Option<String>,

    /// Show the steps and splits, and run nothing
    #[arg(long, help_heading = "Reporting")]
    pub dry_run: bool,

    /// Run on this machine, show where the time goes, and write a flame graph [default: profile.svg]
    #[arg(long, value_name = "FILE", help_heading = "Reporting", conflicts_with_all = ["dry_run", "detach"])]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "profile.svg")]
    pub profile: Option<PathBuf>,
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub job: JobArgs,

    /// Report in JSON
    #[arg(long, help_heading = "Reporting")]
    pub json: bool,
}

#[derive(Args)]
pub struct InspectArgs {
    /// The job
    #[arg(value_name = "JOB.wasm")]
    pub module: PathBuf,

    /// A parameter that decides which inputs the job reads
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = pair)]
    pub param: Vec<(String, String)>,

    /// Report in JSON
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub machine: MachineArgs,
}

#[derive(Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub program: crate::program::ProgramArgs,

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

#[derive(Args, Clone)]
#[command(next_help_heading = "Resources")]
pub struct MachineArgs {
    /// What one task may use, its shuffle buffers included [default: fitted to the machine]
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    pub memory: Option<u64>,

    /// How many tasks run at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub slots: Option<NonZero<u16>>,

    /// Stop a job that neither reads, emits nor reports progress for this long
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = humantime::parse_duration)]
    pub task_timeout: Duration,

    /// How often a task may fail, through no fault of its own, before its job does
    #[arg(long, value_name = "N", default_value = "4")]
    pub max_attempts: NonZero<u8>,

    /// What temporary files and the unfinished result may take [default: nearly all that is free]
    #[arg(long, value_name = "SIZE", value_parser = mr_plan::parse_size)]
    pub max_scratch: Option<u64>,

    /// The folder for temporary files [default: in MR_HOME, or the user's cache folder]
    #[arg(long, value_name = "DIR")]
    pub scratch: Option<PathBuf>,

    /// Run on this machine, even when logged in to a cluster
    #[arg(long)]
    pub local: bool,

    /// Where the flame graph goes, if the workers are to sample themselves.
    #[arg(skip)]
    pub graph: Option<PathBuf>,
}

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("it needs a name, `=` and a value")?;
    Ok((name.into(), value.into()))
}

fn stray(_: &str) -> Result<String, &'static str> {
    Err("each input needs its own --input, and a pattern needs quotes: --input '*.txt'")
}

fn memory(text: &str) -> mr_plan::Result<u64> {
    match mr_plan::parse_size(text)? {
        ..mr_engine::LEAST_MEMORY => Err(mr_plan::Failure::usage("a task needs at least 4MB")),
        bytes => Ok(bytes),
    }
}
