//! Reading the rows of a batch.

use crate::Text;
use crate::host::Batch;

/// Where a field starts and ends among a batch's bytes.
pub type Span = [u32; 2];

/// The fields of one row that are still to be read.
pub struct Cursor<'a> {
    bytes: &'a [u8],
    spans: &'a [Span],
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], spans: &'a [Span]) -> Self {
        Self { bytes, spans }
    }

    #[inline]
    pub(crate) fn field(&mut self) -> Text<'a> {
        let &[start, end] = self.spans.split_off_first().expect("a row has all its fields");
        Text::leading(&self.bytes[start as usize..], (end - start) as usize)
    }

    #[inline]
    pub(crate) fn number(&mut self) -> [u8; 8] {
        self.field().as_bytes().try_into().expect("a number has eight bytes")
    }
}

impl Batch {
    #[inline]
    pub(crate) fn spans(&self) -> &[Span] {
        self.spans.as_chunks().0
    }

    /// Callers know the width from their types, which makes it a constant in their loops.
    #[inline]
    pub(crate) fn row(&self, row: usize, width: usize) -> Cursor<'_> {
        Cursor::new(&self.bytes, &self.spans()[row * width..][..width])
    }

    pub(crate) fn rows(&self) -> usize {
        self.spans().len().checked_div(self.width as usize).unwrap_or(0)
    }
}
