//! Where things go that are put, got or moved.

use std::{collections::HashSet, fmt::Display};

use clap::Args;
use mr_client::Client;
use mr_model::{Existing, StorePath};
use mr_plan::{Failure, Result};

/// The flags of `put` and `get`.
#[derive(Args)]
pub struct CopyArgs {
    /// Replace what is there
    #[arg(long)]
    pub overwrite: bool,

    /// Report in JSON
    #[arg(long)]
    pub json: bool,

    /// Show no progress and no summary
    #[arg(short, long, conflicts_with = "json")]
    pub quiet: bool,
}

/// The folder where things of these names go, and their names there, by the rules of `cp`.
pub async fn place(
    client: &Client,
    names: &[&str],
    typed: &str,
) -> Result<(StorePath, Vec<String>)> {
    let target: StorePath = typed.parse()?;
    let is_folder = names.len() > 1 || typed.ends_with('/') || client.is_folder(&target).await?;
    if let Some((folder, name)) = target.split().filter(|_| !is_folder) {
        return Ok((folder, vec![name.into()]));
    }
    check_distinct(names, &target)?;
    Ok((target, names.iter().map(|&name| name.into()).collect()))
}

/// As two arguments, clap would not allow a flag between them.
pub fn split_target<T>(paths: &[T]) -> Result<(&[T], &T)> {
    match paths {
        [sources @ .., target] if !sources.is_empty() => Ok((sources, target)),
        _ => Err(Failure::usage("the target is missing").hint("end with one, such as mr:/")),
    }
}

pub fn check_distinct(names: &[&str], folder: &impl Display) -> Result<()> {
    let mut seen = HashSet::new();
    match names.iter().find(|name| name.is_empty() || !seen.insert(**name)) {
        Some(&"") => Err(Failure::usage(format!("what goes into {folder} needs a name"))
            .hint("end the target with one")),
        Some(name) => {
            Err(Failure::usage(format!("two things named {name} cannot both go into {folder}")))
        }
        None => Ok(()),
    }
}

pub fn existing(overwrite: bool) -> Existing {
    if overwrite { Existing::Replace } else { Existing::Refuse }
}
