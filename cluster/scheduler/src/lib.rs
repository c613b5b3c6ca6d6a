//! Decides which task runs where, and when to try again.
//!
//! The scheduler touches no socket, file or clock: [`Event`]s go in and [`Command`]s come out.
//! It knows tasks only by number, and keeps a few words for each.

#[cfg(test)]
mod tests;
mod work;

use std::collections::{BTreeMap, BTreeSet};

use crate::work::Work;

/// How often a task may fail before its work does.
pub const MAX_ATTEMPTS: u8 = 4;
/// How often reruns of maps may differ from the run before.
pub const MAX_MISMATCHES: u8 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u64);

/// Some maps, and the reducers that read them. Work with a lower id goes first.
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Event {
    NodeJoined {
        node: NodeId,
        slots: usize,
    },
    Submitted {
        work: WorkId,
        maps: usize,
        reducers: usize,
    },
    /// Every attempt that was started ends exactly once, one that was stopped included.
    Ended {
        attempt: AttemptId,
        ending: Ending,
    },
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Start {
        attempt: AttemptId,
        task: TaskId,
        node: NodeId,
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

#[derive(Debug, Default)]
pub struct Scheduler {
    /// Each free slot, as its node and its number there.
    free: BTreeSet<(usize, NodeId)>,
    works: BTreeMap<WorkId, Work>,
    running: BTreeMap<AttemptId, (TaskId, (usize, NodeId))>,
    next_attempt: u64,
}

impl Scheduler {
    pub fn handle(&mut self, event: Event) -> Vec<Command> {
        let mut commands = Vec::new();
        match event {
            Event::NodeJoined { node, slots } => {
                self.free.extend((0..slots).map(|slot| (slot, node)))
            }
            Event::Submitted { work, maps: 0, reducers: 0 } => commands.push(Command::Finish(work)),
            Event::Submitted { work, maps, reducers } => {
                self.works.insert(work, Work::new(work, maps, reducers));
            }
            Event::Ended { attempt, ending } => self.end(attempt, ending, &mut commands),
        }
        self.fill_slots(&mut commands);
        commands
    }

    fn end(&mut self, attempt: AttemptId, ending: Ending, commands: &mut Vec<Command>) {
        let Some((task, slot)) = self.running.remove(&attempt) else { return };
        self.free.insert(slot);
        let Some(work) = self.works.get_mut(&task.work) else { return };
        match work.end(task.index, attempt, ending, AttemptId(self.next_attempt), commands) {
            Ok(()) if !work.is_finished() => return,
            Ok(()) => commands.push(Command::Finish(task.work)),
            Err(reason) => {
                commands.extend(work.attempts().map(Command::Stop));
                commands.push(Command::Fail(task.work, reason));
            }
        }
        self.works.remove(&task.work);
    }

    /// Takes every node's first slot before any node's second, which spreads the load.
    fn fill_slots(&mut self, commands: &mut Vec<Command>) {
        for (&id, work) in &mut self.works {
            while let Some(&slot) = self.free.first() {
                let attempt = AttemptId(self.next_attempt);
                let Some(index) = work.start_next(attempt) else { break };
                let task = TaskId { work: id, index };
                self.next_attempt += 1;
                self.free.remove(&slot);
                self.running.insert(attempt, (task, slot));
                commands.push(Command::Start { attempt, task, node: slot.1 });
            }
            if self.free.is_empty() {
                return;
            }
        }
    }
}
