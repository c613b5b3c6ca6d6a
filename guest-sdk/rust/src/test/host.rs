//! An in-memory stand-in for the `task` and `context` interfaces.

use crate::host::{Batch, BatchParam};
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

/// A task's input.
#[derive(Default)]
pub struct Given {
    rows: Option<Batch>,
    /// Where each of the rows starts.
    offsets: Vec<u32>,
    /// Each key, with its values in pieces of one.
    groups: VecDeque<(Batch, Vec<Batch>)>,
    /// The pieces of the latest key.
    pieces: Vec<Batch>,
}

impl Given {
    pub fn rows(rows: Batch) -> Self {
        let offsets = rows.spans.iter().step_by(2 * rows.width as usize).copied().collect();
        Self { rows: Some(rows), offsets, ..Self::default() }
    }

    pub fn groups(groups: impl Iterator<Item = (Batch, Vec<Batch>)>) -> Self {
        Self { groups: groups.collect(), ..Self::default() }
    }
}

/// All that a task told the host.
#[derive(Default)]
pub struct Seen {
    pub emitted: Vec<(Option<String>, Batch)>,
    pub counters: BTreeMap<String, i64>,
    pub totals: BTreeMap<String, f64>,
    pub rejects: Vec<(u32, String)>,
}

/// Plays the host while `task` runs on this thread.
pub fn play(given: Given, task: impl FnOnce()) -> Seen {
    GIVEN.set(given);
    SEEN.take();
    task();
    SEEN.take()
}

pub fn copy(batch: BatchParam) -> Batch {
    Batch { bytes: batch.bytes.into(), spans: batch.spans.into(), width: batch.width }
}

pub mod context {
    pub fn param(_: &str) -> Option<String> {
        None
    }

    pub fn read_side(name: &str, _: u64, _: u32) -> Vec<u8> {
        panic!("a unit test has no side file {name}: pass its content to the function under test")
    }

    pub fn seed() -> u64 {
        0
    }

    pub fn log(message: &str) {
        eprintln!("{message}");
    }

    pub fn fail(message: &str) {
        panic!("the job failed: {message}");
    }
}

pub mod task {
    use super::{GIVEN, SEEN, copy};
    use crate::host::bindings::mr::job::records::Groups;
    use crate::host::{Batch, BatchParam};

    pub fn position() -> (u32, u32) {
        (0, 1)
    }

    pub fn seed() -> u64 {
        0
    }

    pub fn next_batch() -> Option<Batch> {
        GIVEN.with_borrow_mut(|given| given.rows.take())
    }

    pub fn origin(row: u32) -> (String, u64) {
        ("input".to_owned(), GIVEN.with_borrow(|given| given.offsets[row as usize].into()))
    }

    pub fn read_input(_: u64, _: u32) -> Vec<u8> {
        panic!("a unit test has no input file: let the function under test take any reader")
    }

    pub fn next_groups() -> Option<Groups> {
        let (keys, pieces) = GIVEN.with_borrow_mut(|given| given.groups.pop_front())?;
        GIVEN.with_borrow_mut(|given| given.pieces = pieces);
        Some(Groups { keys, values: nothing(), sizes: vec![0], unfinished: true })
    }

    pub fn more_values(piece: u32) -> Option<Groups> {
        let values = GIVEN.with_borrow(|given| given.pieces.get(piece as usize).cloned())?;
        Some(Groups { keys: nothing(), values, sizes: vec![1], unfinished: true })
    }

    pub fn next_side(_: &str) -> Option<Batch> {
        None
    }

    pub fn emit(output: Option<&str>, rows: BatchParam) {
        SEEN.with_borrow_mut(|seen| seen.emitted.push((output.map(Into::into), copy(rows))));
    }

    pub fn count(counter: &str, by: i64) {
        SEEN.with_borrow_mut(|seen| *seen.counters.entry(counter.into()).or_default() += by);
    }

    pub fn add(total: &str, by: f64) {
        SEEN.with_borrow_mut(|seen| *seen.totals.entry(total.into()).or_default() += by);
    }

    pub fn reject(row: u32, reason: &str) {
        SEEN.with_borrow_mut(|seen| seen.rejects.push((row, reason.into())));
    }

    pub fn progress() {}

    pub fn finish() {}

    fn nothing() -> Batch {
        Batch { bytes: Vec::new(), spans: Vec::new(), width: 0 }
    }
}

thread_local! {
    static GIVEN: RefCell<Given> = RefCell::default();
    static SEEN: RefCell<Seen> = RefCell::default();
}
