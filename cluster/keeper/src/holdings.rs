//! A node's account of its copies, and of what the leader has yet to hear.

use std::collections::{BTreeMap, BTreeSet};

use mr_model::{BlockKey, BlockReport, ClusterId, Generation, Holding, Reign, Session, limits};

pub struct Holdings {
    copies: BTreeMap<BlockKey, Holding>,
    last_generation: u64,
    session: Session,
    sequence: u64,
    unreported: BTreeSet<BlockKey>,
    /// In the latest report, which the leader may not have got.
    unacknowledged: Vec<BlockKey>,
}

impl Holdings {
    /// `boot` is random, so that generations from before a restart do not come again.
    pub fn new(cluster: ClusterId, boot: u64) -> Self {
        Self {
            copies: BTreeMap::new(),
            last_generation: boot,
            session: Session { reign: Reign { cluster, ..Reign::default() }, number: 0 },
            sequence: 0,
            unreported: BTreeSet::new(),
            unacknowledged: Vec::new(),
        }
    }

    pub fn get(&self, key: BlockKey) -> Option<Holding> {
        self.copies.get(&key).copied()
    }

    /// The blocks in order, from the one after `key`.
    pub fn after(&self, key: Option<BlockKey>) -> impl Iterator<Item = BlockKey> {
        use std::ops::Bound::{Excluded, Unbounded};
        self.copies.range((key.map_or(Unbounded, Excluded), Unbounded)).map(|(key, _)| *key)
    }

    /// A copy has been found, written or checked.
    pub fn record(&mut self, key: BlockKey, is_damaged: bool) {
        self.last_generation = self.last_generation.wrapping_add(1);
        self.copies
            .insert(key, Holding { generation: Generation(self.last_generation), is_damaged });
        self.mention(key);
    }

    pub fn forget(&mut self, key: BlockKey) {
        self.copies.remove(&key);
        self.mention(key);
    }

    /// Has the next report say how a block stands, as after an order that came to nothing.
    pub fn mention(&mut self, key: BlockKey) {
        self.unreported.insert(key);
    }

    pub fn may_delete(&self, key: BlockKey, reign: Reign, generation: Generation) -> bool {
        reign == self.session.reign
            && self.get(key).is_some_and(|held| held.generation == generation)
    }

    /// Turns to a leader, unless it is an earlier one or another cluster's.
    pub fn start_over(&mut self, session: Session) {
        if session > self.session && session.reign.cluster == self.session.reign.cluster {
            self.session = session;
            self.unacknowledged.clear();
            self.unreported = self.copies.keys().copied().collect();
        }
    }

    pub fn has_news(&self) -> bool {
        !self.unreported.is_empty()
    }

    /// The next page. It repeats the one before, unless that was acknowledged.
    pub fn report(&mut self, free: u64) -> BlockReport {
        let room = limits::BLOCKS_PER_REQUEST - self.unacknowledged.len();
        self.unacknowledged.extend(std::iter::from_fn(|| self.unreported.pop_first()).take(room));
        self.sequence += 1;
        BlockReport {
            session: self.session,
            sequence: self.sequence,
            changes: self.unacknowledged.iter().map(|&key| (key, self.get(key))).collect(),
            is_complete: self.unreported.is_empty(),
            free,
        }
    }

    /// The leader has taken in the latest report.
    pub fn acknowledge(&mut self) {
        self.unacknowledged.clear();
    }
}
