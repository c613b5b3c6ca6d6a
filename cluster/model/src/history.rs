//! What has happened in a run of a job.

use std::{cmp::Reverse, collections::BTreeMap, ops::AddAssign, time::Duration};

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

/// Says so once when the log reaches its limit.
pub fn append_to_log(log: &mut String, more: &str, limit: usize) {
    if let Some(room) = limit.checked_sub(log.len()) {
        *log += &more[..more.floor_char_boundary(room)];
        if more.len() > room {
            *log += "\n(the rest of this job's log is dropped)\n";
        }
    }
}

impl History {
    /// The latest that is running.
    pub fn current_stage(&self) -> Option<&Stage> {
        self.stages.iter().rfind(|stage| stage.is_running)
    }

    /// With only its slowest attempts, the slowest first.
    pub fn abridged(&self, attempts: usize) -> Self {
        let mut slowest = if attempts > 0 { self.attempts.clone() } else { Vec::new() };
        slowest.sort_by_cached_key(|attempt| Reverse(attempt.elapsed()));
        slowest.truncate(attempts);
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

impl Attempt {
    pub fn elapsed(&self) -> Duration {
        match self.fate {
            Fate::Running => Timestamp::now().since(self.started),
            _ => Duration::from_millis(self.milliseconds),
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
