//! The process that runs tasks.
//!
//! A worker talks to its node over the socket on its standard input, and runs one task at a time.
//! All parsing, compiling and guest code happens here, where it can be killed at any moment.

mod feed;
mod guest_task;
mod input;
mod named_outputs;
mod node;
mod output;
mod pulse;
mod sides;
mod stage;
mod worker;

use std::{
    io,
    os::{fd::AsFd, unix::net::UnixStream},
    sync::Arc,
};

use mr_plan::{Result, Task};

use crate::{node::Node, worker::Worker};

/// Runs tasks until the node goes away.
pub fn serve() -> Result<()> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    keep_freed_memory();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let node = Arc::new(Node::new(socket.try_clone()?));
    let mut worker = Worker::new(node.clone())?;
    node.start(worker.compiler_id());
    while let Ok((task, _)) = mr_channel::receive::<Task>(&socket) {
        node.run_task(|| worker.run(task));
    }
    Ok(())
}

/// By default glibc returns a task's buffers to the kernel, and the next task faults them in again.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn keep_freed_memory() {
    // SAFETY: these only set thresholds, and no other thread has been started to race with that.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}
