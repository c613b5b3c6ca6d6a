//! Runs a job's mappers and reducers natively, under plain `cargo test`.
//!
//! ```
//! use mr::prelude::*;
//!
//! fn lengths(line: Text, out: &mut Out<BString, i64>) {
//!     mr::count("lines", 1);
//!     line.words().for_each(|word| out.emit(word, word.len() as i64));
//! }
//!
//! let run = mr::test::map_lines("to be\nor", lengths);
//! assert_eq!(run.rows, [("to".into(), 2), ("be".into(), 2), ("or".into(), 2)]);
//! assert_eq!(run.counter("lines"), 2);
//! ```

pub(crate) mod host;

use crate::buffer::Buffer;
use crate::fields::read_owned_row;
use crate::host::Batch;
use crate::{BString, Row, Rows, Text, Values};
use crate::{Emit, Fields, Folders, Groups, Out, Outcome, Output, OwnedRow, Result};
use bstr::ByteSlice;
use host::{Given, Seen};

/// What a task did.
pub struct Run<K: Fields, V: Fields> {
    /// The rows that it emitted, in order.
    pub rows: Vec<OwnedRow<K, V>>,
    /// The number of each bad row, from 0, with the reason.
    pub rejects: Vec<(u32, String)>,
    seen: Seen,
}

impl<K: Fields, V: Fields> Run<K, V> {
    /// What it passed to [`count`](crate::count).
    pub fn counter(&self, name: &str) -> i64 {
        self.seen.counters.get(name).copied().unwrap_or_default()
    }

    /// What it passed to [`add`](crate::add).
    pub fn total(&self, name: &str) -> f64 {
        self.seen.totals.get(name).copied().unwrap_or_default()
    }

    /// The rows that it emitted to a named output, such as `errors` or `day/monday`.
    pub fn output<K2: Fields, V2: Fields>(&self, name: &str) -> Vec<OwnedRow<K2, V2>> {
        rows_of::<K2, V2>(&self.seen, Some(name))
    }
}

/// Runs `mapper` on each line of `text`.
pub fn map_lines<K: Fields, V: Fields, R: Outcome>(
    text: impl AsRef<[u8]>,
    mapper: impl FnMut(Text<'_>, &mut Out<K, V>) -> R,
) -> Run<K, V> {
    lines_task(text, |lines, out| lines.each(out, mapper))
}

/// Runs what [`Data::map_task`](crate::Data::map_task) takes on the lines of `text`.
pub fn lines_task<K: Fields, V: Fields, R: Outcome>(
    text: impl AsRef<[u8]>,
    task: impl FnOnce(Rows<BString, ()>, &mut Out<K, V>) -> R,
) -> Run<K, V> {
    let bytes = text.as_ref();
    let span = |line: &[u8]| {
        let start = line.as_ptr().addr() - bytes.as_ptr().addr();
        [start as u32, (start + line.len()) as u32]
    };
    let lines =
        Batch { bytes: bytes.into(), spans: bytes.lines().flat_map(span).collect(), width: 1 };
    run(Given::rows(lines), |out| task(Rows::new(), out))
}

/// Runs `mapper` on each of `rows`.
pub fn map<A: Emit, B: Emit, K: Fields, V: Fields, R: Outcome>(
    rows: impl IntoIterator<Item = (A, B)>,
    mapper: impl FnMut(Row<'_, A::Owned, B::Owned>, &mut Out<K, V>) -> R,
) -> Run<K, V> {
    run(Given::rows(batch(rows)), |out| Rows::<A::Owned, B::Owned>::new().each(out, mapper))
}

/// Runs a reducer or a combiner on each key and its values, in the order given.
/// Panics if it returns an error.
pub fn reduce<A: Emit, B: Emit, K: Fields, V: Fields, R: Outcome>(
    groups: impl IntoIterator<Item = (A, impl IntoIterator<Item = B>)>,
    reducer: impl FnMut(<A::Owned as Fields>::View<'_>, Values<'_, B::Owned>, &mut Out<K, V>) -> R,
) -> Run<K, V> {
    // Each value is a piece of its own, as if every key were too large for memory.
    let pieces = |values: _| IntoIterator::into_iter(values).map(|value: B| batch([((), value)]));
    let groups =
        groups.into_iter().map(|(key, values)| (batch([(key, ())]), pieces(values).collect()));
    run(Given::groups(groups), |out| Groups::<A::Owned, B::Owned>::new().each(out, reducer))
}

/// A named output to pass to the function under test. [`Run::output`] gives its rows.
pub fn output<K: Fields, V: Fields>(name: &str) -> Output<K, V> {
    Output::new(name)
}

/// Likewise, subfolders of `parent`.
pub fn folders<K: Fields, V: Fields>(parent: &str) -> Folders<K, V> {
    Folders(Output::new(parent))
}

fn run<K: Fields, V: Fields, R: Outcome>(
    given: Given,
    body: impl FnOnce(&mut Out<K, V>) -> R,
) -> Run<K, V> {
    let mut seen = host::play(given, || {
        crate::task::run(|| Out::with(None, body)).unwrap_or_else(|error| crate::host::fail(error));
    });
    Run { rows: rows_of::<K, V>(&seen, None), rejects: std::mem::take(&mut seen.rejects), seen }
}

fn batch<A: Emit, B: Emit>(rows: impl IntoIterator<Item = (A, B)>) -> Batch {
    host::copy(Buffer::of_rows(rows).as_batch(A::Owned::WIDTH + B::Owned::WIDTH))
}

fn rows_of<K: Fields, V: Fields>(seen: &Seen, output: Option<&str>) -> Vec<OwnedRow<K, V>> {
    let batches = seen.emitted.iter().filter(|(name, _)| name.as_deref() == output);
    let rows = batches.flat_map(|(_, batch)| {
        (0..batch.rows()).map(|row| read_owned_row::<K, V>(batch.row(row, batch.width as usize)))
    });
    rows.collect::<Result<_>>().expect("the rows have the types that were asked for")
}
