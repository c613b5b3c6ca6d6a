//! Runs a job's WebAssembly.
//!
//! A guest gets the imports of `wit/job.wit`, or a command its standard streams, and a WASI that
//! grants nothing: no files, no network, virtual clocks and seeded randomness. Its memories and
//! tables share one budget. Time is not limited here: the process that this runs in is killed when
//! it stops making progress.

mod anatomy;
mod backtrace;
mod bindings;
mod clock;
mod code;
mod columns;
mod command;
mod compiler;
mod contract;
mod ending;
mod memory;
pub mod profiler;
mod recorder;
mod state;
mod task;
mod wasi;

pub use anatomy::anatomy;
pub use code::{Code, Role};
pub use command::{Command, Invocation, Stdio};
pub use compiler::{Compiler, Loaded};
pub use memory::MemoryBudget;
pub use state::{Environment, Services};
pub use task::TaskIo;
