use std::{collections::BTreeMap, time::Duration};

use mr_plan::{Assignment, FileRef, Shape};
use serde::{Deserialize, Serialize};

/// What the user asked for, with every path turned into files of the site.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobSpec {
    pub module: FileRef,
    pub shape: Shape,
    /// `None` is the input that has no name.
    pub inputs: BTreeMap<Option<String>, Vec<FileRef>>,
    pub side_files: BTreeMap<String, FileRef>,
    pub params: BTreeMap<String, String>,
    pub overrides: Vec<Override>,
    /// Of one task. `None` leaves it to the site.
    pub memory: Option<u64>,
    pub task_timeout: Duration,
    pub max_attempts: u8,
    pub max_bad_rows: u64,
    pub seed: u64,
    /// The result will be one stream, not a folder of files.
    pub streamed: bool,
}

/// What a task needs at least.
pub const LEAST_MEMORY: u64 = 4_000_000;

/// What a task gets by default, of a slot's share of a machine.
pub fn fit_memory(share: u64) -> u64 {
    share.clamp(64 << 20, 4 << 30)
}

impl JobSpec {
    pub fn modules_mut(&mut self) -> impl Iterator<Item = &mut FileRef> {
        std::iter::once(&mut self.module).chain(self.shape.modules_mut())
    }

    /// Every mention of a file, the module first.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut FileRef> {
        let data = self.side_files.values_mut().chain(self.inputs.values_mut().flatten());
        std::iter::once(&mut self.module).chain(self.shape.modules_mut()).chain(data)
    }
}

/// A setting from the command line, which wins over the driver's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Override {
    /// A step's name or number, or an input's name. `None` is everywhere.
    pub scope: Option<String>,
    pub assignment: Assignment,
}
