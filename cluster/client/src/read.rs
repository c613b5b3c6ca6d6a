//! Reads blocks from whichever nodes have them, and checks every byte against its name.

use std::{
    collections::HashSet,
    iter::Peekable,
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use dashmap::DashMap;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use mr_model::{BlockKey, Contact, Outline, Span, Stored, StoredFile};
use mr_net::{
    Answer, Refusal,
    protocol::{Check, Locate, Location, Read},
};
use mr_plan::{Cause, Failure, Result};
use tokio_util::task::AbortOnDropHandle;

use crate::{Client, blocking};

const GROUP_BYTES: u32 = 2 << 20;
const GROUP_PARTS: usize = 1024;
const GROUPS_AT_ONCE: usize = 8;
/// How long to wait for a copy to turn up, as after an election or a restart.
const PATIENCE: Duration = Duration::from_secs(8);
const SUSPECT_FOR: Duration = Duration::from_secs(30);

/// Some bytes of a block.
struct Part {
    span: Span,
    wanted: Range<u32>,
    /// Those that have not been tried.
    nodes: Vec<Contact>,
    content: Option<Bytes>,
}

/// The places of blocks that take several requests.
type Known = DashMap<BlockKey, Vec<Contact>>;

impl Client {
    /// These parts of blocks, in order, in pieces that never cross from one part to the next.
    pub fn read<I: Iterator<Item = (BlockKey, Range<u32>)>>(
        &self,
        parts: I,
    ) -> impl Stream<Item = Result<Bytes>> + use<I> {
        let (client, known) = (self.clone(), Arc::new(Known::new()));
        let mut parts = parts.flat_map(|(key, wanted)| strides(key, wanted)).peekable();
        let fetch = move |group| {
            let (client, known) = (client.clone(), known.clone());
            AbortOnDropHandle::new(tokio::spawn(async move { client.fetch(group, &known).await }))
        };
        (stream::iter(std::iter::from_fn(move || next_group(&mut parts))))
            .map(fetch)
            .buffered(GROUPS_AT_ONCE)
            .map(|joined| joined.map_err(Failure::system)?)
            .map_ok(|parts| stream::iter(parts.into_iter().filter_map(|part| part.content.map(Ok))))
            .try_flatten()
    }

    /// A file that `mr` has stored.
    pub async fn load<T: Stored>(&self, file: &StoredFile) -> Result<T> {
        let parts: Vec<_> = file.blocks_of(0..u64::MAX).collect();
        let pieces: Vec<Bytes> = self.read(parts.into_iter()).try_collect().await?;
        T::unseal(&pieces.concat())
    }

    pub async fn locate(&self, keys: &[BlockKey]) -> Result<Vec<Location>> {
        let mut locations = Vec::new();
        for keys in keys.chunks(mr_model::limits::BLOCKS_PER_REQUEST) {
            locations.extend(self.ask(Locate { reader: self.tenant, keys: keys.into() }).await?);
        }
        Ok(locations)
    }

    async fn fetch(&self, mut parts: Vec<Part>, known: &Known) -> Result<Vec<Part>> {
        if let Some((_, store)) = self.own.clone() {
            parts = blocking(move || {
                for part in &mut parts {
                    let mut content = Vec::new();
                    if store.read_checked(&part.span, |chunk| content.extend(chunk)) {
                        part.fill(content.into());
                    }
                }
                parts
            })
            .await;
            self.meter.count(
                parts.iter().flat_map(|part| &part.content).map(|bytes| bytes.len() as u64).sum(),
                false,
            );
        }
        let (mut stuck_since, mut problem) = (None, None);
        loop {
            self.find_nodes(&mut parts, known).await?;
            while let Some(node) = self.next_node(&parts) {
                match self.fetch_from(node, &mut parts).await {
                    Ok(()) => {}
                    Err(Refusal::Failed(failure)) => return Err(failure),
                    Err(refusal) => {
                        self.suspects().insert(node.id, Instant::now());
                        problem = Some(refusal);
                    }
                }
                parts.iter_mut().for_each(|part| part.nodes.retain(|other| *other != node));
            }
            let Some(missing) = parts.iter().find(|part| part.content.is_none()) else {
                return Ok(parts);
            };
            if stuck_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                return Err(unreadable(missing.span.key, problem));
            }
            known.clear();
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    async fn find_nodes(&self, parts: &mut [Part], known: &Known) -> Result<()> {
        let mut unknown = Vec::new();
        for part in parts.iter_mut().filter(|part| part.content.is_none()) {
            match known.get(&part.span.key) {
                Some(nodes) => part.nodes.clone_from(&nodes),
                None => unknown.push(part),
            }
        }
        let keys: Vec<_> = unknown.iter().map(|part| part.span.key).collect();
        for (part, Location { mut nodes, live, due }) in
            unknown.into_iter().zip(self.locate(&keys).await?)
        {
            if due == 0 && nodes.is_empty() {
                return Err(Failure::job("the file was removed while it was being read"));
            }
            let live = nodes.len().min(live.into());
            fastrand::shuffle(&mut nodes[..live]);
            if part.span.key.block.len > GROUP_BYTES {
                known.insert(part.span.key, nodes.clone());
            }
            part.nodes = nodes;
        }
        Ok(())
    }

    fn next_node(&self, parts: &[Part]) -> Option<Contact> {
        let part = parts.iter().find(|part| part.content.is_none() && !part.nodes.is_empty())?;
        let suspects = self.suspects();
        let is_suspect = |node: &Contact| {
            suspects.get(&node.id).is_some_and(|since| since.elapsed() < SUSPECT_FOR)
        };
        part.nodes.iter().copied().min_by_key(is_suspect)
    }

    /// Takes all that is missing and that this node has.
    async fn fetch_from(&self, node: Contact, parts: &mut [Part]) -> Answer<()> {
        let is_there = |part: &&mut Part| part.content.is_none() && part.nodes.contains(&node);
        let asked: Vec<&mut Part> = parts.iter_mut().filter(is_there).collect();
        let spans = asked.iter().map(|part| part.span.clone()).collect();
        let (present, mut exchange) = self.link.peers.start(node, Read { spans }).await?;
        let mut damaged = HashSet::new();
        for (part, _) in asked.into_iter().zip(present).filter(|(_, is_present)| *is_present) {
            let (block, received) = (part.span.key.block, part.span.wire_bytes() as usize);
            let mut content =
                exchange.receive_exactly(received).await.map_err(|refusal| refusal.by(node))?;
            let outline = Outline::from_bytes(block, &content.split_to(block.outline_bytes()));
            if outline.and_then(|outline| outline.check(part.span.range().start, &content)).is_ok()
            {
                part.fill(content);
                self.meter.count(part.wanted.len() as u64, true);
            } else {
                damaged.insert(part.span.key);
            }
        }
        if !damaged.is_empty() {
            // So that it is repaired, and no one else is given it.
            let _ = self.link.peers.call(node, Check { keys: Vec::from_iter(damaged) }).await;
        }
        Ok(())
    }

    fn suspects(
        &self,
    ) -> std::sync::MutexGuard<'_, std::collections::HashMap<mr_model::NodeId, Instant>> {
        self.suspects.lock().expect("nothing panics while it holds the suspects")
    }
}

impl Part {
    /// From the content of its span.
    fn fill(&mut self, content: Bytes) {
        let start = (self.wanted.start - self.span.range().start) as usize;
        self.content = Some(content.slice(start..start + self.wanted.len()));
    }
}

fn strides(key: BlockKey, wanted: Range<u32>) -> impl Iterator<Item = Part> {
    (wanted.start / GROUP_BYTES..wanted.end.div_ceil(GROUP_BYTES)).map(move |stride| {
        let wanted =
            wanted.start.max(stride * GROUP_BYTES)..wanted.end.min((stride + 1) * GROUP_BYTES);
        Part { span: key.covering(wanted.clone()), wanted, nodes: Vec::new(), content: None }
    })
}

fn next_group(parts: &mut Peekable<impl Iterator<Item = Part>>) -> Option<Vec<Part>> {
    let (mut group, mut bytes) = (Vec::new(), 0);
    while let Some(part) =
        parts.next_if(|_| bytes < GROUP_BYTES as usize && group.len() < GROUP_PARTS)
    {
        bytes += part.span.range().len();
        group.push(part);
    }
    Some(group).filter(|group| !group.is_empty())
}

fn unreadable(key: BlockKey, problem: Option<Refusal>) -> Failure {
    let problem = problem.map_or(String::new(), |problem| format!(" ({problem})"));
    let message = format!("no sound copy of block {} is in reach{problem}", key.block);
    Failure::new(Cause::System, message)
        .hint("`mr fs fsck` lists such files, and `mr cluster status` the nodes that are down")
}
