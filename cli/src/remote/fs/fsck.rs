//! `mr fs fsck`

use std::collections::{BTreeMap, BTreeSet};

use clap::Args;
use futures_util::future::join_all;
use mr_client::Client;
use mr_model::{BlockKey, Contact, StorePath, StoredFile};
use mr_net::protocol::{Check, Location};
use mr_plan::{Failure, Result};
use serde_json::json;

use crate::show::{self, report};

#[derive(Args)]
pub struct FsckArgs {
    /// Files, folders or patterns
    #[arg(value_name = "PATH", default_value = "mr:/")]
    paths: Vec<StorePath>,

    /// Read nothing, and go by what the nodes have reported
    #[arg(long)]
    quick: bool,

    /// Show every file, with the nodes that have each of its blocks
    #[arg(long)]
    blocks: bool,

    /// Report in JSON
    #[arg(long)]
    json: bool,
}

/// With only the nodes that are live.
type Places = BTreeMap<BlockKey, Location>;

pub async fn run(client: &Client, args: FsckArgs) -> Result<()> {
    let (files, mut places) = survey(client, &args.paths).await?;
    let damaged = if args.quick { 0 } else { verify(client, &mut places).await };
    let is_missing = |key: &BlockKey| places[key].nodes.is_empty();
    let is_short = |key: &BlockKey| (1..places[key].due.into()).contains(&places[key].nodes.len());
    let state = |file: &StoredFile| match () {
        () if file.keys().any(|key| is_missing(&key)) => "missing",
        () if file.keys().any(|key| is_short(&key)) => "short",
        () => "sound",
    };
    let nodes = |key| {
        Vec::from_iter(places[&key].nodes.iter().map(|node| node.id.0).collect::<BTreeSet<_>>())
    };
    let shown = files.iter().filter(|(_, file)| args.blocks || state(file) != "sound");
    let (missing, short) = (
        places.keys().filter(|key| is_missing(key)).count(),
        places.keys().filter(|key| is_short(key)).count(),
    );

    let entry = |(path, file): &(StorePath, StoredFile)| {
        let block = |key: BlockKey| json!({ "hash": key.block.to_string(), "bytes": key.bytes(), "nodes": nodes(key) });
        json!({ "path": path.to_string(), "state": state(file), "blocks": Vec::from_iter(file.keys().map(block)) })
    };
    let summary = json!({
        "files": files.len(),
        "blocks": places.len(),
        "missing_blocks": missing,
        "short_blocks": short,
        "damaged_copies": damaged,
        "entries": Vec::from_iter(shown.clone().map(entry)),
    });
    let describe = |(path, file): &(StorePath, StoredFile)| {
        let block = |key: BlockKey| {
            format!(
                "  {:.16}  {} bytes on nodes {:?}\n",
                key.block.to_string(),
                key.bytes(),
                nodes(key)
            )
        };
        let blocks: String = file.keys().filter(|_| args.blocks).map(block).collect();
        format!("{:7}  {}\n{blocks}", state(file), show::line(path.to_string()))
    };
    report(args.json, &summary, || {
        let (files, blocks) =
            (show::count(files.len() as u64, "file"), show::count(places.len() as u64, "block"));
        let found =
            if args.quick { String::new() } else { format!(", {damaged} damaged copies found") };
        format!(
            "{}{files}, {blocks}: {missing} missing, {short} short of copies{found}\n",
            String::from_iter(shown.map(describe))
        )
    })?;
    if missing > 0 {
        return Err(Failure::job("some blocks have no sound copy on a live node")
            .hint("start the nodes that are down, or put those files again"));
    }
    Ok(())
}

/// Whether every block has just the copies that are due.
pub async fn is_settled(client: &Client, paths: &[StorePath]) -> Result<bool> {
    Ok(survey(client, paths)
        .await?
        .1
        .values()
        .all(|place| place.nodes.len() == usize::from(place.due)))
}

async fn survey(
    client: &Client,
    paths: &[StorePath],
) -> Result<(Vec<(StorePath, StoredFile)>, Places)> {
    let entries = client.expand_all(paths, u8::MAX).await?.into_iter().flatten();
    let files: Vec<_> = entries.filter_map(|entry| Some((entry.path, entry.file?))).collect();
    let keys =
        Vec::from_iter(files.iter().flat_map(|(_, file)| file.keys()).collect::<BTreeSet<_>>());
    let mut locations = client.locate(&keys).await?;
    locations.iter_mut().for_each(|location| location.nodes.truncate(location.live.into()));
    Ok((files, keys.into_iter().zip(locations).collect()))
}

/// Leaves out the copies that cannot be confirmed, and returns how many are damaged.
async fn verify(client: &Client, places: &mut Places) -> usize {
    const BYTES_PER_REQUEST: u64 = 256 << 20;
    let mut held = BTreeMap::<Contact, Vec<BlockKey>>::new();
    for (key, place) in places.iter_mut() {
        place.nodes.drain(..).for_each(|node| held.entry(node).or_default().push(*key));
    }
    let check = async |(node, keys): (Contact, Vec<BlockKey>)| {
        let largest = keys.iter().map(|key| key.bytes()).max().unwrap_or(1);
        let mut verdicts = Vec::new();
        for keys in keys.chunks((BYTES_PER_REQUEST / largest).clamp(1, 2048) as usize) {
            let Ok(sound) = client.link.peers.call(node, Check { keys: keys.into() }).await else {
                break;
            };
            verdicts.extend(keys.iter().zip(sound).map(|(key, is_sound)| (node, *key, is_sound)));
        }
        verdicts
    };
    let mut damaged = 0;
    for (node, key, is_sound) in join_all(held.into_iter().map(check)).await.into_iter().flatten() {
        damaged += usize::from(!is_sound);
        places.entry(key).and_modify(|place| place.nodes.extend(is_sound.then_some(node)));
    }
    damaged
}
