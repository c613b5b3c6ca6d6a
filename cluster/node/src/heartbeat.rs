//! A node's reports to the leader, whose answers are its orders.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use mr_client::blocking;
use mr_model::{Roster, random_id};
use mr_net::{
    Answer, Refusal,
    protocol::{Describe, Heartbeat, Instructions},
};
use mr_plan::Failure;
use tokio::time::timeout;

use crate::{Node, locked, upkeep};

const INTERVAL: Duration = Duration::from_millis(250);

/// Ends only if the cluster turns this node away.
pub async fn beat(node: Arc<Node>, description: Describe) -> Failure {
    let (boot, mut description) = (random_id(), Some(description));
    loop {
        // A new leader need not wait until the old one has timed out.
        let answer = tokio::select! {
            answer = report(&node, boot, &mut description) => answer,
            () = node.announced.notified() => continue,
        };
        match answer {
            Ok(()) => _ = timeout(INTERVAL, node.store.news()).await,
            Err(Refusal::Unavailable(_)) => {
                _ = timeout(INTERVAL / 5, node.announced.notified()).await
            }
            Err(Refusal::Failed(failure)) => return failure,
        }
    }
}

async fn report(node: &Arc<Node>, boot: u64, description: &mut Option<Describe>) -> Answer<()> {
    let link = &node.control_link;
    if let Some(unsent) = description.clone() {
        link.try_once(unsent).await?;
        *description = None;
    }
    let beat = Heartbeat {
        pid: std::process::id(),
        boot,
        edition: node.roster().edition(),
        blocks: node.store.report(),
        shelves: node.tasks.shelves(),
        tasks: node.tasks.running(),
    };
    let (Instructions { blocks, orders, roster, log_length, ended }, _) =
        link.try_once(beat).await?;
    node.client.link.set_leader(link.leader());
    node.store.answered(blocks);
    if !orders.is_empty() || !ended.is_empty() {
        node.data_runtime.spawn(upkeep::obey(node.clone(), orders, ended));
    }
    // A slow disk must not make the node seem dead.
    tokio::spawn(take_note(node.clone(), roster, log_length));
    blocks.map_err(|_| Refusal::unavailable("it wants all blocks reported again"))
}

async fn take_note(node: Arc<Node>, roster: Option<Roster>, log_length: Option<u64>) {
    let answered = Instant::now();
    if let Some(roster) = roster {
        node.adopt(roster).await;
    }
    {
        let mut latest = locked(&node.answered);
        *latest = latest.max(Some(answered));
    }
    let catalog = locked(&node.catalog).clone().filter(|own| own.epoch == node.roster().epoch);
    if let Some((catalog, length)) = catalog.zip(log_length) {
        // It is tried again with each heartbeat.
        let _ = blocking(move || catalog.note_log_length(length)).await;
    }
}
