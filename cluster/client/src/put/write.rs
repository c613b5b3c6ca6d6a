//! Gets pinned blocks onto enough nodes, whichever of them fail on the way.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use futures_util::future::{join_all, try_join_all};
use mr_model::{BlockKey, Contact, NodeId};
use mr_net::{
    Answer, Pass, Refusal,
    protocol::{Place, Write, Written},
};
use mr_plan::{Failure, Result};
use mr_store::{Pieces, Store};

use super::cut::Cut;
use crate::{Client, blocking};

/// How long to wait for nodes to come back, when there are too few.
const PATIENCE: Duration = Duration::from_secs(8);

pub struct Writer {
    client: Client,
    /// The nodes that have failed it, and how.
    failed: Mutex<BTreeMap<NodeId, String>>,
}

#[derive(Clone)]
struct Outgoing {
    key: BlockKey,
    pass: Pass,
    cut: Arc<Cut>,
}

impl Writer {
    pub fn new(client: Client) -> Self {
        Self { client, failed: Mutex::default() }
    }

    pub async fn write(&self, cuts: Vec<Arc<Cut>>) -> Result<()> {
        let key = |cut: &Cut| cut.outline.block.of(self.client.tenant);
        let bytes: u64 = cuts.iter().map(|cut| key(cut).bytes()).sum();
        let mut left: BTreeMap<_, _> = cuts.into_iter().map(|cut| (key(&cut), cut)).collect();
        let (mut sent, mut short_since) = (BTreeSet::new(), None);
        while !left.is_empty() {
            let avoid: Vec<NodeId> = self.failed().keys().copied().collect();
            let keys = left.keys().copied().collect();
            let placements = self.client.ask(Place { keys, avoid }).await?;

            let mut groups = BTreeMap::<Vec<Contact>, Vec<Outgoing>>::new();
            let mut shortfall = None;
            for ((&key, cut), mut placement) in left.iter().zip(placements) {
                if placement.nodes.len() < placement.required.into() {
                    shortfall = Some((placement.nodes.len(), placement.required));
                    continue;
                }
                placement.nodes.sort();
                let outgoing = Outgoing { key, pass: placement.pass, cut: cut.clone() };
                groups.entry(placement.nodes).or_default().push(outgoing);
            }
            let writes = groups.iter().map(|(nodes, blocks)| self.write_to_all(nodes, blocks));
            for ((is_done, moved), blocks) in
                try_join_all(writes).await?.into_iter().zip(groups.values())
            {
                sent.extend(moved);
                blocks.iter().filter(|_| is_done).for_each(|block| _ = left.remove(&block.key));
            }

            if let Some((nodes, required)) = shortfall {
                if short_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                    return Err(self.too_few(nodes, required));
                }
                tokio::time::sleep(Duration::from_millis(500)).await;
                if short_since.is_some_and(|since| since.elapsed() < PATIENCE / 2) {
                    self.failed().clear();
                }
            }
        }
        let moved: u64 = sent.iter().map(|key: &BlockKey| key.bytes()).sum();
        self.client.meter.count(moved, true);
        self.client.meter.count(bytes - moved, false);
        Ok(())
    }

    /// Returns whether all of them have the blocks now, and which blocks had to be sent.
    async fn write_to_all(
        &self,
        nodes: &[Contact],
        blocks: &[Outgoing],
    ) -> Result<(bool, Vec<BlockKey>)> {
        let own =
            self.client.own.as_ref().filter(|(id, _)| nodes.iter().any(|node| node.id == *id));
        let mut others: Vec<Contact> = nodes.to_vec();
        others.retain(|node| own.is_none_or(|(id, _)| node.id != *id));
        // The first of a chain has the most to do.
        fastrand::shuffle(&mut others);

        let keep = async {
            let (id, store) = own?;
            let (store, blocks) = (store.clone(), blocks.to_vec());
            Some((*id, blocking(move || keep(&store, &blocks)).await.err()?))
        };
        let mut moved = Vec::new();
        let (own_failure, chain) = tokio::join!(keep, self.send(&others, blocks, &mut moved));

        // A node that the chain did not reach may well be in reach from here.
        let mut failures = Vec::from_iter(own_failure);
        let synced = chain.as_ref().map_or(&[][..], |written| &written.synced);
        others.retain(|node| !synced.contains(&node.id));
        if let Err(Refusal::Failed(failure)) = chain {
            return Err(failure);
        }
        let alone = async |node: &Contact| self.send(&[*node], blocks, &mut Vec::new()).await;
        for (node, answer) in others.iter().zip(join_all(others.iter().map(alone)).await) {
            match answer {
                Ok(Written { problem: None, .. }) => {}
                Ok(Written { problem: Some(problem), .. }) | Err(Refusal::Unavailable(problem)) => {
                    failures.push((node.id, problem));
                }
                Err(Refusal::Failed(failure)) => return Err(failure),
            }
        }
        let is_done = failures.is_empty();
        if !is_done {
            blocks.iter().try_for_each(|block| block.cut.check_unchanged())?;
            self.failed().extend(failures);
        }
        Ok((is_done, moved))
    }

    async fn send(
        &self,
        chain: &[Contact],
        blocks: &[Outgoing],
        moved: &mut Vec<BlockKey>,
    ) -> Answer<Written> {
        let Some((first, rest)) = chain.split_first() else { return Ok(Written::default()) };
        let request = Write {
            blocks: blocks.iter().map(|block| (block.key, block.pass)).collect(),
            onward: rest.iter().map(|node| node.id).collect(),
        };
        let (lacking, mut exchange) = self.client.link.peers.start(*first, request).await?;
        let transfer = async {
            for (block, _) in blocks.iter().zip(lacking).filter(|(_, lacks)| *lacks) {
                moved.push(block.key);
                let mut wire = block.cut.wire();
                loop {
                    let piece;
                    (piece, wire) = match block.cut.is_on_disk() {
                        true => blocking(move || (wire.next(), wire)).await,
                        false => (wire.next(), wire),
                    };
                    let Some(piece) = piece else { break };
                    exchange.send_bytes(piece?).await?;
                }
            }
            exchange.answer().await
        };
        transfer.await.map_err(|refusal| refusal.by(first))
    }

    fn too_few(&self, nodes: usize, required: u8) -> Failure {
        let problem =
            self.failed().values().next().map_or(String::new(), |problem| format!(" ({problem})"));
        Failure::system(format!(
            "a block needs {required} nodes, and only {nodes} can take it: the others are full or down{problem}"
        ))
        .hint("`mr cluster status` shows each node's state and free space; nothing was changed")
    }

    fn failed(&self) -> MutexGuard<'_, BTreeMap<NodeId, String>> {
        self.failed.lock().expect("nothing panics while it holds the failures")
    }
}

fn keep(store: &Store, blocks: &[Outgoing]) -> Result<(), String> {
    let adopt = |Outgoing { key, cut, .. }: &Outgoing| {
        cut.spare_file().is_some_and(|path| store.adopt(key.tenant, &cut.outline, path))
    };
    let lacking: Vec<_> =
        blocks.iter().filter(|block| !store.check(block.key) && !adopt(block)).collect();
    let mut source = Pieces::new(lacking.iter().flat_map(|block| block.cut.wire()));
    let written = store.write(lacking.iter().map(|block| block.key), &mut source);
    written.map_err(|error| format!("the writer's own node: {error}"))
}
