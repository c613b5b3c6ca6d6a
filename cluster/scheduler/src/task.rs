//! One task: what it is doing, and where it has failed.

use std::time::Duration;

use mr_model::NodeId;

use crate::{AttemptId, Time};

/// How long a task's first retry waits for another node.
const RETRY_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Task {
    pub state: State,
    pub places: Box<[NodeId]>,
    /// Failures that count against its attempts.
    pub charges: u8,
    /// Of the output that reducers may have read.
    pub digest: Option<u64>,
    /// A node for each failure.
    pub failed_on: Vec<NodeId>,
    failed_at: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Waiting,
    /// With its backup.
    Running(AttemptId, Option<AttemptId>),
    /// Attempts from `seen_by` on were started after it.
    Done {
        node: NodeId,
        seen_by: AttemptId,
    },
}

impl Task {
    pub fn new(places: Vec<NodeId>) -> Self {
        let (state, places, failed_at) = (State::Waiting, places.into(), Time::ZERO);
        Self { state, places, charges: 0, digest: None, failed_on: Vec::new(), failed_at }
    }

    pub fn fail(&mut self, node: NodeId, now: Time) {
        self.failed_on.push(node);
        self.failed_at = now;
    }

    /// Retries go round the `capable` nodes, since a broken node is always free and would use up
    /// every attempt. Only one that can be spared goes back early.
    pub fn may_retry_on(
        &self,
        node: NodeId,
        mut capable: impl Iterator<Item = NodeId>,
        max_attempts: u8,
        now: Time,
    ) -> bool {
        let failures_on = |node| self.failed_on.iter().filter(|&&other| other == node).count();
        let here = failures_on(node);
        here == 0
            || (self.failed_on.len() == 1 && max_attempts > 2 && now >= self.failed_at + RETRY_WAIT)
            || capable.all(|other| failures_on(other) >= here)
    }
}

impl State {
    pub fn attempts(self) -> impl Iterator<Item = AttemptId> {
        let both =
            if let Self::Running(first, backup) = self { [Some(first), backup] } else { [None; 2] };
        both.into_iter().flatten()
    }
}
