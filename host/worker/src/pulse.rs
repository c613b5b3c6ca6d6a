//! Whether a task is getting anywhere.
//!
//! The host's own work always is, however long a sort takes. A guest is only when it hands the
//! host such work, or says so.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

#[derive(Default)]
pub struct Pulse {
    /// Input read by the current task.
    pub bytes: Arc<AtomicU64>,
    in_guest: AtomicBool,
    has_beaten: AtomicBool,
}

impl Pulse {
    pub fn beat(&self) {
        self.has_beaten.store(true, Relaxed);
    }

    pub fn as_host<T>(&self, work: impl FnOnce() -> T) -> T {
        self.within(false, work)
    }

    pub fn as_guest<T>(&self, work: impl FnOnce() -> T) -> T {
        self.within(true, work)
    }

    /// Whether there has been progress since the last time this was asked.
    pub fn take(&self) -> bool {
        self.has_beaten.swap(false, Relaxed) || !self.in_guest.load(Relaxed)
    }

    fn within<T>(&self, in_guest: bool, work: impl FnOnce() -> T) -> T {
        let outer = self.in_guest.swap(in_guest, Relaxed);
        let result = work();
        self.in_guest.store(outer, Relaxed);
        self.beat();
        result
    }
}
