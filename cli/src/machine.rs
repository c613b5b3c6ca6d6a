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
