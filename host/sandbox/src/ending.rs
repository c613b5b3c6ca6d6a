//! The ways in which a guest ends other than by returning, and what the user is told of each.

use mr_plan::{Failure, limits};
use wasmtime::{Error, Trap, WasmBacktrace, component::ResourceTableError};
use wasmtime_wasi::I32Exit;

/// Unwinds a guest whose work is done.
#[derive(Debug, thiserror::Error)]
#[error("stopped")]
pub struct Stopped;

/// A failure in the guest's own code, to be shown with its backtrace.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct GuestFault(pub Failure);

pub fn explain(error: &Error) -> Failure {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        // The host refused something; where the guest stood is of no interest.
        return failure.clone();
    }
    let mut failure = describe(error);
    if let Some(backtrace) = error.downcast_ref::<WasmBacktrace>() {
        failure.backtrace = crate::backtrace::lines(backtrace);
    }
    failure
}

fn describe(error: &Error) -> Failure {
    // Of its own limits, wasmtime tells only in words.
    let cause = error.root_cause().to_string();
    if let Some(GuestFault(failure)) = error.downcast_ref() {
        failure.clone()
    } else if let Some(Trap::StackOverflow) = error.downcast_ref() {
        Failure::job("the job overflowed its stack").hint("look for recursion that does not end")
    } else if let Some(trap) = error.downcast_ref::<Trap>() {
        Failure::job(format!("the job crashed: {trap}")).hint("fix the job and build it again")
    } else if let Some(I32Exit(status)) = error.downcast_ref() {
        Failure::job(format!("the job exited with status {status} before its work was done"))
    } else if cause.contains("count too high") {
        Failure::job(format!("the job has too many parts: {cause}")).hint(format!(
            "it may have {} memories, and {} tables and instances",
            limits::MEMORIES,
            limits::TABLES
        ))
    } else if cause.contains("handle limit exceeded")
        || matches!(error.downcast_ref(), Some(ResourceTableError::Full))
    {
        Failure::job(format!(
            "the job holds more than {} handles, or {} of WASI's",
            limits::HANDLES,
            limits::WASI_HANDLES
        ))
        .hint("look for timers or streams that it never drops")
    } else {
        Failure::job(format!("the job broke its contract: {cause}"))
            .hint("this is a fault in the job's SDK or bindings; see wit/job.wit")
    }
}
