//! `mr fs mkdir`, `mv`, `rm` and `setrep`

use std::time::Duration;

use mr_client::Client;
use mr_model::{Change, StorePath};
use mr_plan::Result;

use super::{
    fsck,
    target::{existing, place, split_target},
};

pub async fn mkdir(client: &Client, paths: Vec<StorePath>) -> Result<()> {
    apply_all(client, paths.into_iter().map(Change::MakeFolder)).await
}

pub async fn mv(client: &Client, paths: &[String], overwrite: bool) -> Result<()> {
    let (sources, target) = split_target(paths)?;
    let sources = sources.iter().map(|path| path.parse()).collect::<Result<Vec<_>>>()?;
    let sources = matches(client, &sources).await?;
    let names = Vec::from_iter(sources.iter().map(|source| source.name().unwrap_or_default()));
    let (folder, names) = place(client, &names, target).await?;
    let targets = names.iter().map(|name| folder.join(name)).collect::<Result<Vec<_>>>()?;
    let change = |(from, to)| Change::Move { from, to, existing: existing(overwrite) };
    apply_all(client, sources.into_iter().zip(targets).map(change)).await
}

pub async fn rm(
    client: &Client,
    paths: &[StorePath],
    is_recursive: bool,
    is_forced: bool,
) -> Result<()> {
    let mut doomed = Vec::new();
    for path in paths {
        let found = client.try_expand(path, 0).await?;
        if found.is_empty() && !is_forced {
            return Err(path.not_found());
        }
        doomed.extend(found.into_iter().map(|mut listing| listing.remove(0).path));
    }
    apply_all(client, doomed.into_iter().map(|path| Change::Remove { path, is_recursive })).await
}

pub async fn setrep(client: &Client, paths: &[StorePath], copies: u8, wait: bool) -> Result<()> {
    let paths = matches(client, paths).await?;
    apply_all(client, paths.iter().cloned().map(|path| Change::SetCopies { path, copies })).await?;
    while wait && !fsck::is_settled(client, &paths).await? {
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    Ok(())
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
