//! The time as a guest sees it, which is the same on every attempt.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

/// Starts at the job's submission, and moves only when it is read or slept on.
#[derive(Clone)]
pub struct Clock {
    pub start: Duration,
    nanoseconds: Arc<AtomicU64>,
}

impl Clock {
    pub const TICK: u64 = 1000;

    pub fn new(start: Duration) -> Self {
        Self { start, nanoseconds: Arc::default() }
    }

    /// Moves it on, and returns the nanoseconds since its start.
    pub fn advance(&self, nanoseconds: u64) -> u64 {
        let now = self.nanoseconds.load(Relaxed).saturating_add(nanoseconds);
        self.nanoseconds.store(now, Relaxed);
        now
    }
}
