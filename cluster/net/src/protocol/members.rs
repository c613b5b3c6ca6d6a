//! Joining, leading and leaving.

use std::time::Duration;

use bytes::Bytes;
use mr_model::{
    BlockReport, ClusterId, Contact, Health, Layout, Liveness, Member, NodeId, Order, Profile,
    RequestId, Roster, RunId, Session,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WhoLeads;

#[derive(Debug, Serialize, Deserialize)]
pub struct Whereabouts {
    /// To be believed only from the node that it names.
    pub leader: Option<Contact>,
    pub contacts: Vec<Contact>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Join {
    pub id: RequestId,
    pub public_key: Vec<u8>,
    pub profile: Profile,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Joined {
    pub certificate: Vec<u8>,
    pub roster: Roster,
}

/// Asks for a fresh certificate with the caller's role and key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Renew;

/// A message between voters, which the catalog understands.
#[derive(Debug, Serialize, Deserialize)]
pub struct Raft {
    pub epoch: u64,
    pub message: Bytes,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Heartbeat {
    pub pid: u32,
    /// Random, and new whenever the node starts.
    pub boot: u64,
    /// Of the roster that the node has.
    pub edition: (u64, u64),
    pub blocks: BlockReport,
    /// With the bytes on each.
    pub shelves: Vec<(RunId, u64)>,
    pub tasks: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Instructions {
    /// An error is the session in which to report all blocks again.
    pub blocks: Result<(), Session>,
    pub orders: Vec<Order>,
    pub roster: Option<Roster>,
    /// For a node that has no seat: how many entries the catalog's log has had.
    pub log_length: Option<u64>,
    /// Shelves to clear.
    pub ended: Vec<RunId>,
}

/// From the leader to a node that it does not hear from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Announce {
    pub epoch: u64,
    pub leader: Contact,
}

/// From a node that has started, with the defaults that its configuration sets.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Describe {
    pub profile: Profile,
    pub block_size: Option<u32>,
    pub copies: Option<u8>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Status;

#[derive(Debug, Serialize, Deserialize)]
pub struct ClusterStatus {
    pub cluster: ClusterId,
    pub leader: NodeId,
    pub defaults: Layout,
    pub health: Health,
    pub nodes: Vec<NodeStatus>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NodeStatus {
    pub id: NodeId,
    pub member: Member,
    pub liveness: Liveness,
    pub is_voter: bool,
    pub pid: Option<u32>,
    pub blocks: u64,
    pub bytes: u64,
    pub free: u64,
    /// Those that are running.
    pub tasks: u32,
    pub scratch: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Invite {
    pub life: Duration,
}

/// Asked again and again. The reply is how many blocks the node still has, or `None` once it is out.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RemoveNode {
    pub node: NodeId,
    /// At once, even if blocks are lost with it.
    pub is_forced: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Backup;
