use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use mr_plan::Failure;

/// Whoever waits for a job.
pub trait Observer: Send + Sync {
    /// A stage has begun. It holds on to its meter until it ends.
    fn stage(&self, meter: &Arc<Meter>);
    /// A guest's own words.
    fn log(&self, text: &str);
    /// An attempt has failed, and there will be another.
    fn retry(&self, failure: &Failure);
}

/// How far a step's maps or reducers have come.
#[derive(Debug)]
pub struct Meter {
    pub label: String,
    pub total: u64,
    /// It counts bytes, and otherwise tasks.
    pub in_bytes: bool,
    done: AtomicU64,
}

impl Meter {
    pub(crate) fn new(label: String, bytes: u64, tasks: usize) -> Self {
        let total = if bytes > 0 { bytes } else { tasks as u64 };
        Self { label, total, in_bytes: bytes > 0, done: AtomicU64::new(0) }
    }

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed).min(self.total)
    }

    /// Counts `now` in place of `before`.
    pub(crate) fn replace(&self, before: u64, now: u64) {
        self.done.fetch_add(now.wrapping_sub(before), Relaxed);
    }
}
