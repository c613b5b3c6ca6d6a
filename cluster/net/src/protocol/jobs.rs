//! Jobs, between a client and the leader, and their tasks, between nodes.

use std::time::Duration;

use bytes::Bytes;
use mr_model::{
    Bookmark, Existing, History, JobId, JobRecord, Layout, NodeId, Piece, RequestId, RunId, Sign,
    StorePath, StoredFile, TenantId, Timestamp,
};
use mr_plan::{FileId, FileRef, Report, Result, Task};
use serde::{Deserialize, Serialize};

/// Its request, module and inputs have been staged under the lease of the same number.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SubmitJob {
    pub job: JobId,
    pub name: String,
    pub output: StorePath,
    pub existing: Existing,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListJobs;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WatchJob {
    pub job: JobId,
    /// The reply waits for the job's end, this long at most.
    pub patience: Duration,
    /// How much of the log the caller has.
    pub logged: Bookmark,
    /// How many of the slowest attempts to give.
    pub attempts: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct JobView {
    pub record: JobRecord,
    /// By the clock that the record's times are of.
    pub now: Timestamp,
    /// While it runs.
    pub history: History,
    pub log: String,
    pub logged: Bookmark,
    /// Once it has ended, if that could be stored.
    pub report: Option<StoredFile>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CancelJob(pub JobId);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RemoveJob(pub RequestId, pub JobId);

/// Asks the leader which blocks make up these files of a job.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobFiles {
    pub tenant: TenantId,
    pub job: JobId,
    pub files: Vec<FileId>,
}

/// From the leader. Replies follow until one is [`TaskNews::Done`]. Hanging up ends the attempt.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunTask {
    pub run: RunId,
    pub task: Task,
    /// For a reducer, the node that has each map's output.
    pub holders: Vec<NodeId>,
    pub timeout: Duration,
    /// Of the parts of the result.
    pub layout: Layout,
    /// What the job's files may take on the node.
    pub max_scratch: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum TaskNews {
    Alive,
    Sign(Sign),
    /// The files that outlive its step are in the store by now.
    Done(Result<Report>),
}

/// Pins blocks that a task is about to write.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StageOutput {
    pub id: RequestId,
    pub run: RunId,
    pub pieces: Vec<Piece>,
}

/// Has a node fetch its reducers' share of a map's output ahead of time.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Prefetch {
    pub holder: NodeId,
    pub wanted: FetchShuffle,
}

/// Deletes maps' outputs, and copies of them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Free {
    pub run: RunId,
    pub files: Vec<FileId>,
}

/// For each map in turn, [`Shuffled`] messages follow until one that is no piece.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FetchShuffle {
    pub run: RunId,
    pub maps: Vec<FileRef>,
    /// Whose share to send, and how many reducers there are.
    pub reducers: Vec<u32>,
    pub count: u32,
    /// The bytes will leave the machine.
    pub may_compress: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Shuffled {
    /// This many raw bytes follow, which belong at this offset of the map's file.
    Plain {
        offset: u64,
        length: u32,
    },
    Zstd {
        offset: u64,
        length: u32,
        packed: Bytes,
    },
    End,
    Lost,
}
