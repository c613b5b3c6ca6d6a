//! What a node does for its own disks: the leader's orders, the scrub, and tidying up.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use futures_util::future::join_all;
use mr_client::blocking;
use mr_model::{Block, BlockKey, NodeId, Order, RunId, limits, random_bytes};
use mr_net::{
    Answer, Credentials, Refusal,
    protocol::{Check, Read, Renew},
};
use mr_plan::{Failure, Result};
use mr_store::WriteError;
use tokio::time::sleep;

use crate::{Node, blocks};

pub async fn obey(node: Arc<Node>, orders: Vec<Order>, ended: Vec<RunId>) {
    let (mut deletes, mut checks) = (Vec::new(), Vec::new());
    let mut fetches = BTreeMap::<Vec<NodeId>, Vec<BlockKey>>::new();
    for order in orders {
        match order {
            Order::Delete { key, reign, generation } => deletes.push((key, reign, generation)),
            Order::Check(key) => checks.push(key),
            Order::Fetch { key, from } => fetches.entry(from).or_default().push(key),
        }
    }
    let own = node.clone();
    let change = blocking(move || {
        ended.into_iter().for_each(|run| own.tasks.clear(run));
        if let Err(error) = own.store.delete(&deletes) {
            tracing::warn!(%error, "blocks were not deleted");
        }
        checks.iter().for_each(|key| _ = own.store.check(*key));
        own.store.mention(&checks);
    });
    let batches = fetches.iter().flat_map(|(from, keys)| {
        keys.chunks(limits::BLOCKS_PER_REQUEST).map(move |keys| (from, keys))
    });
    tokio::join!(change, join_all(batches.map(|(from, keys)| repair(&node, from, keys))));
}

/// Checks every block once in the configured time.
pub async fn scrub(node: Arc<Node>) -> Failure {
    const STEP: Duration = Duration::from_millis(200);
    loop {
        let mut keys = node.store.blocks_after(None, usize::MAX);
        // Or a node that restarts often would never reach the last ones.
        let start = Block { hash: random_bytes(), len: 0 };
        keys.sort_by_key(|key| (key.block < start, key.block));
        let steps = node.config.scrub_every.div_duration_f64(STEP).max(1.0) as usize;
        let batches = keys.chunks(keys.len().div_ceil(steps).max(1));
        // A store that is nearly empty is looked at again soon.
        let pause =
            (node.config.scrub_every / batches.len().max(1) as u32).min(Duration::from_secs(3600));
        for batch in batches {
            sleep(pause).await;
            blocks::sound(&node.store, batch.into()).await;
        }
        sleep(pause.max(STEP)).await;
    }
}

pub async fn tidy(node: Arc<Node>) -> Failure {
    let mut credentials = node.credentials.clone();
    loop {
        let own = node.clone();
        blocking(move || {
            own.home.reserve.refill();
            own.tasks.tidy(&own.roster());
        })
        .await;
        if let Err(failure) = renew(&node, &mut credentials).await {
            tracing::warn!(%failure, "the certificate was not renewed");
        }
        sleep(Duration::from_secs(5)).await;
    }
}

async fn renew(node: &Node, credentials: &mut Credentials) -> Result<()> {
    if credentials.identity()?.should_renew() {
        let renewed =
            Credentials { certificate: node.client.ask(Renew).await?, ..credentials.clone() };
        node.home.save_identity(&renewed)?;
        *credentials = renewed;
        node.data.set_credentials(credentials)?;
        node.control.set_credentials(credentials)?;
    }
    Ok(())
}

async fn repair(node: &Node, from: &[NodeId], keys: &[BlockKey]) {
    for &source in from {
        let lacking: Vec<_> = keys.iter().copied().filter(|key| !node.store.has(*key)).collect();
        if !lacking.is_empty()
            && let Err(refusal) = fetch(node, source, lacking).await
        {
            tracing::warn!(%source, %refusal, "blocks were not copied");
        }
    }
    node.store.mention(keys);
}

async fn fetch(node: &Node, source: NodeId, mut keys: Vec<BlockKey>) -> Answer<()> {
    let (source, spans) = (node.contact_of(source)?, keys.iter().map(|key| key.whole()).collect());
    let (has, mut exchange) = node.data.peers.start(source, Read { spans }).await?;
    let mut has = has.into_iter();
    keys.retain(|_| has.next() == Some(true));
    let bytes = keys.iter().map(|key| key.whole().wire_bytes()).sum();
    let (pieces, kept) = blocks::keep(&node.store, keys);
    let pump = async move {
        for length in blocks::piece_lengths(bytes) {
            if pieces.send(exchange.receive_exactly(length).await?).await.is_err() {
                break;
            }
        }
        Answer::Ok(())
    };
    let (pumped, kept) = tokio::join!(pump, kept);
    if let Err(WriteError::Damaged(key)) = kept {
        node.data.peers.call(source, Check { keys: vec![key] }).await?;
    }
    pumped.and(kept.map_err(Refusal::unavailable))
}
