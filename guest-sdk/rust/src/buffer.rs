//! Building a batch.
//!
//! Copying a short slice is a library call in WebAssembly, and would be most of a mapper's time.
//! So the task's input is copied whole, once, and a field that lies in it costs only a span.
//! Other short fields are copied by moves of a fixed size.

use crate::Emit;
use crate::batch::{Cursor, Span};
use crate::host::{Batch, BatchParam};
use std::rc::Rc;

/// A larger input is not shared, as it is copied again after each flush.
const MAX_SHARED_INPUT: usize = 1 << 20;

/// Rows on their way to the host.
#[derive(Default)]
pub struct Buffer {
    /// In use up to `used`. The rest is initialised room.
    bytes: Vec<u8>,
    used: usize,
    spans: Vec<Span>,
    /// Held so that no other data can come to lie at its addresses.
    input: Option<Rc<Batch>>,
    copy: InputCopy,
}

/// Where the input is, and where its copy is in `bytes`. Empty until a field needs it.
#[derive(Default)]
struct InputCopy {
    address: usize,
    len: usize,
    start: usize,
}

impl Buffer {
    pub(crate) fn of_rows<A: Emit, B: Emit>(rows: impl IntoIterator<Item = (A, B)>) -> Self {
        let mut buffer = Self::default();
        rows.into_iter().for_each(|row| row.write(&mut buffer));
        buffer
    }

    /// Lets the fields that follow refer to `input`.
    pub(crate) fn share(&mut self, input: &Rc<Batch>) {
        self.input = (input.bytes.len() <= MAX_SHARED_INPUT).then(|| input.clone());
        self.copy = InputCopy::default();
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, field: &[u8]) {
        // A slice that starts in the input also ends in it.
        let offset = field.as_ptr().addr().wrapping_sub(self.copy.address);
        let start =
            if offset < self.copy.len { self.copy.start + offset } else { self.store(field) };
        self.push_span(start, field.len());
    }

    #[inline(always)]
    pub(crate) fn push_number(&mut self, number: [u8; 8]) {
        self.push_span(self.used, number.len());
        self.extend(number.len()).copy_from_slice(&number);
    }

    /// Puts one more field, a number, before each row.
    pub(crate) fn lead_rows(&mut self, width: usize, mut number: impl FnMut(Cursor) -> i64) {
        for row in std::mem::take(&mut self.spans).chunks_exact(width) {
            let number = number(Cursor::new(&self.bytes, row));
            self.push_number(number.to_le_bytes());
            self.spans.extend_from_slice(row);
        }
    }

    /// The bytes taken by spans and by fields, the shared input aside.
    #[inline(always)]
    pub(crate) fn size(&self) -> usize {
        self.used - self.copy.len + self.spans.len() * size_of::<Span>()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub(crate) fn as_batch(&self, width: usize) -> BatchParam<'_> {
        let (bytes, spans) = (&self.bytes[..self.used], self.spans.as_flattened());
        BatchParam { bytes, spans, width: width as u32 }
    }

    pub(crate) fn clear(&mut self) {
        self.used = 0;
        self.spans.clear();
        self.copy = InputCopy::default();
    }

    #[inline(always)]
    fn push_span(&mut self, start: usize, len: usize) {
        self.spans.push([start as u32, (start + len) as u32]);
    }

    /// Copies `field`, with all of the input if it lies there, and returns where it starts.
    #[inline(never)]
    fn store(&mut self, field: &[u8]) -> usize {
        let start = self.used;
        let holds_field = |input: &&Rc<Batch>| input.bytes.as_ptr_range().contains(&field.as_ptr());
        let Some(input) = self.input.as_ref().filter(holds_field).cloned() else {
            copy(field, self.extend(field.len()));
            return start;
        };
        let (address, len) = (input.bytes.as_ptr().addr(), input.bytes.len());
        self.extend(len).copy_from_slice(&input.bytes);
        self.copy = InputCopy { address, len, start };
        start + (field.as_ptr().addr() - address)
    }

    #[inline(always)]
    fn extend(&mut self, len: usize) -> &mut [u8] {
        let start = self.used;
        self.used += len;
        if self.used > self.bytes.len() {
            self.grow();
        }
        &mut self.bytes[start..][..len]
    }

    #[cold]
    fn grow(&mut self) {
        self.bytes.resize(self.used.max(2 * self.bytes.len()), 0);
    }
}

#[inline(always)]
fn copy(from: &[u8], to: &mut [u8]) {
    match from.len() {
        0 => {}
        1 => to[0] = from[0],
        2..4 => copy_ends::<2>(from, to),
        4..8 => copy_ends::<4>(from, to),
        8..16 => copy_ends::<8>(from, to),
        16..32 => copy_ends::<16>(from, to),
        32..64 => copy_ends::<32>(from, to),
        _ => to.copy_from_slice(from),
    }
}

/// Copies from `N` to `2 * N` bytes as two moves that may overlap.
#[inline(always)]
fn copy_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
    let last = from.len() - N;
    to[..N].copy_from_slice(&from[..N]);
    to[last..][..N].copy_from_slice(&from[last..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_read_back_whether_shared_or_copied() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = || (0..300).map(|_| random.u8(..)).collect::<Vec<_>>();
        let inputs =
            [noise(), noise()].map(|bytes| Rc::new(Batch { bytes, spans: vec![], width: 1 }));
        let mut buffer = Buffer::default();
        for _ in 0..200 {
            let mut fields = Vec::new();
            for _ in 0..random.usize(..50) {
                if random.u8(..10) == 0 {
                    buffer.share(&inputs[random.usize(..2)]);
                }
                let rest = &inputs[random.usize(..2)].bytes[random.usize(..=300)..];
                let field = &rest[..random.usize(..=rest.len().min(80))];
                buffer.push(field);
                fields.push(field);
            }
            let mut cursor = Cursor::new(&buffer.bytes[..buffer.used], &buffer.spans);
            fields.iter().for_each(|field| assert_eq!(cursor.field().as_bytes(), *field));
            buffer.clear();
        }
    }
}
