//! A page of a folder's entries, or of a file's blocks, with the nodes that hold them.

use std::collections::BTreeSet;

use mr_client::Client;
use mr_dashboard::Query;
use mr_model::{BlockKey, Listed, NodeId, StoredFile};
use mr_net::protocol::Location;
use mr_plan::Result;
use serde_json::{Value, json};

use crate::remote::fs::list::to_json;

const PAGE: usize = 100;

pub async fn show(client: &Client, query: &Query) -> Result<Value> {
    let from = query.number("from")?;
    let listing = client.list(&query.text("path").parse()?, 1).await?;
    let (own, inside) = (&listing[0], &listing[1..]);
    let (entries, blocks, total) = match &own.file {
        Some(file) => (Vec::new(), blocks(client, file, from).await?, file.blocks.len()),
        None => {
            let page = &inside[from.min(inside.len())..];
            (entries(client, &page[..PAGE.min(page.len())]).await?, Vec::new(), inside.len())
        }
    };
    Ok(
        json!({ "own": to_json(own), "entries": entries, "blocks": blocks, "total": total, "page": PAGE }),
    )
}

async fn entries(client: &Client, page: &[Listed]) -> Result<Vec<Value>> {
    let files = page.iter().filter_map(|entry| entry.file.as_ref());
    let locations = client.locate(&Vec::from_iter(files.flat_map(StoredFile::keys))).await?;
    let mut rest = &locations[..];
    let entry = |listed: &Listed| {
        let blocks = listed.file.as_ref().map_or(0, |file| file.blocks.len());
        let own = rest.split_off(..blocks).unwrap_or_default();
        json!({ "entry": to_json(listed), "places": places(own) })
    };
    Ok(page.iter().map(entry).collect())
}

async fn blocks(client: &Client, file: &StoredFile, from: usize) -> Result<Vec<Value>> {
    let keys = Vec::from_iter(file.keys().skip(from).take(PAGE));
    let block = |(key, location): (&BlockKey, Location)| json!({ "hash": key.block.to_string(), "bytes": key.bytes(), "places": places(&[location]) });
    Ok(keys.iter().zip(client.locate(&keys).await?).map(block).collect())
}

/// The live nodes that have any of these blocks, and the state of the worst.
fn places(blocks: &[Location]) -> Value {
    let live = blocks.iter().flat_map(|block| block.nodes.iter().take(block.live.into()));
    let nodes: BTreeSet<NodeId> = live.map(|node| node.id).collect();
    let state = match () {
        () if blocks.iter().any(|block| block.live == 0) => "missing",
        () if blocks.iter().any(|block| block.live < block.due) => "short",
        () => "sound",
    };
    json!({ "state": state, "nodes": nodes })
}
