//! The command line as it is typed. Flags that several commands share are here, and the others
//! beside their command. `settings` turns them into what the engine takes.

mod job;
mod layout;
mod machine;
mod program;
mod reporting;

use clap::{Parser, Subcommand};

pub use self::{
    job::{JobArgs, pair},
    layout::{LayoutArgs, copies},
    machine::{MAX_ATTEMPTS, MachineArgs, TASK_TIMEOUT},
    reporting::ReportingArgs,
};
use crate::{check, inspect, manual, project, remote, stream, submit};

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
    Submit(submit::SubmitArgs),

    /// Start a job in Rust, Python, Go, JavaScript, TypeScript, C, C++ or Zig
    #[command(after_help = "Example:\n  mr new words --lang python")]
    New(project::NewArgs),

    /// Compile a job's project to a module, with its language's toolchain
    #[command(after_help = "Example:\n  mr build words")]
    Build(project::BuildArgs),

    /// Show what a module is, which inputs and parameters it takes, and whether it can run
    #[command(after_help = "Example:\n  mr inspect grep.wasm")]
    Inspect(inspect::InspectArgs),

    /// Find out whether a job's result depends on splits, reducers or combiner runs
    #[command(after_help = "Example:\n  mr check wordcount.wasm --input sample.txt")]
    Check(check::CheckArgs),

    /// Run one stage of a job from standard input to standard output, under Hadoop or Spark
    #[command(after_help = "Example:
  mr stream map wordcount.wasm < book.txt | sort | mr stream reduce wordcount.wasm")]
    Stream(stream::StreamArgs),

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
    Completions(manual::CompletionsArgs),

    /// Write the man pages
    #[command(after_help = "Example:\n  mr manual ~/.local/share/man/man1")]
    Manual(manual::ManualArgs),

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
