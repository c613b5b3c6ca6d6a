//! What a worker is doing, for a profiler on another thread to look at.

use std::{
    cell::Cell,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use mr_plan::Activity;

static CURRENT: AtomicUsize = AtomicUsize::new(0);

thread_local!(static IS_FOLLOWED: Cell<bool> = const { Cell::new(false) });

/// For the one thread that runs tasks. What its helpers do shows as the time that it waits.
pub fn follow_this_thread() {
    IS_FOLLOWED.set(true);
}

/// It is cheap, but meant for batches rather than rows.
pub fn doing<T>(activity: Activity, work: impl FnOnce() -> T) -> T {
    if !IS_FOLLOWED.get() {
        return work();
    }
    let outer = CURRENT.swap(activity as usize, Relaxed);
    let result = work();
    CURRENT.store(outer, Relaxed);
    result
}

pub fn current() -> Activity {
    Activity::ALL[CURRENT.load(Relaxed)]
}
