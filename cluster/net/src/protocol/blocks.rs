//! Where blocks are, and moving them.

use mr_model::{BlockKey, Contact, NodeId, Span, TenantId};
use serde::{Deserialize, Serialize};

use crate::Pass;

/// Asks the leader where to write blocks that are pinned.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    pub keys: Vec<BlockKey>,
    /// Nodes that have failed this writer.
    pub avoid: Vec<NodeId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Placement {
    pub nodes: Vec<Contact>,
    /// How many copies a commit needs.
    pub required: u8,
    pub pass: Pass,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Locate {
    /// Who wants to read them. It fails unless they are that tenant's, or shared with it.
    pub reader: TenantId,
    pub keys: Vec<BlockKey>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Location {
    /// Those that are live come first.
    pub nodes: Vec<Contact>,
    pub live: u8,
    /// How many copies it should have. 0 if no file has it any more.
    pub due: u8,
}

/// Writes blocks to a node, which passes them on along a chain of others.
///
/// 1. Each node checks the copies that it has. The reply says which blocks any of them lacks.
/// 2. The writer sends each of those, as outline and content.
/// 3. The second reply is [`Written`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Write {
    pub blocks: Vec<(BlockKey, Pass)>,
    pub onward: Vec<NodeId>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Written {
    /// The nodes that have synced all the blocks.
    pub synced: Vec<NodeId>,
    /// Why another has not.
    pub problem: Option<String>,
}

/// The reply says which spans the node has. Each of those follows, as outline and content.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Read {
    pub spans: Vec<Span>,
}

/// Has a node read its copies through. The reply says which are sound.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub keys: Vec<BlockKey>,
}
