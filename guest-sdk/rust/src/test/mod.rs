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
//! let run = mr::test::lines("to be\nor").map(lengths);
//! assert_eq!(run.rows, [("to".into(), 2), ("be".into(), 2), ("or".into(), 2)]);
//! assert_eq!(run.counter("lines"), 2);
//! ```

pub(crate) mod host;

use crate::buffer::Buffer;
use crate::fields::read_owned_row;
use crate::host::Batch;
use crate::{BString, Row, Rows, Values};
use crate::{Emit, Fields, Folders, Groups, Out, Outcome, Output, OwnedRow, Result};
use bstr::ByteSlice;
use host::{Given, Seen};

/// The lines of `text`, to give to a mapper.
pub fn lines(text: impl AsRef<[u8]>) -> MapInput<BString, ()> {
    let bytes = text.as_ref();
    let span = |line: &[u8]| {
        let start = line.as_ptr().addr() - bytes.as_ptr().addr();
        [start as u32, (start + line.len()) as u32]
    };
    let spans = bytes.lines().flat_map(span).collect();
    MapInput(Given::rows(Batch { bytes: bytes.into(), spans, width: 1 }), Rows::new())
}

/// Keys and values, to give to a mapper.
pub fn rows<A: Emit, B: Emit>(
    rows: impl IntoIterator<Item = (A, B)>,
) -> MapInput<A::Owned, B::Owned> {
    MapInput(Given::rows(batch(rows)), Rows::new())
}

/// Keys with their values, to give in this order to a reducer or a combiner.
pub fn groups<A: Emit, B: Emit>(
    groups: impl IntoIterator<Item = (A, impl IntoIterator<Item = B>)>,
) -> ReduceInput<A::Owned, B::Owned> {
    // Each value is a piece of its own, as if every key were too large for memory.
    let groups = groups.into_iter().map(|(key, values)| {
        (batch([(key, ())]), values.into_iter().map(|value| batch([((), value)])).collect())
    });
    ReduceInput(Given::groups(groups), Groups::new())
}

/// The input of one map task.
pub struct MapInput<K, V>(Given, Rows<K, V>);

impl<K: Fields, V: Fields> MapInput<K, V> {
    /// Runs what [`Data::map`](crate::Data::map) takes.
    pub fn map<K2: Fields, V2: Fields, R: Outcome>(
        self,
        mapper: impl FnMut(Row<'_, K, V>, &mut Out<K2, V2>) -> R,
    ) -> Run<K2, V2> {
        self.map_task(|rows, out| rows.each(out, mapper))
    }

    /// Runs what [`Data::for_each`](crate::Data::for_each) takes.
    pub fn for_each<R: Outcome>(
        self,
        mut visit: impl FnMut(Row<'_, K, V>) -> R,
    ) -> Run<BString, ()> {
        self.map(|row, _| visit(row))
    }

    /// Runs what [`Data::map_task`](crate::Data::map_task) takes. Panics if it returns an error.
    pub fn map_task<K2: Fields, V2: Fields, R: Outcome>(
        self,
        task: impl FnOnce(Rows<K, V>, &mut Out<K2, V2>) -> R,
    ) -> Run<K2, V2> {
        run(self.0, |out| task(self.1, out))
    }
}

/// The input of one reduce task.
pub struct ReduceInput<K, V>(Given, Groups<K, V>);

impl<K: Fields, V: Fields> ReduceInput<K, V> {
    /// Runs what [`Data::reduce`](crate::Data::reduce) takes. Panics if it returns an error.
    pub fn reduce<K2: Fields, V2: Fields, R: Outcome>(
        self,
        reducer: impl FnMut(K::View<'_>, Values<'_, V>, &mut Out<K2, V2>) -> R,
    ) -> Run<K2, V2> {
        self.reduce_task(|groups, out| groups.each(out, reducer))
    }

    /// Likewise for [`Data::reduce_task`](crate::Data::reduce_task).
    pub fn reduce_task<K2: Fields, V2: Fields>(
        self,
        task: impl FnOnce(Groups<K, V>, &mut Out<K2, V2>) -> Result<()>,
    ) -> Run<K2, V2> {
        run(self.0, |out| task(self.1, out))
    }
}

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
