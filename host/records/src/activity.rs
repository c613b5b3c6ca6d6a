//! What a worker is doing, for a profiler on another thread to look at. A worker runs one task at
//! a time, on one thread.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mr_plan::Activity;

static CURRENT: AtomicUsize = AtomicUsize::new(0);

/// It is cheap, but meant for batches rather than rows.
pub fn doing<T>(activity: Activity, work: impl FnOnce() -> T) -> T {
    let outer = CURRENT.swap(activity as usize, Relaxed);
    let result = work();
    CURRENT.store(outer, Relaxed);
    result
}

pub fn current() -> Activity {
    Activity::ALL[CURRENT.load(Relaxed)]
}
