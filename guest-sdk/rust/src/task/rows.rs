//! A mapper's loop.

use super::{Out, Outcome, PROGRESS_INTERVAL, Sink};
use crate::fields::read_row;
use crate::host::{Batch, task};
use crate::{Error, Fields, Row};
use std::cell::Cell;
use std::marker::PhantomData;
use std::rc::Rc;

/// All the rows of one map task.
#[must_use = "call `each` to read the rows"]
pub struct Rows<K, V>(PhantomData<fn() -> (K, V)>);

impl<K: Fields, V: Fields> Rows<K, V> {
    /// Calls `mapper` for each row. If it returns an error, that row is a bad row.
    pub fn each<K2, V2, R: Outcome>(
        self,
        out: &mut Out<K2, V2>,
        mut mapper: impl FnMut(Row<'_, K, V>, &mut Out<K2, V2>) -> R,
    ) {
        while let Some(batch) = next_batch(&mut out.sink) {
            Self::map(&batch, 0..batch.rows(), out, &mut mapper);
        }
    }

    pub(crate) fn new() -> Self {
        Self(PhantomData)
    }

    /// The mapper is inlined here, and the feature lets vector code be inlined into it in turn.
    #[cfg_attr(target_arch = "wasm32", target_feature(enable = "simd128"))]
    pub(super) fn map<K2, V2, R: Outcome>(
        batch: &Batch,
        rows: std::ops::Range<usize>,
        out: &mut Out<K2, V2>,
        mapper: &mut impl FnMut(Row<'_, K, V>, &mut Out<K2, V2>) -> R,
    ) {
        for index in rows {
            CURRENT_ROW.set(index as u32);
            let mapped = match read_row::<K, V>(batch.row(index, K::WIDTH + V::WIDTH)) {
                Ok(row) => mapper(row, out).into_result(),
                Err(error) => Err(error),
            };
            if let Err(error) = mapped {
                reject(error);
            }
            if (index + 1).is_multiple_of(PROGRESS_INTERVAL) {
                task::progress();
            }
        }
    }
}

/// Where a row of input comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The name of its file.
    pub file: String,
    /// Its first byte in the file, or its number in a format that has no offsets.
    pub offset: i64,
}

/// Where the row that a mapper is working on comes from.
pub fn origin() -> Origin {
    let (file, offset) = task::origin(CURRENT_ROW.get());
    Origin { file, offset: offset as i64 }
}

/// A mapper that emits its rows as they are, without decoding them.
pub fn pass_through(mut sink: Sink) {
    while let Some(batch) = next_batch(&mut sink) {
        for &[start, end] in batch.spans() {
            sink.buffer.push(&batch.bytes[start as usize..end as usize]);
        }
    }
}

/// Flushes first, so that the host can tell which input any fault in the output comes from.
pub(super) fn next_batch(sink: &mut Sink) -> Option<Rc<Batch>> {
    sink.flush();
    Some(sink.share(task::next_batch()?))
}

#[cold]
fn reject(error: Error) {
    task::reject(CURRENT_ROW.get(), &format!("{error:#}"));
}

thread_local! {
    static CURRENT_ROW: Cell<u32> = const { Cell::new(0) };
}
