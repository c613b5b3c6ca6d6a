//! What the keeper knows of one node.

use std::{collections::BTreeSet, time::Duration};

use mr_model::{BlockKey, Liveness};

use crate::{SILENT_AFTER, Time, replicas::Mark};

/// Orders leave most of a node's disk and network to its users, and are done before they are overdue.
const ORDERED_BYTES: u64 = 256 << 20;

pub struct Node {
    pub rack: String,
    pub is_leaving: bool,
    pub liveness: Liveness,
    pub heard: Time,
    /// The session and sequence numbers of its latest report.
    pub latest: (u64, u64),
    /// While it reports from the start: the blocks that it has not mentioned again.
    pub unconfirmed: Option<BTreeSet<BlockKey>>,
    /// `blocks` is all that it holds.
    pub is_current: bool,
    pub blocks: BTreeSet<BlockKey>,
    pub bytes: u64,
    pub free: u64,
    /// What it has been ordered to check, and to delete.
    pub checking_bytes: u64,
    pub deleting_bytes: u64,
    /// What is on its way there.
    pub incoming_bytes: u64,
    /// What of that it has been ordered to fetch. A writer's word does not hold up repair.
    pub fetching: BTreeSet<BlockKey>,
    pub fetching_bytes: u64,
    /// Where the search for blocks to move off it goes on.
    pub last_moved: Option<BlockKey>,
}

#[derive(Debug, Clone, Copy)]
pub struct NodeState {
    pub liveness: Liveness,
    pub blocks: u64,
    pub bytes: u64,
    pub free: u64,
}

impl Node {
    pub fn new(now: Time) -> Self {
        Self {
            rack: String::new(),
            is_leaving: false,
            liveness: Liveness::Silent,
            heard: now,
            latest: (0, 0),
            unconfirmed: None,
            is_current: false,
            blocks: BTreeSet::new(),
            bytes: 0,
            free: 0,
            checking_bytes: 0,
            deleting_bytes: 0,
            incoming_bytes: 0,
            fetching: BTreeSet::new(),
            fetching_bytes: 0,
            last_moved: None,
        }
    }

    /// Returns whether its liveness has changed.
    pub fn judge(&mut self, now: Time, dead_after: Duration) -> bool {
        let liveness = match now.saturating_sub(self.heard) {
            silence if silence >= dead_after => Liveness::Dead,
            silence if silence < SILENT_AFTER && self.is_current => Liveness::Live,
            _ => Liveness::Silent,
        };
        std::mem::replace(&mut self.liveness, liveness) != liveness
    }

    /// It has to report again before it is relied on, and gets the full time to do so.
    pub fn doubt(&mut self, now: Time) {
        if self.liveness != Liveness::Dead {
            (self.heard, self.is_current, self.liveness) = (now, false, Liveness::Silent);
        }
    }

    pub fn is_live(&self) -> bool {
        self.liveness == Liveness::Live
    }

    pub fn takes_blocks(&self) -> bool {
        self.is_live() && !self.is_leaving
    }

    pub fn room(&self) -> u64 {
        self.free.saturating_sub(self.incoming_bytes)
    }

    pub fn is_busy_fetching(&self) -> bool {
        self.fetching.len() >= 2048 || self.fetching_bytes >= ORDERED_BYTES
    }

    pub fn is_busy_checking(&self) -> bool {
        self.checking_bytes >= ORDERED_BYTES
    }

    /// Call it whenever a mark changes. `None` is no copy.
    pub fn recount(&mut self, key: BlockKey, before: Option<Mark>, after: Option<Mark>) {
        for (mark, sign) in [(before, -1), (after, 1)] {
            let bytes = match mark {
                Some(Mark::Checking(_)) => &mut self.checking_bytes,
                Some(Mark::Deleting(_)) => &mut self.deleting_bytes,
                _ => continue,
            };
            *bytes = bytes.strict_add_signed(sign * key.bytes() as i64);
        }
    }

    pub fn capacity(&self) -> f64 {
        (self.bytes + self.free).max(1) as f64
    }

    pub fn kept_bytes(&self) -> u64 {
        self.bytes - self.deleting_bytes
    }

    /// The share of its space that blocks will take.
    pub fn fullness(&self) -> f64 {
        (self.kept_bytes() + self.incoming_bytes) as f64 / self.capacity()
    }

    pub fn state(&self) -> NodeState {
        let Self { liveness, bytes, free, .. } = *self;
        NodeState { liveness, blocks: self.blocks.len() as u64, bytes, free }
    }
}
