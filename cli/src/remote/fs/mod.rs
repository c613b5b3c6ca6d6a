//! `mr fs`

mod bucket;
mod change;
mod fsck;
mod get;
pub mod list;
mod put;
mod target;

use clap::Subcommand;
use mr_model::StorePath;
use mr_plan::Result;

use super::Remote;
use crate::{args::copies, ending::Ending};

#[derive(Subcommand)]
pub enum FsCommand {
    /// Copy files and folders into the cluster; they appear together, or not at all
    #[command(after_help = "Examples:
  mr fs put book.txt mr:/books/
  mr fs put logs mr:/logs-2027 --replicas 2 --block-size 128MiB
  mr fs put s3://bucket/logs mr:/logs
  gzip -c table.csv | mr fs put - mr:/table.csv.gz")]
    Put(put::PutArgs),

    /// Copy files and folders out of the cluster
    #[command(
        after_help = "Examples:\n  mr fs get mr:/counts\n  mr fs get 'mr:/logs/*.gz' logs/\n  mr fs get mr:/counts s3://bucket/counts"
    )]
    Get(get::GetArgs),

    /// Print files; of a folder, those that a job would read
    #[command(after_help = "Example:\n  mr fs cat mr:/counts | head")]
    Cat {
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<StorePath>,
    },

    /// List files and folders
    #[command(after_help = "Example:\n  mr fs ls -R mr:/logs")]
    Ls(list::LsArgs),

    /// Show how much each folder holds
    #[command(after_help = "Example:\n  mr fs du mr:/")]
    Du(list::DuArgs),

    /// Create folders
    #[command(after_help = "Example:\n  mr fs mkdir mr:/logs/2027")]
    Mkdir {
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<StorePath>,
    },

    /// Rename files and folders, or move them into a folder
    #[command(after_help = "Example:\n  mr fs mv 'mr:/incoming/*.csv' mr:/tables/")]
    Mv {
        /// Files, folders or patterns; and last the new name, or a folder to move them into
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<String>,
        /// Replace what is there
        #[arg(long)]
        overwrite: bool,
    },

    /// Remove files and folders
    #[command(after_help = "Example:\n  mr fs rm -r mr:/counts")]
    Rm {
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<StorePath>,
        /// Remove folders with all that they hold
        #[arg(short, long, short_alias = 'R')]
        recursive: bool,
        /// Pass over paths that do not exist
        #[arg(short, long)]
        force: bool,
    },

    /// Change how many copies files have
    #[command(after_help = "Example:\n  mr fs setrep 2 mr:/logs --wait")]
    Setrep {
        #[arg(value_name = "COPIES", value_parser = copies)]
        copies: u8,
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<StorePath>,
        /// Wait until the copies have been made or removed
        #[arg(short, long)]
        wait: bool,
    },

    /// Have every copy read through, and list the files that are short of copies or lost
    #[command(after_help = "Example:\n  mr fs fsck mr:/logs --blocks")]
    Fsck(fsck::FsckArgs),
}

pub fn run(command: FsCommand) -> Ending {
    let run = || -> Result<Ending> {
        let remote = Remote::connect()?;
        let client = &remote.client;
        Ok(Ending::Returned(match command {
            FsCommand::Put(args) => client.wait(put::run(client, args)),
            FsCommand::Get(args) => return client.wait(get::run(client, args)),
            FsCommand::Cat { paths } => get::cat(client, &paths),
            FsCommand::Ls(args) => client.wait(list::ls(client, args)),
            FsCommand::Du(args) => client.wait(list::du(client, args)),
            FsCommand::Fsck(args) => client.wait(fsck::run(client, args)),
            FsCommand::Mkdir { paths } => client.wait(change::mkdir(client, paths)),
            FsCommand::Mv { paths, overwrite } => {
                client.wait(change::mv(client, &paths, overwrite))
            }
            FsCommand::Rm { paths, recursive, force } => {
                client.wait(change::rm(client, &paths, recursive, force))
            }
            FsCommand::Setrep { copies, paths, wait } => {
                client.wait(change::setrep(client, &paths, copies, wait))
            }
        }))
    };
    run().into()
}
