//! What goes into the scheduler, and what comes out.

use std::fmt;

use mr_model::{NodeId, Quota, TenantId};

/// Some maps, and the reducers that read them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkId(pub u64);

/// Attempts are numbered in the order they start.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttemptId(pub u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId {
    pub work: WorkId,
    /// Maps come first, then reducers.
    pub index: usize,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// Also for a node whose capacity has changed.
    NodeUp(NodeId, Capacity),
    NodeDown(NodeId),
    SetShare(TenantId, Share),
    Submitted(WorkId, Demand),
    Withdrawn(WorkId),
    /// Every attempt that was started ends exactly once, one that was stopped included.
    Ended(AttemptId, Ending),
    Tick,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Capacity {
    pub rack: String,
    pub slots: u64,
    pub memory: u64,
    /// Otherwise it runs only the admin's tasks.
    pub is_confined: bool,
}

/// A tenant's weight, and the most that its running tasks may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Share {
    pub weight: u32,
    pub slots: u64,
    pub memory: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Demand {
    pub tenant: TenantId,
    /// Of each task.
    pub memory: u64,
    /// How often a task may fail before its work does.
    pub max_attempts: u8,
    pub maps: usize,
    /// For each map and then each reducer, the nodes that have its input.
    pub places: Vec<Vec<NodeId>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// With a digest of what a map left for the reducers.
    Succeeded {
        digest: u64,
    },
    Failed {
        may_retry: bool,
    },
    /// A reducer could not read this map's output.
    LostInput {
        map: usize,
    },
    /// Its node could not be reached, which is no fault of the task.
    Unreachable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Start {
        attempt: AttemptId,
        task: TaskId,
        node: NodeId,
        is_backup: bool,
    },
    Stop(AttemptId),
    /// The attempt that just ended gives the task's result, in place of any earlier one.
    Accept(TaskId),
    /// Every task has a result, and they agree with each other.
    Finish(WorkId),
    /// The attempt that just ended was the last straw.
    Fail(WorkId, Reason),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// Another attempt would fail the same way.
    Fatal,
    OutOfAttempts,
    /// Maps keep giving other output when they are run again.
    NotRepeatable,
}

/// Why a task that is ready has not started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// No node that is up may run it, or has that much memory.
    NoNode,
    Quota(Quota),
    FreeSlot,
    FreeMemory,
    /// For a moment: a node that has its input, or that it has not failed on.
    BetterNode,
}

impl Default for Share {
    fn default() -> Self {
        Self { weight: 1, slots: u64::MAX, memory: u64::MAX }
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoNode => f.write_str("no node that is up can run its tasks"),
            Self::Quota(quota) => {
                write!(f, "its tenant is at its {quota} quota, which the admin can raise")
            }
            Self::FreeSlot => f.write_str("every slot is busy"),
            Self::FreeMemory => f.write_str("no node with a free slot has enough free memory"),
            Self::BetterNode => f.write_str("it waits a moment for a better node"),
        }
    }
}
