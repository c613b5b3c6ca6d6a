use std::ops::Range;

use mr_plan::{FileRef, Place, Reject};

use super::cells::Refusal;
use crate::{BATCH_TARGET, Batch};

/// What a reader fills: a batch, where its rows came from, and the rows it left out.
#[derive(Debug)]
pub struct Rows {
    pub batch: Batch,
    /// About how many bytes of input a reader should take at a time.
    pub target: usize,
    /// Rows skipped because a number was marked as missing.
    pub missing: u64,
    place: fn(u64) -> Place,
    /// The position of `batch.bytes[0]`, where the batch is a verbatim piece of the file.
    base: u64,
    /// Otherwise, the position of each row.
    positions: Vec<u64>,
    refused: Vec<(u64, Reject)>,
    refused_bytes: usize,
    /// Spans that are still in the order of their columns.
    by_column: Vec<[u32; 2]>,
}

impl Rows {
    pub fn new(width: usize) -> Self {
        Self {
            batch: Batch::new(width),
            target: BATCH_TARGET,
            missing: 0,
            place: |_| Place::File,
            base: 0,
            positions: Vec::new(),
            refused: Vec::new(),
            refused_bytes: 0,
            by_column: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.batch.clear();
        self.positions.clear();
        self.refused.clear();
        (self.refused_bytes, self.missing) = (0, 0);
    }

    pub fn place(&self, row: usize) -> Place {
        let first_field = || self.base + u64::from(self.batch.spans[2 * row * self.batch.width]);
        (self.place)(self.positions.get(row).copied().unwrap_or_else(first_field))
    }

    /// The bad rows that the format left out.
    pub fn take_rejects(&mut self, file: &FileRef) -> impl Iterator<Item = Reject> {
        let place = self.place;
        (self.refused.drain(..))
            .map(move |(at, reject)| Reject { origin: Some(file.at(place(at))), ..reject })
    }

    /// Says what positions mean, and that of the batch's first byte.
    pub(crate) fn start_at(&mut self, place: fn(u64) -> Place, base: u64) {
        (self.place, self.base) = (place, base);
    }

    /// For a reader whose rows may take far more memory than their input.
    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.batch.size() + self.refused_bytes >= self.target
    }

    /// Adds the fields that `push` adds as the row at `position`, or none of them.
    #[inline(always)]
    pub(crate) fn push_row(
        &mut self,
        position: u64,
        push: impl FnOnce(&mut Batch) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        self.all_or_nothing(push).map(|()| self.positions.push(position))
    }

    /// The same for many rows, where `push` adds one whole column after another.
    pub(crate) fn push_columns(
        &mut self,
        positions: Range<u64>,
        push: impl FnOnce(&mut Batch) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let (earlier, width) = (self.batch.spans.len(), self.batch.width);
        self.all_or_nothing(push)?;
        let spans = self.batch.spans[earlier..].as_chunks_mut().0;
        self.by_column.clear();
        self.by_column.extend_from_slice(spans);
        for (index, column) in self.by_column.chunks_exact(spans.len() / width).enumerate() {
            spans.chunks_exact_mut(width).zip(column).for_each(|(row, &span)| row[index] = span);
        }
        self.positions.extend(positions);
        Ok(())
    }

    #[inline(always)]
    fn all_or_nothing(
        &mut self,
        push: impl FnOnce(&mut Batch) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let (bytes, spans) = (self.batch.bytes.len(), self.batch.spans.len());
        push(&mut self.batch).inspect_err(|_| {
            self.batch.bytes.truncate(bytes);
            self.batch.spans.truncate(spans);
        })
    }

    #[cold]
    pub(crate) fn refuse(&mut self, position: u64, refusal: Refusal, row: Vec<u8>) {
        match refusal {
            Refusal::Missing => self.missing += 1,
            Refusal::Bad(failure) => {
                let (reason, hint) = (failure.message.clone(), failure.hint.clone());
                let reject = Reject { origin: None, reason, hint, row };
                self.refused_bytes += reject.bytes();
                self.refused.push((position, reject));
            }
        }
    }
}
