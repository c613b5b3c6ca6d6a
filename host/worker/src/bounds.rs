//! Bounds the memory that the worker's own code takes for a task, and the time that it compiles.
//!
//! Parsers, the shuffle and the compiler allocate on a tenant's behalf, out of the sandbox's sight.
//! Past a bound the task fails with a message, and the process ends.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    os::unix::net::UnixStream,
    process,
    sync::{
        Mutex, OnceLock,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use mr_channel::{FromWorker, HEARTBEAT};
use mr_plan::{Failure, Task, limits, show_size};
use rustix::{
    process::{Resource, Rlimit, getrlimit, setrlimit},
    time::{ClockId, clock_gettime},
};

/// The system's allocator, but a worker that it refuses says so.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Set only in a worker.
static NODE: OnceLock<UnixStream> = OnceLock::new();
/// What to say if memory runs out.
static SHORTAGE: Mutex<Option<Failure>> = Mutex::new(None);

pub fn report_to(node: UnixStream) {
    NODE.get_or_init(|| node);
}

/// Holds until the result is dropped.
pub fn limit_memory(task: &Task) -> impl Drop + use<> {
    struct Bound;
    impl Drop for Bound {
        fn drop(&mut self) {
            limit_data(None);
        }
    }
    let (bytes, shortage) = match (task, task.job()) {
        (Task::Compile { module }, _) => {
            let bytes = limits::compile_bytes(module.len);
            (bytes, too_hard(format!("{} of memory", show_size(bytes))))
        }
        (_, job) => {
            let bytes = limits::worker_bytes(job.map(|job| job.memory));
            let message = format!("the task takes more than {} of memory in all", show_size(bytes));
            (
                bytes,
                Failure::job(message).hint("look for very large rows or files, or raise --memory"),
            )
        }
    };
    *SHORTAGE.lock().expect("a panic ends the process") = Some(shortage);
    limit_data(Some(bytes));
    Bound
}

/// Counts processor time, so that a busy machine makes no difference.
pub fn limit_compile_time<T>(module_bytes: u64, compile: impl FnOnce() -> T) -> T {
    let allowed = limits::compile_cpu_time(module_bytes);
    let deadline = cpu_time() + allowed;
    let (_compiling, ended) = mpsc::channel::<()>();
    thread::spawn(move || {
        while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
            if cpu_time() > deadline {
                give_up(too_hard(format!("{} s of processor time", allowed.as_secs())));
            }
        }
    });
    compile()
}

fn too_hard(limit: String) -> Failure {
    Failure::job(format!("it takes more than {limit} to compile, far more than its size explains"))
        .hint("build it with optimisation, and split functions that are very large")
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

/// The limit counts what is writable, so not the address space around a guest's memories.
fn limit_data(bytes: Option<u64>) {
    let maximum = getrlimit(Resource::Data).maximum;
    let current = bytes.into_iter().chain(maximum).min();
    // A system that has no such limit leaves the sandbox's own.
    let _ = setrlimit(Resource::Data, Rlimit { current, maximum });
}

fn give_up(failure: Failure) -> ! {
    if let Some(node) = NODE.get() {
        let _ = mr_channel::send(node, &FromWorker::Done(Err(failure)), None);
    }
    process::exit(1)
}

#[inline]
fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        run_short();
    }
    memory
}

/// The lock is kept, so that other threads that run short wait for the end.
#[cold]
fn run_short() {
    if let Ok(mut shortage) = SHORTAGE.lock()
        && let Some(failure) = shortage.take()
    {
        limit_data(None);
        give_up(failure);
    }
}

// SAFETY: every call goes to `System` unchanged, and so does every result that is not null.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
