//! Blocks coming in and going out.

use std::{io::Read as _, sync::Arc};

use bytes::Bytes;
use dashmap::DashMap;
use mr_client::blocking;
use mr_model::{BlockKey, NodeId};
use mr_net::{
    Answer, Exchange, Pass, Refusal,
    protocol::{Check, Read, Write, Written},
};
use mr_plan::Failure;
use mr_store::{Pieces, Store, WriteError};
use tokio::sync::mpsc;

use crate::{
    Node,
    requests::{Caller, check_count, check_distinct, not_yours},
};

pub const PIECE_BYTES: usize = 512 << 10;

/// The next node of a chain, and which blocks it or those after it lack.
type Onward = Answer<(Vec<bool>, Exchange)>;

/// How many requests are writing each large block. Each sets space aside that is charged only once.
#[derive(Default)]
pub struct Writers(DashMap<BlockKey, u8>);

struct Writing<'a>(&'a Writers, Vec<BlockKey>);

pub async fn write(
    node: &Node,
    caller: Caller,
    Write { blocks, onward }: Write,
    exchange: &mut Exchange,
) -> Answer<()> {
    check_count(blocks.len())?;
    let roster = node.roster();
    for (key, pass) in &blocks {
        caller.check_is(key.tenant)?;
        if !pass.is_for(&roster, *key) {
            return Err(not_yours());
        }
    }
    let keys: Vec<BlockKey> = blocks.iter().map(|(key, _)| *key).collect();
    check_distinct(&keys).and(check_distinct(onward.iter().chain([&node.id()])))?;
    mr_model::check_copies(onward.len().saturating_add(1).try_into().unwrap_or(0))?;
    let _counted = node.writers.admit(&keys)?;
    let (has, mut next) =
        tokio::join!(sound(&node.store, keys.clone()), pass_on(node, blocks, &onward));
    let onward_lacks = |next: &Option<Onward>, index: usize| matches!(next, Some(Ok((lacks, _))) if lacks.get(index) == Some(&true));
    let lacks: Vec<bool> =
        (0..keys.len()).map(|index| !has[index] || onward_lacks(&next, index)).collect();
    exchange.reply(&lacks).await?;

    let own_keys = keys.iter().zip(&has).filter(|(_, has)| !**has).map(|(key, _)| *key).collect();
    let (own, kept) = keep(&node.store, own_keys);
    let pump = async {
        let own = own;
        for (index, key) in keys.iter().enumerate().filter(|(index, _)| lacks[*index]) {
            let is_for_next = onward_lacks(&next, index);
            for length in piece_lengths(key.whole().wire_bytes()) {
                let piece = exchange.receive_exactly(length).await?;
                if let Some(Ok((_, onward))) = next.as_mut().filter(|_| is_for_next)
                    && let Err(refusal) = onward.send_bytes(piece.clone()).await
                {
                    next = Some(Err(refusal));
                }
                // If its own disk has failed, the others still get the blocks.
                if !has[index] {
                    let _ = own.send(piece).await;
                }
            }
        }
        Answer::Ok(())
    };
    let (pumped, kept) = tokio::join!(pump, kept);
    pumped?;

    let rest = match next {
        None => Ok(Written::default()),
        Some(Ok((_, mut onward))) => onward.answer().await,
        Some(Err(refusal)) => Err(refusal),
    };
    let mut written = rest
        .unwrap_or_else(|refusal| Written { synced: vec![], problem: Some(refusal.to_string()) });
    match kept {
        Ok(()) => written.synced.push(node.id()),
        Err(error) => {
            tracing::warn!(%error, "blocks were not written");
            written.problem = Some(format!("{}: {error}", node.contact));
        }
    }
    exchange.reply(&written).await
}

