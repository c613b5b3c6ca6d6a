//! What this machine, or the container, has for tasks.

use std::{num::NonZero, thread};

use mr_plan::{Failure, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Half of all there is.
pub fn task_memory() -> Result<u64> {
    let mut system =
        sysinfo::System::new().map_err(|error| Failure::system(error).hint("give --memory"))?;
    system.refresh_memory();
    Ok(system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) / 2)
}

/// Each worker is a socket and a few files, and a machine may have hundreds of cores.
pub fn allow_many_files() {
    let files = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
}

/// A daemon should not stay as large as its worst moment. Call it before starting any thread.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
pub fn return_idle_memory() {
    // SAFETY: these only set thresholds, and no other thread has been started to race with that.
    unsafe {
        // Each arena keeps up to the threshold at its top, which no trim reaches.
        libc::mallopt(libc::M_ARENA_MAX, cores() as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
    thread::spawn(|| {
        loop {
            thread::sleep(std::time::Duration::from_secs(5));
            // SAFETY: it takes the allocator's locks, and touches only memory that is free.
            unsafe { libc::malloc_trim(0) };
        }
    });
}
