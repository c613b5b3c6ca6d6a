//! What nodes and the leader tell each other about copies of blocks.

use serde::{Deserialize, Serialize};

use crate::{BlockKey, ClusterId, NodeId};

/// Names one leader's time in office. A node deletes only for the latest that it has met.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reign {
    pub cluster: ClusterId,
    pub epoch: u64,
    pub term: u64,
}

/// One node's reports to one leader: first all that it holds, and then what changes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Session {
    pub reign: Reign,
    pub number: u64,
}

/// Changes whenever a copy is written or checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generation(pub u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    pub generation: Generation,
    pub is_damaged: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BlockReport {
    pub session: Session,
    pub sequence: u64,
    pub changes: Vec<(BlockKey, Option<Holding>)>,
    /// With this page the leader knows all that the node holds.
    pub is_complete: bool,
    /// Room for further blocks.
    pub free: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    Fetch { key: BlockKey, from: Vec<NodeId> },
    Check(BlockKey),
    Delete { key: BlockKey, reign: Reign, generation: Generation },
}

/// What the catalog asks for a block.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Need {
    /// 0 if nothing refers to it.
    pub copies: u8,
    /// It is part of a file, and not only pinned.
    pub is_committed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Liveness {
    Live,
    /// Not heard from of late. Its copies still count, but nothing relies on them.
    Silent,
    Dead,
}

/// Counts of blocks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    pub blocks: u64,
    pub short_of_copies: u64,
    pub missing: u64,
    /// The leader is new, and has yet to hear from every node.
    pub is_waiting_for_reports: bool,
}
