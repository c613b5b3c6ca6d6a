//! The process that runs tasks.
//!
//! A worker talks to its node over the socket on its standard input, and runs one task at a time.
//! All parsing, compiling and guest code happens here, where it can be killed at any moment.

mod bounds;
#[cfg(target_os = "linux")]
mod confine;
mod feed;
mod guest_task;
mod input;
mod named_outputs;
mod node;
mod output;
mod pipes;
mod program;
mod pulse;
mod sides;
mod stage;
mod worker;

use std::{
    io,
    os::{fd::AsFd, unix::net::UnixStream},
    panic::{self, AssertUnwindSafe},
    sync::Arc,
};

use mr_channel::Hello;
use mr_plan::{Cause, Failure, Report, Result, Task};

use crate::{node::Node, worker::Worker};

/// Runs tasks until the node goes away.
pub fn serve(is_profiled: bool) -> Result<()> {
    if is_profiled {
        mr_sandbox::profiler::enable();
    }
    #[cfg(target_os = "linux")]
    let is_confined = confine::confine();
    #[cfg(not(target_os = "linux"))]
    let is_confined = false;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    bounds::report_to(socket.try_clone()?);
    let node = Arc::new(Node::new(socket.try_clone()?));
    let mut worker = Worker::new(node.clone())?;
    node.start(Hello { compiler: worker.compiler_id(), is_confined });
    while let Ok((task, _)) = mr_channel::receive::<Task>(&socket) {
        let _bound = bounds::limit_memory(&task);
        node.run_task(|| {
            caught(|| worker.run(task)).map_err(|failure| blame_disk(failure).shortened())
        });
    }
    Ok(())
}

/// A worker has no standard error to say this on. Its node ends it after any failure.
fn caught(run: impl FnOnce() -> Result<Report>) -> Result<Report> {
    panic::catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref().copied()).unwrap_or_default();
        Err(Failure::system(format!("a worker crashed: {message}")).hint("this is a fault in mr"))
    })
}

/// A reader's advice is meant for a file of the user's, not for the data between steps.
fn blame_disk(failure: Failure) -> Failure {
    let is_between_steps = failure.origin.as_ref().is_some_and(|at| at.file.name.is_empty());
    match is_between_steps && failure.cause == Cause::Job && failure.row.is_none() {
        true => failure.hint("check the disk that holds the scratch files, and run the job again"),
        false => failure,
    }
}

/// By default glibc returns large buffers to the kernel, and the next task or block faults them in
/// again. Call it before starting any thread.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
pub fn keep_freed_memory() {
    // SAFETY: these only set thresholds, and no other thread has been started to race with that.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}
