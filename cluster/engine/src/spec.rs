use std::{collections::BTreeMap, time::Duration};

use mr_plan::{Assignment, FileRef};
use serde::{Deserialize, Serialize};

/// What the user asked for, with every path turned into files of the site.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobSpec {
    pub module: FileRef,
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

/// A setting from the command line, which wins over the driver's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Override {
    /// A step's name or number, or an input's name. `None` is everywhere.
    pub scope: Option<String>,
    pub assignment: Assignment,
}
