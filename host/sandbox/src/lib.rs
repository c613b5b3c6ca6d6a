//! Runs a job's WebAssembly.
//!
//! A guest gets the imports of `wit/job.wit` and a WASI that grants nothing: no files, no network,
//! virtual clocks and seeded randomness. Its memories and tables share one budget. Time is not
//! limited here: the process that this runs in is killed when it stops making progress.

mod backtrace;
mod bindings;
mod code;
mod columns;
mod compiler;
mod contract;
mod memory;
mod recorder;
mod state;
mod task;
mod wasi;

pub use code::{Code, Role};
pub use compiler::Compiler;
pub use memory::MemoryBudget;
pub use state::{Environment, Services};
pub use task::TaskIo;
