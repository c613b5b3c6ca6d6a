//! Moves the files that outlive a task from its node's scratch into the store.

use std::{collections::HashMap, fs::File, sync::Arc};

use mr_client::{Content, Item, JobRequest};
use mr_model::{JobFolder, Layout};
use mr_plan::{Cause, FileRef, Outcome, Result};

use super::shelf::Shelf;
use crate::Node;

/// A smaller part stays in the page cache.
const LARGE_PART_BYTES: u64 = 16 << 20;

pub async fn store(
    node: &Node,
    shelf: &Arc<Shelf>,
    outcome: &mut Outcome,
    layout: Layout,
) -> Result<()> {
    let checksums = HashMap::<_, _>::from_iter(std::mem::take(&mut outcome.checksums));
    let parts = outcome.parts.iter().map(|part| &part.file);
    let dataset =
        outcome.dataset.iter().map(|file| (file, Layout { copies: JobRequest::COPIES, ..layout }));
    let lasting: Vec<_> = dataset.chain(parts.clone().map(|file| (file, layout))).collect();
    if lasting.is_empty() {
        return Ok(());
    }
    let _removed = shelf.remove_on_drop(lasting.iter().map(|(file, _)| file.id).collect());
    // These become blocks as they are.
    let large =
        parts.filter(|file| (LARGE_PART_BYTES..=layout.block_size.into()).contains(&file.len));
    let large: Vec<File> = large.flat_map(|file| File::open(shelf.path(file.id))).collect();

    let item = |(file, layout): &(&FileRef, _)| {
        // A file that has none is refused, unless it is empty.
        let checksum = checksums.get(&file.id).copied().unwrap_or_default();
        let content = Content::Written(shelf.path(file.id), checksum);
        Item::File(JobFolder::Data.file(file.id), content, *layout)
    };
    let client = node.client.acting_for(shelf.run.tenant);
    let stored = client.put_for(shelf.run, lasting.iter().map(item).collect()).await;
    stored.map_err(|failure| failure.because(Cause::System))?;
    // So that a large result does not push the shuffle out of the cache.
    let uncache = move |file| mr_files::start_writeback(&file, 0..layout.block_size.into());
    tokio::task::spawn_blocking(move || large.into_iter().for_each(uncache));
    Ok(())
}