pub async fn read(
    node: &Node,
    caller: Caller,
    Read { mut spans }: Read,
    exchange: &mut Exchange,
) -> Answer<()> {
    check_count(spans.len())?;
    check_may_read(node, caller, spans.iter().map(|span| span.key).collect()).await?;
    let has: Vec<bool> = spans.iter().map(|span| node.store.has(span.key)).collect();
    exchange.reply(&has).await?;
    let mut has = has.into_iter();
    spans.retain(|_| has.next() == Some(true));

    let store = node.store.clone();
    send_from_thread(exchange, move |send| {
        let mut piece = Vec::new();
        for span in spans {
            let mut source = store.read(&span).unwrap_or_else(|_| Box::new(std::io::empty()));
            for length in piece_lengths(span.wire_bytes()) {
                let end = piece.len() + length;
                piece.reserve(length);
                // What cannot be read goes out as zeros, which the reader finds and reports.
                let _ = (&mut source).take(length as u64).read_to_end(&mut piece);
                piece.resize(end, 0);
                if end >= PIECE_BYTES / 2 {
                    send(std::mem::take(&mut piece).into())?;
                }
            }
        }
        send(piece.into())
    })
    .await
}

pub async fn check(node: &Node, caller: Caller, Check { keys }: Check) -> Answer<Vec<bool>> {
    check_count(keys.len())?;
    check_may_read(node, caller, keys.clone()).await?;
    Ok(sound(&node.store, keys).await)
}

/// Reads each copy through.
pub async fn sound(store: &Arc<Store>, keys: Vec<BlockKey>) -> Vec<bool> {
    let store = store.clone();
    blocking(move || keys.into_iter().map(|key| store.check(key)).collect()).await
}

/// Stores these blocks from the pieces that are sent, as they travel.
pub fn keep(
    store: &Arc<Store>,
    keys: Vec<BlockKey>,
) -> (mpsc::Sender<Bytes>, impl Future<Output = Result<(), WriteError>> + use<>) {
    let (store, (sender, mut pieces)) = (store.clone(), mpsc::channel(4));
    let write = move || {
        store.write(keys, &mut Pieces::new(std::iter::from_fn(|| pieces.blocking_recv().map(Ok))))
    };
    (sender, blocking(write))
}

pub fn piece_lengths(bytes: u64) -> impl Iterator<Item = usize> {
    (0..bytes).step_by(PIECE_BYTES).map(move |at| PIECE_BYTES.min((bytes - at) as usize))
}

/// Sends the raw bytes that `produce` makes while it waits for a disk.
pub async fn send_from_thread(
    exchange: &mut Exchange,
    produce: impl FnOnce(&dyn Fn(Bytes) -> Answer<()>) -> Answer<()> + Send + 'static,
) -> Answer<()> {
    let (sender, mut pieces) = mpsc::channel(1);
    let send =
        move |piece| sender.blocking_send(piece).map_err(|_| Refusal::from(Failure::interrupted()));
    let forward = async {
        while let Some(piece) = pieces.recv().await {
            exchange.send_bytes(piece).await?;
        }
        Ok(())
    };
    let sent = tokio::try_join!(blocking(move || produce(&send)), forward);
    sent.map(drop).inspect_err(|_| exchange.abort())
}

/// Only the leader knows what other tenants have shared.
async fn check_may_read(node: &Node, caller: Caller, mut keys: Vec<BlockKey>) -> Answer<()> {
    keys.retain(|key| caller.check_is(key.tenant).is_err());
    if !keys.is_empty() {
        node.client.acting_for(caller.tenant()?).locate(&keys).await?;
    }
    Ok(())
}

async fn pass_on(node: &Node, blocks: Vec<(BlockKey, Pass)>, chain: &[NodeId]) -> Option<Onward> {
    let (&next, onward) = chain.split_first()?;
    let start = async {
        node.data.peers.start(node.contact_of(next)?, Write { blocks, onward: onward.into() }).await
    };
    Some(start.await)
}

impl Writers {
    fn admit(&self, keys: &[BlockKey]) -> Answer<Writing<'_>> {
        const AT_ONCE: u8 = 8;
        let mut writing = Writing(self, Vec::new());
        for &key in keys.iter().filter(|key| key.bytes() > 16 << 20) {
            match &mut *self.0.entry(key).or_default() {
                &mut AT_ONCE => {
                    return Err(Refusal::unavailable("too many are writing the same block"));
                }
                writers => *writers += 1,
            }
            writing.1.push(key);
        }
        Ok(writing)
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        for key in &self.1 {
            self.0.0.remove_if_mut(key, |_, writers| {
                *writers -= 1;
                *writers == 0
            });
        }
    }
}
