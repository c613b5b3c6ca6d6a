//! What has happened in a run of a job.

use std::{cmp::Reverse, collections::BTreeMap, ops::AddAssign};

use serde::{Deserialize, Serialize};

use crate::{NodeId, Timestamp};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub stages: Vec<Stage>,
    /// In the order in which they started, up to a limit.
    pub attempts: Vec<Attempt>,
    pub traffic: Traffic,
    /// Why tasks that are ready have not started.
    pub waiting: Option<String>,
    /// The job's own, over the steps that have finished.
    pub counters: BTreeMap<String, i64>,
    /// The keys with the most records at a reducer, as they are printed.
    pub heavy_keys: Vec<(String, u64)>,
}

/// A step's maps, or its reducers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stage {
    /// Counted from 1.
    pub step: usize,
    /// The steps whose output it reads.
    pub after: Vec<usize>,
    pub label: String,
    pub tasks: u64,
    pub tasks_done: u64,
    pub bytes: u64,
    pub bytes_done: u64,
    pub is_running: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    /// An index of [`History::stages`].
    pub stage: usize,
    /// Counted from 1 in its stage.
    pub task: usize,
    pub node: NodeId,
    pub started: Timestamp,
    pub milliseconds: u64,
    pub fate: Fate,
    pub is_backup: bool,
    pub traffic: Traffic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Running,
    Succeeded,
    Failed,
    /// Overtaken, preempted, or lost with its node.
    Stopped,
}

/// Bytes, by how far they had to come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub input_local: u64,
    pub input_moved: u64,
    /// As sent, so after any compression.
    pub shuffle_moved: u64,
    /// Modules and side files.
    pub code_moved: u64,
}

/// What a running attempt has to say.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Sign {
    /// It has read this much in all.
    Progress(u64),
    Log(String),
    /// Since it last said so.
    Moved(Traffic),
}

impl History {
    /// The latest that is running.
    pub fn current_stage(&self) -> Option<&Stage> {
        self.stages.iter().rfind(|stage| stage.is_running)
    }

    /// With only its slowest attempts, in no order. Those that run have their time so far.
    pub fn abridged(&self, attempts: usize) -> Self {
        let mut slowest = if attempts > 0 { self.attempts.clone() } else { Vec::new() };
        let now = Timestamp::now();
        for attempt in slowest.iter_mut().filter(|attempt| attempt.fate == Fate::Running) {
            attempt.milliseconds = now.since(attempt.started).as_millis() as u64;
        }
        if attempts < slowest.len() {
            slowest.select_nth_unstable_by_key(attempts, |attempt| Reverse(attempt.milliseconds));
            slowest.truncate(attempts);
        }
        Self {
            stages: self.stages.clone(),
            attempts: slowest,
            traffic: self.traffic,
            waiting: self.waiting.clone(),
            counters: self.counters.clone(),
            heavy_keys: self.heavy_keys.clone(),
        }
    }
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.input_local += other.input_local;
        self.input_moved += other.input_moved;
        self.shuffle_moved += other.shuffle_moved;
        self.code_moved += other.code_moved;
    }
}
