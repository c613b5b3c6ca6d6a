//! Write MapReduce jobs for `mr` as typed closures.
//!
//! ```
//! # mod job {
//! use mr::prelude::*;
//!
//! /// Counts how often each word occurs.
//! #[mr::main]
//! fn main(job: &Job) -> Result<()> {
//!     let words = job.lines().map(|line, out| line.words().for_each(|word| out.emit(word, ())));
//!     words.count().publish()
//! }
//! # }
//! ```
//!
//! `main` is the job's driver: it declares steps, starting from [`Job`] and going on through
//! [`Data`]. Each task runs `main` again to find its closure, captures included, so `main` must do
//! the same every time, and what it computes before a step is that step's set-up.

mod batch;
mod buffer;
mod entry;
mod fields;
mod host;
mod plan;
mod task;
#[cfg(not(target_arch = "wasm32"))]
pub mod test;

pub use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use bstr::{self, BStr, BString};
pub use fields::{Desc, Emit, Fields, Json, Msgpack, OwnedRow, Row, Text, Words};
pub use mr_macros::main;
pub use plan::{Broadcast, Data, Input, Job, folds};
pub use task::{
    File, FileRange, Folders, Groups, Origin, Out, Outcome, Output, Rows, SideFile, Task, Values,
    add, count, origin, progress, seed,
};

/// What most jobs need: `use mr::prelude::*`.
pub mod prelude {
    pub use crate::folds::{Count, First, Max, Mean, Min, Sum};
    pub use crate::{BString, Data, Desc, Job, Json, Msgpack, Out, Text, Values};
    pub use crate::{Context as _, Result, bail, ensure};
    pub use bstr::ByteSlice as _;
}

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use crate::entry::{log, optional, required, run};
    pub use crate::host::bindings;
    pub use crate::host::plan::{Parameter, describe};
}
