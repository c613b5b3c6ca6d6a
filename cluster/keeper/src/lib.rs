//! Decides where blocks go, and which copies to make, check and delete.
//!
//! Nothing here touches a socket, a file or a clock. The leader feeds its [`Keeper`] what the
//! catalog needs and what nodes report, and [`Keeper::tick`] returns orders. [`Holdings`] is a
//! node's side of that conversation.
//!
//! Three rules keep a delete from hitting a copy that is wanted, however late it comes:
//! - A writer pins a block before it writes or checks a copy, which changes the copy's generation.
//! - A delete names a generation and a reign, and the keeper stops counting the copy as it asks.
//! - Between deciding on orders and sending them, the leader makes sure that it still leads.

mod balance;
mod holdings;
mod node;
mod placement;
mod replicas;
mod reports;
mod review;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use mr_model::{BlockKey, Health, Liveness, Need, NodeId, Order, Reign};

pub use crate::{holdings::Holdings, node::NodeState};
use crate::{node::Node, replicas::Replicas};

/// Since any fixed moment.
pub type Time = Duration;

pub const SILENT_AFTER: Duration = Duration::from_secs(3);
/// How long an order or a client's write has, before the keeper plans without it.
const PATIENCE: Duration = Duration::from_secs(60);
/// Between a failure and the next try.
const PAUSE: Duration = Duration::from_secs(2);

pub struct Keeper {
    reign: Reign,
    dead_after: Duration,
    now: Time,
    /// Until then nothing is ordered, unless every node has reported.
    quiet_until: Option<Time>,
    nodes: BTreeMap<NodeId, Node>,
    /// How many nodes are not leaving.
    staying: usize,
    blocks: BTreeMap<BlockKey, Replicas>,
    /// Blocks to review, the most urgent first.
    queue: BTreeSet<(usize, BlockKey)>,
    /// Blocks to review when something that was asked for is overdue.
    timers: BTreeSet<(Time, BlockKey)>,
    /// Blocks that lacked a copy at their last review.
    wanting: BTreeSet<BlockKey>,
    retry_wanting_at: Time,
    sessions: u64,
    random: fastrand::Rng,
}

impl Keeper {
    pub fn new(reign: Reign, dead_after: Duration, now: Time) -> Self {
        let dead_after = dead_after.max(SILENT_AFTER);
        Self {
            reign,
            dead_after,
            now,
            quiet_until: Some(now + dead_after),
            nodes: BTreeMap::new(),
            staying: 0,
            blocks: BTreeMap::new(),
            queue: BTreeSet::new(),
            timers: BTreeSet::new(),
            wanting: BTreeSet::new(),
            retry_wanting_at: now,
            sessions: 0,
            random: fastrand::Rng::with_seed(reign.cluster.0 ^ reign.term),
        }
    }

