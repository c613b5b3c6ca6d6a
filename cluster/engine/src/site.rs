use std::{sync::Arc, time::Duration};

use mr_plan::{FileRef, Report, Result, Task};
use mr_scheduler::NodeId;

use crate::{Meter, Observer};

/// Where tasks run and files live.
pub trait Site: Send + Sync {
    /// Each node, and how many tasks it runs at once.
    fn nodes(&self) -> Vec<(NodeId, usize)>;

    /// Runs one attempt. Dropping the future ends it. Of the files that it creates, only those in
    /// its report remain.
    fn run(
        &self,
        node: NodeId,
        task: Task,
        watch: Watch,
    ) -> impl Future<Output = Result<Report>> + Send;

    /// Deletes a file that a task wrote.
    fn free(&self, file: &FileRef);
}

/// How an attempt is watched while it runs.
pub struct Watch {
    /// How long it may go without progress.
    pub timeout: Duration,
    pub(crate) observer: Arc<dyn Observer>,
    /// Its stage's meter, and its own share of that.
    pub(crate) share: Option<(Arc<Meter>, u64)>,
    pub(crate) counted: u64,
}

impl Watch {
    /// The attempt has read this much in all.
    pub fn progress(&mut self, bytes: u64) {
        if let Some((meter, share)) = &self.share {
            let counted = bytes.min(*share);
            meter.replace(std::mem::replace(&mut self.counted, counted), counted);
        }
    }

    pub fn log(&self, text: &str) {
        self.observer.log(text);
    }
}

/// What an attempt did counts only once it is accepted.
impl Drop for Watch {
    fn drop(&mut self) {
        self.progress(0);
    }
}
