//! What becomes of a step's output: the job's result, or an answer to the driver.

use super::draft::{Source, Step};
use super::{Data, as_strs, to_strings};
use crate::fields::read_owned_row;
use crate::{Fields, OwnedRow, Result};
use std::cell::Cell;
use std::rc::Rc;

impl<K: Fields, V: Fields> Data<K, V> {
    /// Names the fields, the key's first, for CSV, JSON and Parquet output.
    /// It goes right before `publish`.
    pub fn columns(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.columns = to_strings(names);
        self
    }

    /// Makes these rows the job's result.
    pub fn publish(&self) -> Result<()> {
        self.publish_to(None)
    }

    /// Makes these rows a subfolder of the job's result.
    pub fn publish_as(&self, name: &str) -> Result<()> {
        self.publish_to(Some(name))
    }

    /// Runs the step only for its counters and named outputs.
    pub fn run(&self) -> Result<()> {
        self.seal();
        Ok(())
    }

    /// Waits for the step, and gives what its tasks passed to [`count`](crate::count).
    pub fn counter(&self, name: &str) -> i64 {
        self.finished().handle.counter(name)
    }

    /// Waits for the step, and gives what its tasks passed to [`add`](crate::add).
    pub fn total(&self, name: &str) -> f64 {
        self.finished().handle.total(name)
    }

    /// Waits for the step, and gives all its rows. Every later task gets them too as it replays
    /// `main`, so this is for small results; see [`broadcast`](Self::broadcast) for larger ones.
    pub fn collect(&self) -> Result<Vec<OwnedRow<K, V>>> {
        let batch = self.finished().handle.collect();
        let read = |row| read_owned_row::<K, V>(batch.row(row, K::WIDTH + V::WIDTH));
        (0..batch.rows()).map(read).collect()
    }

    fn publish_to(&self, name: Option<&str>) -> Result<()> {
        let mut step = self.seal();
        // A step that may have run cannot change, and a step has one destination: publish a copy.
        if step.sealed_at != asked() || step.published.replace(true) {
            step = Self::passing(Source::Step(step)).seal();
        }
        step.handle.publish(name, &as_strs(&self.columns));
        Ok(())
    }

    fn finished(&self) -> Rc<Step> {
        let step = self.seal();
        ASKED.set(asked() + 1);
        step
    }
}

/// How many results `main` has asked for.
pub fn asked() -> u32 {
    ASKED.get()
}

thread_local! {
    static ASKED: Cell<u32> = const { Cell::new(0) };
}
