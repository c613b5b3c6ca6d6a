//! A job, as the catalog knows it.

use std::time::Duration;

use mr_plan::{FileId, StepId, Tally};
use serde::{Deserialize, Serialize};

use crate::{JobId, StorePath, TenantId, Timestamp};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobRecord {
    pub name: String,
    pub output: StorePath,
    pub submitted: Timestamp,
    pub ended: Option<Timestamp>,
    pub state: JobState,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum JobState {
    Running,
    Succeeded,
    /// With the gist of why. The job's report has the rest, if that could be stored.
    Failed {
        message: String,
        hint: Option<String>,
    },
    Cancelled,
}

/// One leader's run of a job. Each node keeps a shelf of scratch files for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunId {
    pub tenant: TenantId,
    pub job: JobId,
    pub term: u64,
}

/// What a job that succeeded has done.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct JobSummary {
    pub input_files: u64,
    pub input_bytes: u64,
    pub output_rows: u64,
    pub output_bytes: u64,
    pub bad_rows: u64,
    pub steps: Vec<StepSummary>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StepSummary {
    pub id: StepId,
    pub name: Option<String>,
    pub tasks: usize,
    pub elapsed: Duration,
    pub tally: Tally,
}

/// The folders of the files that a job keeps pinned, where no one else sees them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JobFolder {
    /// What the client sent: the request, the module and local inputs.
    Uploads,
    /// Inputs that were in the cluster already.
    Inputs,
    /// What tasks and the leader have written.
    Data,
    /// What has been achieved, for the next leader to go on from.
    Journal,
    /// What will appear as the output.
    Result,
    /// What is kept with the job's record.
    Archive,
}

impl JobFolder {
    /// Those whose files are named by their ids.
    pub const BY_ID: [Self; 3] = [Self::Data, Self::Inputs, Self::Uploads];

    pub fn path(self) -> StorePath {
        let name = ["uploads", "inputs", "data", "journal", "result", "archive"][self as usize];
        name.parse().expect("it is a plain name")
    }

    pub fn file(self, id: FileId) -> StorePath {
        self.named(&id.0.to_string())
    }

    /// For names that `mr` has chosen.
    pub fn named(self, name: &str) -> StorePath {
        self.path().join(name).expect("it is a plain name")
    }
}

impl JobState {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed { .. } => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

impl From<&mr_plan::Failure> for JobState {
    fn from(failure: &mr_plan::Failure) -> Self {
        let gist = |text: &str| text[..text.floor_char_boundary(1000)].to_owned();
        Self::Failed { message: gist(&failure.message), hint: failure.hint.as_deref().map(gist) }
    }
}
