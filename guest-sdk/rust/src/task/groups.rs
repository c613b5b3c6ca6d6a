//! A reducer's or combiner's loop.

use super::{Out, Outcome, PROGRESS_INTERVAL};
use crate::host::{self, Batch, task};
use crate::{Fields, Result};
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

/// All the keys of one reduce task, in order.
#[must_use = "call `each` to read the keys"]
pub struct Groups<K, V>(PhantomData<fn() -> (K, V)>);

impl<K: Fields, V: Fields> Groups<K, V> {
    /// Calls `reducer` for each key, and stops at its first error.
    pub fn each<K2, V2, R: Outcome>(
        self,
        out: &mut Out<K2, V2>,
        mut reducer: impl FnMut(K::View<'_>, Values<'_, V>, &mut Out<K2, V2>) -> R,
    ) -> Result<()> {
        while let Some(groups) = task::next_groups() {
            let first = out.sink.share(groups.values);
            let mut rows = 0..0;
            for (index, &size) in groups.sizes.iter().enumerate() {
                rows = rows.end..rows.end + size as usize;
                let unfinished = groups.unfinished && index + 1 == groups.sizes.len();
                let key = K::read(&mut groups.keys.row(index, K::WIDTH))?;
                reducer(key, Values::new(&first, rows.clone(), unfinished), out).into_result()?;
                if (index + 1).is_multiple_of(PROGRESS_INTERVAL) {
                    task::progress();
                }
            }
            // The contract asks this of combiners.
            out.sink.flush();
        }
        Ok(())
    }

    pub(crate) fn new() -> Self {
        Self(PhantomData)
    }
}

/// The values of one key. They are streamed, so there may be more than fit in memory.
///
/// As an `Iterator` it gives owned values; [`next_view`](Self::next_view) lends them instead.
/// A clone is a cheap, independent cursor, with which the values can be read again.
pub struct Values<'a, V> {
    /// The values that came with the key.
    first: &'a Batch,
    /// The further piece that is being read, once `first` is used up.
    piece: Option<Rc<Batch>>,
    rows: Range<usize>,
    next_piece: Option<u32>,
    values: PhantomData<fn() -> V>,
}

impl<'a, V: Fields> Values<'a, V> {
    /// The next value, borrowed until the next call. Text and bytes are not copied.
    #[inline]
    pub fn next_view(&mut self) -> Option<V::View<'_>> {
        let row = match self.rows.next() {
            Some(row) => row,
            None if self.next_piece.is_none() => return None,
            None => self.first_row_of_next_piece()?,
        };
        let batch = self.piece.as_deref().unwrap_or(self.first);
        Some(V::read(&mut batch.row(row, V::WIDTH)).unwrap_or_else(|error| host::fail(error)))
    }

    #[inline]
    fn new(first: &'a Batch, rows: Range<usize>, unfinished: bool) -> Self {
        Self { first, piece: None, rows, next_piece: unfinished.then_some(0), values: PhantomData }
    }

    #[cold]
    fn first_row_of_next_piece(&mut self) -> Option<usize> {
        while self.rows.is_empty() {
            let number = self.next_piece.take()?;
            let piece = task::more_values(number)?;
            self.rows = 0..piece.sizes[0] as usize;
            self.piece = Some(Rc::new(piece.values));
            self.next_piece = Some(number + 1);
        }
        self.rows.next()
    }
}

impl<V: Fields> Iterator for Values<'_, V> {
    type Item = V;

    #[inline]
    fn next(&mut self) -> Option<V> {
        self.next_view().map(V::own)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.rows.len(), self.next_piece.is_none().then_some(self.rows.len()))
    }
}

impl<V> Clone for Values<'_, V> {
    #[inline]
    fn clone(&self) -> Self {
        Self { piece: self.piece.clone(), rows: self.rows.clone(), ..*self }
    }
}
