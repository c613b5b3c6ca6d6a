//! What runs inside a task: the loops around the author's closures, and what those may ask for.

mod counters;
mod file;
mod groups;
mod named;
mod out;
mod rows;
mod search;

pub use counters::{add, count};
pub use file::{File, FileRange, SideFile};
pub use groups::{Groups, Values};
pub use named::{Folders, Output};
pub use out::{Out, Partitioner, Sink};
pub use rows::{Origin, Rows, origin, pass_through};

use crate::Result;
use crate::host::{context, task};

/// The host hears of progress after this many rows or keys, even if they emit nothing.
const PROGRESS_INTERVAL: usize = 64;

/// Which of its stage's tasks this one is.
#[derive(Clone, Copy, Debug)]
pub struct Task {
    /// From 0 to `count - 1`.
    pub index: u32,
    /// How many tasks the stage has.
    pub count: u32,
    /// Follows from `--seed`. It differs between tasks, and is the same on every attempt of one.
    pub seed: u64,
}

impl Task {
    /// The task that is running.
    pub fn current() -> Self {
        let (index, count) = task::position();
        Self { index, count, seed: task::seed() }
    }

    /// This task's part of `0..total`, when all take about as much.
    pub fn share(&self, total: u64) -> std::ops::Range<u64> {
        let bound = |index| (u128::from(total) * u128::from(index) / u128::from(self.count)) as u64;
        bound(self.index)..bound(self.index + 1)
    }
}

/// `--seed`, the same in `main` and in every task. Each [`Task`] also has a seed of its own.
pub fn seed() -> u64 {
    context::seed()
}

/// Restarts the no-progress timeout. Call it from long work that neither reads nor emits.
pub fn progress() {
    task::progress();
}

/// What a closure may return: `()` or `mr::Result<()>`.
#[diagnostic::on_unimplemented(
    message = "a job's closure returns `()` or `mr::Result<()>`, not `{Self}`",
    note = "rows are not returned: pass them to `out.emit(key, value)`"
)]
pub trait Outcome {
    #[doc(hidden)]
    fn into_result(self) -> Result<()>;
}

impl Outcome for () {
    #[inline]
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl Outcome for Result<()> {
    #[inline]
    fn into_result(self) -> Result<()> {
        self
    }
}

/// Empties the buffers of counters and named outputs. True if they held anything.
pub fn discard() -> bool {
    counters::discard() | named::discard()
}

/// Runs a task's `body`, then hands the host all that it left in buffers.
pub fn run(body: impl FnOnce() -> Result<()>) -> Result<()> {
    // What `main` counted or emitted on the way here would otherwise be repeated by every task.
    discard();
    body()?;
    named::flush();
    counters::flush();
    Ok(())
}