    /// Each node, its rack, and whether it is leaving.
    pub fn set_members<'a>(&mut self, members: impl IntoIterator<Item = (NodeId, &'a str, bool)>) {
        let before = self.room_for_copies();
        let mut removed: BTreeSet<NodeId> = self.nodes.keys().copied().collect();
        for (id, rack, is_leaving) in members {
            removed.remove(&id);
            let node = self.nodes.entry(id).or_insert_with(|| Node::new(self.now));
            if (node.rack.as_str(), node.is_leaving) != (rack, is_leaving) {
                (node.rack, node.is_leaving) = (rack.into(), is_leaving);
                self.review_blocks_of(id);
            }
        }
        for id in removed {
            let held: Vec<_> = self.nodes[&id].blocks.iter().copied().collect();
            held.into_iter().for_each(|key| self.set_holding(id, key, None));
            self.nodes.remove(&id);
        }
        self.staying = self.nodes.values().filter(|node| !node.is_leaving).count();
        self.retry_wanting_at = self.now;
        if self.room_for_copies() != before {
            Vec::from_iter(self.blocks.keys().copied())
                .into_iter()
                .for_each(|key| self.enqueue(key));
        }
    }

    pub fn set_need(&mut self, key: BlockKey, need: Need) {
        let replicas = self.blocks.entry(key).or_default();
        let is_written = need.is_committed && !replicas.need.is_committed;
        replicas.need = need;
        if is_written || need.copies == 0 {
            self.expect_little_of(key, None);
        }
        self.enqueue(key);
    }

    /// Call it several times a second: a longer gap is taken for a stall of the leader.
    pub fn tick(&mut self, now: Time) -> Vec<(NodeId, Order)> {
        self.advance(now);
        let changed: Vec<NodeId> = (self.nodes.iter_mut())
            .filter_map(|(&id, node)| node.judge(now, self.dead_after).then_some(id))
            .collect();
        changed.into_iter().for_each(|id| self.review_blocks_of(id));

        let all_have_reported = self.nodes.values().all(Node::is_live);
        self.quiet_until.take_if(|until| all_have_reported || now >= *until);
        let mut orders = Vec::new();
        if self.quiet_until.is_none() {
            self.review_queue(&mut orders);
            self.rebalance(&mut orders);
        }
        orders
    }

    /// The nodes to read a block from, the likeliest first.
    pub fn holders(&self, key: BlockKey) -> Vec<NodeId> {
        let mut copies: Vec<_> = self.blocks.get(&key).iter().flat_map(|all| &all.copies).collect();
        copies.retain(|copy| !copy.is_damaged());
        copies.sort_by_key(|copy| (self.nodes[&copy.node].liveness as u8, !copy.counts()));
        copies.iter().map(|copy| copy.node).collect()
    }

    /// How many copies it should have: what the catalog asks, or one on each node.
    pub fn due(&self, key: BlockKey) -> usize {
        self.blocks.get(&key).map_or(0, |all| usize::from(all.need.copies).min(self.staying))
    }

    /// How many copies a commit needs.
    pub fn required(&self, key: BlockKey) -> usize {
        self.due(key).clamp(1, 2)
    }

    /// Sound copies on nodes that are not dead.
    pub fn copies(&self, key: BlockKey) -> usize {
        self.counted(key).count()
    }

    pub fn node(&self, id: NodeId) -> Option<NodeState> {
        self.nodes.get(&id).map(Node::state)
    }

    pub fn is_waiting_for_reports(&self) -> bool {
        self.quiet_until.is_some()
    }

    pub fn health(&self) -> Health {
        let is_waiting_for_reports = self.is_waiting_for_reports();
        let blocks = self.blocks.len() as u64;
        let mut health = Health { blocks, is_waiting_for_reports, ..Health::default() };
        let doubtful: BTreeSet<_> =
            self.queue.iter().map(|(_, key)| key).chain(&self.wanting).collect();
        for &key in doubtful {
            if self.blocks.get(&key).is_some_and(|all| all.need.is_committed) {
                let copies = self.copies(key);
                health.missing += u64::from(copies == 0 && !is_waiting_for_reports);
                health.short_of_copies += u64::from(copies < self.due(key));
            }
        }
        health
    }

    /// A leader that stood still cannot blame the nodes for the silence.
    fn advance(&mut self, now: Time) {
        if now > self.now + SILENT_AFTER {
            self.quiet_until = Some(now + self.dead_after);
            self.nodes.values_mut().for_each(|node| node.doubt(now));
        }
        self.now = self.now.max(now);
    }

    /// How many copies a block can have, and whether they can be on two racks.
    fn room_for_copies(&self) -> (usize, bool) {
        let most = usize::from(*mr_model::limits::COPIES.end());
        (self.staying.min(most), self.only_rack(self.nodes.keys().copied()).is_none())
    }

    fn counted(&self, key: BlockKey) -> impl Iterator<Item = NodeId> {
        let copies = self.blocks.get(&key).into_iter().flat_map(|all| &all.copies);
        let holders = copies.filter(|copy| copy.counts()).map(|copy| copy.node);
        holders.filter(|node| self.nodes[node].liveness != Liveness::Dead)
    }

    fn enqueue(&mut self, key: BlockKey) {
        self.queue.insert((self.place_in_line(key), key));
    }

    /// Freeing space waits for no node, and so goes first. Trimming can wait, and goes last.
    fn place_in_line(&self, key: BlockKey) -> usize {
        match (self.copies(key), self.due(key)) {
            (_, 0) => 0,
            (copies, due) if copies > due => usize::MAX,
            (copies, _) => copies,
        }
    }

    fn review_blocks_of(&mut self, node: NodeId) {
        let entries: Vec<_> =
            self.nodes[&node].blocks.iter().map(|&key| (self.place_in_line(key), key)).collect();
        self.queue.extend(entries);
        self.retry_wanting_at = self.now;
    }
}
