//! Searching many lines at once, to map only those with a find.

use super::rows::next_batch;
use super::{Out, Outcome, Rows};
use crate::host::Batch;
use crate::{BString, Text};
use std::ops::Range;

impl Rows<BString, ()> {
    /// Like [`each`](Self::each), but skips lines where `find` finds nothing.
    ///
    /// `find` gets a run of whole lines, with LF, CRLF or CR between them, and returns the first
    /// find. Every line that the find touches goes to `mapper`, and so may others: `find` is a
    /// shortcut, and `mapper` has the last word.
    pub fn each_found<K, V, R: Outcome>(
        self,
        out: &mut Out<K, V>,
        mut find: impl FnMut(&[u8]) -> Option<Range<usize>>,
        mut mapper: impl FnMut(Text<'_>, &mut Out<K, V>) -> R,
    ) {
        while let Some(batch) = next_batch(&mut out.sink) {
            if !is_run_of_lines(&batch) {
                Self::map(&batch, 0..batch.rows(), out, &mut mapper);
                continue;
            }
            let mut next = 0;
            while let Some(found) = next_found(&batch, next, &mut find) {
                next = found.end;
                Self::map(&batch, found, out, &mut mapper);
            }
        }
    }
}

/// Whether the rows lie in order with line ends around them, which the contract does not promise.
fn is_run_of_lines(batch: &Batch) -> bool {
    let ends_line = |at: u32| matches!(batch.bytes[at as usize], b'\n' | b'\r');
    let mut neighbours = batch.spans().array_windows();
    batch.rows() > 1
        && neighbours
            .all(|&[[_, end], [start, _]]| end < start && ends_line(end) && ends_line(start - 1))
}

/// The lines touched by the first find in line `first` or after it. There is at least one.
fn next_found(
    batch: &Batch,
    first: usize,
    find: impl FnOnce(&[u8]) -> Option<Range<usize>>,
) -> Option<Range<usize>> {
    let lines = &batch.spans()[first..];
    let run = lines.first()?[0] as usize..lines.last()?[1] as usize;
    let found = find(&batch.bytes[run.clone()])?;
    let line_at = |offset: usize| {
        first + lines[1..].partition_point(|&[start, _]| start as usize <= run.start + offset)
    };
    Some(line_at(found.start)..line_at(found.end) + 1)
}
