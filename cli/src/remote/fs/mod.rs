//! `mr fs`

mod bucket;
mod fsck;
mod get;
pub mod list;
mod put;

use std::time::Duration;

use clap::{Args, Subcommand};
use mr_client::Client;
use mr_model::{Change, Existing, Layout, StorePath};
use mr_net::protocol::GetDefaults;
use mr_plan::{Failure, Result};

use super::Remote;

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

#[derive(Args, Default)]
pub struct LayoutArgs {
    /// How many copies each block gets [default: the cluster's, at first 3]
    #[arg(long, value_name = "N", value_parser = copies)]
    replicas: Option<u8>,

    /// What files are cut into [default: the cluster's, at first 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = block_size)]
    block_size: Option<u32>,
}

pub fn run(command: FsCommand) -> Result<()> {
    if let FsCommand::Cat { paths } = &command {
        return get::cat(&Remote::connect()?.client, paths);
    }
    Remote::run(async |client| match command {
        FsCommand::Put(args) => put::run(client, args).await,
        FsCommand::Get(args) => get::run(client, args).await,
        FsCommand::Cat { .. } => unreachable!("it writes outside the runtime"),
        FsCommand::Ls(args) => list::ls(client, args).await,
        FsCommand::Du(args) => list::du(client, args).await,
        FsCommand::Fsck(args) => fsck::run(client, args).await,
        FsCommand::Mkdir { paths } => {
            apply_all(client, paths.into_iter().map(Change::MakeFolder)).await
        }
        FsCommand::Mv { paths, overwrite } => {
            let (sources, target) = split_target(&paths)?;
            let sources = sources.iter().map(|path| path.parse()).collect::<Result<Vec<_>>>()?;
            let sources = matches(client, &sources).await?;
            let names =
                Vec::from_iter(sources.iter().map(|source| source.name().unwrap_or_default()));
            let (folder, names) = place(client, &names, target).await?;
            let targets = names.iter().map(|name| folder.join(name)).collect::<Result<Vec<_>>>()?;
            let existing = existing(overwrite);
            apply_all(
                client,
                sources.into_iter().zip(targets).map(|(from, to)| Change::Move {
                    from,
                    to,
                    existing,
                }),
            )
            .await
        }
        FsCommand::Rm { paths, recursive, force } => {
            let mut doomed = Vec::new();
            for path in &paths {
                let found = client.try_expand(path, 0).await?;
                if found.is_empty() && !force {
                    return Err(path.not_found());
                }
                doomed.extend(found.into_iter().map(|mut listing| listing.remove(0).path));
            }
            apply_all(
                client,
                doomed.into_iter().map(|path| Change::Remove { path, is_recursive: recursive }),
            )
            .await
        }
        FsCommand::Setrep { copies, paths, wait } => {
            let paths = matches(client, &paths).await?;
            apply_all(
                client,
                paths.iter().map(|path| Change::SetCopies { path: path.clone(), copies }),
            )
            .await?;
            while wait && !fsck::is_settled(client, &paths).await? {
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
            Ok(())
        }
    })
}

impl LayoutArgs {
    pub fn default_to(&mut self, layout: Layout) {
        self.replicas.get_or_insert(layout.copies);
        self.block_size.get_or_insert(layout.block_size);
    }

    pub async fn settle(&self, client: &Client) -> Result<Layout> {
        let usual = client.ask(GetDefaults).await?;
        Ok(Layout {
            block_size: self.block_size.unwrap_or(usual.block_size),
            copies: self.replicas.unwrap_or(usual.copies),
        })
    }
}

/// The folder where things of these names go, and their names there, by the rules of `cp`.
async fn place(client: &Client, names: &[&str], typed: &str) -> Result<(StorePath, Vec<String>)> {
    let target: StorePath = typed.parse()?;
    let is_folder = names.len() > 1 || typed.ends_with('/') || client.is_folder(&target).await?;
    if let Some((folder, name)) = target.split().filter(|_| !is_folder) {
        return Ok((folder, vec![name.into()]));
    }
    check_distinct(names, &target)?;
    Ok((target, names.iter().map(|&name| name.into()).collect()))
}

/// As two arguments, clap would not allow a flag between them.
fn split_target<T>(paths: &[T]) -> Result<(&[T], &T)> {
    match paths {
        [sources @ .., target] if !sources.is_empty() => Ok((sources, target)),
        _ => Err(Failure::usage("the target is missing").hint("end with one, such as mr:/")),
    }
}

fn check_distinct(names: &[&str], folder: &impl std::fmt::Display) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.iter().find(|name| name.is_empty() || !seen.insert(**name)) {
        Some(&"") => Err(Failure::usage(format!("what goes into {folder} needs a name"))
            .hint("end the target with one")),
        Some(name) => {
            Err(Failure::usage(format!("two things named {name} cannot both go into {folder}")))
        }
        None => Ok(()),
    }
}

async fn matches(client: &Client, patterns: &[StorePath]) -> Result<Vec<StorePath>> {
    Ok(client
        .expand_all(patterns, 0)
        .await?
        .into_iter()
        .map(|mut listing| listing.remove(0).path)
        .collect())
}

async fn apply_all(client: &Client, changes: impl Iterator<Item = Change>) -> Result<()> {
    for change in changes {
        client.apply(change).await?;
    }
    Ok(())
}

fn existing(overwrite: bool) -> Existing {
    if overwrite { Existing::Replace } else { Existing::Refuse }
}

fn copies(text: &str) -> Result<u8> {
    let copies = text.parse().unwrap_or(0);
    mr_model::check_copies(copies).map(|()| copies)
}

fn block_size(text: &str) -> Result<u32> {
    mr_model::check_block_size(mr_plan::parse_size(text)?)
}
