use std::time::Duration;

use futures_util::{FutureExt, future::BoxFuture};
use mr_model::NodeId;
use mr_plan::{Answer, FileRef, Report, Result, Split, StepPlan, Task};
use serde::{Deserialize, Serialize};

use crate::{StepResult, chronicle::Watch};

/// Where one job's tasks run and its files live.
pub trait Site: Send + Sync {
    /// How many tasks to plan for at once.
    fn slots(&self) -> u64;

    /// Runs one attempt. Dropping the future ends it. Of the files that it creates, only those in
    /// its report remain.
    fn run(&self, node: NodeId, task: Task, watch: Watch) -> BoxFuture<'_, Result<Report>>;

    /// Deletes files that tasks wrote.
    fn free(&self, files: &[FileRef]);

    /// The size of new blocks, if the files that outlive a task go into a store.
    fn new_block_size(&self) -> Option<u64> {
        None
    }

    /// The size of a file's blocks, unless every node has them all.
    fn block_size(&self, _file: &FileRef) -> Option<u64> {
        None
    }

    /// The nodes that have most of these bytes.
    fn holders(&self, _splits: &[Split]) -> Vec<NodeId> {
        Vec::new()
    }

    /// A map is done, and each reducer is likely to run on its node in `homes`.
    fn spread(&self, _step: &StepPlan, _output: &FileRef, _homes: &[NodeId]) {}

    /// This task has failed the job, and someone may want to run it again.
    fn keep_failed(&self, _task: Task) {}

    /// What an earlier run of this job achieved under this name.
    fn recall(&self, _name: String) -> BoxFuture<'_, Result<Option<Milestone>>> {
        std::future::ready(Ok(None)).boxed()
    }

    /// Makes a milestone, and the files that it names, outlive this run.
    fn remember<'a>(&'a self, _name: String, _: &'a Milestone) -> BoxFuture<'a, Result<()>> {
        std::future::ready(Ok(())).boxed()
    }
}

/// What a job never has to do again.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Milestone {
    Step(Box<StepResult>),
    Answer(Answer),
}

/// Whoever waits for a job.
pub trait Observer: Send + Sync {
    /// A guest's own words, or a note on a retry.
    fn log(&self, text: &str);
    /// An attempt has held a slot for this long.
    fn spent(&self, _time: Duration) {}
}
