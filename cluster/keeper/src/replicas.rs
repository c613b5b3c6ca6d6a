//! What the keeper knows of one block.

use mr_model::{Generation, Need, NodeId};

use crate::Time;

#[derive(Default)]
pub struct Replicas {
    pub need: Need,
    pub copies: Vec<Replica>,
    /// Nodes that are about to get it, and until when to wait for each.
    pub expected: Vec<(NodeId, Time)>,
}

#[derive(Clone, Copy)]
pub struct Replica {
    pub node: NodeId,
    pub generation: Generation,
    pub mark: Mark,
}

/// A time is when the mark runs out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Sound,
    Checking(Time),
    Checked(Time),
    Damaged,
    /// It stays so until its generation changes, since the delete may arrive at any time.
    Deleting(Time),
}

impl Replicas {
    pub fn on(&mut self, node: NodeId) -> Option<&mut Replica> {
        self.copies.iter_mut().find(|copy| copy.node == node)
    }

    pub fn is_forgotten(&self) -> bool {
        self.need.copies == 0 && self.copies.is_empty() && self.expected.is_empty()
    }
}

impl Replica {
    pub fn counts(&self) -> bool {
        !self.is_damaged() && !self.is_deleting()
    }

    pub fn is_deleting(&self) -> bool {
        matches!(self.mark, Mark::Deleting(_))
    }

    pub fn is_damaged(&self) -> bool {
        self.mark == Mark::Damaged
    }
}
