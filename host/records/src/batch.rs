use mr_plan::{Failure, Kind, Result, limits, show_size};

use crate::Padded;

/// The size that batches aim for: enough to make a call into the sandbox cheap, and little
/// enough that host and guest both work in the processor's cache.
pub const BATCH_TARGET: usize = 64 << 10;

/// Rows as they cross the sandbox: each field is a start and an end in `bytes`.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    pub bytes: Vec<u8>,
    pub spans: Vec<u32>,
    pub width: usize,
}

/// A borrowed batch whose spans are in range.
#[derive(Debug, Clone, Copy)]
pub struct BatchView<'a> {
    bytes: &'a [u8],
    spans: &'a [[u32; 2]],
    width: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    bytes: &'a [u8],
    spans: &'a [[u32; 2]],
}

/// The bits of an `int` or `float` field.
#[inline]
pub fn number(field: &[u8]) -> u64 {
    u64::from_le_bytes(field.try_into().expect("number fields are checked to be 8 bytes"))
}

impl Batch {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.spans.clear();
    }

    /// The memory that its contents take.
    #[inline]
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(self.spans.as_slice())
    }

    #[inline(always)]
    pub fn push_field(&mut self, field: &[u8]) {
        self.write_field(|bytes| bytes.extend_from_slice(field));
    }

    #[inline(always)]
    pub fn push_padded(&mut self, field: Padded) {
        self.write_field(|bytes| field.append_to(bytes));
    }

    /// Adds an `int` or `float` field, given its bits.
    #[inline(always)]
    pub fn push_number(&mut self, bits: u64) {
        self.push_field(&bits.to_le_bytes());
    }

    /// The same for many at once.
    #[inline]
    pub(crate) fn push_numbers(&mut self, bits: impl ExactSizeIterator<Item = u64>) {
        let first = self.bytes.len() as u32;
        let starts = (0..bits.len() as u32).map(|index| first + 8 * index);
        self.spans.extend(starts.flat_map(|start| [start, start + 8]));
        self.bytes.extend(bits.flat_map(u64::to_le_bytes));
    }

    /// Adds whatever `write` appends as one field.
    #[inline(always)]
    pub fn write_field<T>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let start = self.bytes.len();
        let result = write(&mut self.bytes);
        self.push_span(start, self.bytes.len());
        result
    }

    /// Adds a field whose bytes are already there.
    #[inline(always)]
    pub fn push_span(&mut self, start: usize, end: usize) {
        self.spans.extend_from_slice(&[start as u32, end as u32]);
    }

    pub fn push_row(&mut self, row: Row) {
        row.fields().for_each(|field| self.push_field(field));
    }

    #[inline]
    pub fn view(&self) -> BatchView<'_> {
        BatchView { bytes: &self.bytes, spans: self.spans.as_chunks().0, width: self.width }
    }
}

impl<'a> BatchView<'a> {
    /// Checks that a guest's batch holds rows of these kinds, and adds up the length of its fields.
    pub fn checked(
        bytes: &'a [u8],
        spans: &'a [u32],
        width: usize,
        kinds: &[Kind],
    ) -> Result<(Self, u64)> {
        let refuse = |problem: String| {
            Err(Failure::job(format!("the job emitted a malformed batch: {problem}"))
                .hint("this is a fault in the job's SDK or bindings; see `batch` in wit/job.wit"))
        };
        if width != kinds.len() {
            return refuse(format!("rows of {width} fields, where {} are due", Kind::list(kinds)));
        }
        if !spans.len().is_multiple_of(2 * width) {
            return refuse(format!("{} span ends do not make rows of {width} fields", spans.len()));
        }
        let view = Self { bytes, spans: spans.as_chunks().0, width };

        // No early exit, so that the loop is vectorised.
        let limit = u32::try_from(bytes.len()).unwrap_or(u32::MAX);
        let is_outside = |&[start, end]: &[u32; 2]| (start > end) | (end > limit);
        let (mut outside, mut total) = (0u32, 0u64);
        for span in view.spans {
            outside |= u32::from(is_outside(span));
            total += u64::from(span[1].wrapping_sub(span[0]));
        }
        if outside != 0 {
            let [start, end] = view.spans.iter().find(|span| is_outside(span)).expect("one is");
            return refuse(format!("span {start}..{end} is out of range of its {limit} bytes"));
        }
        for (column, kind) in kinds.iter().enumerate().filter(|(_, kind)| kind.is_number()) {
            if view.rows().any(|row| row.spans[column][1] - row.spans[column][0] != 8) {
                return refuse(format!("field {column} is {kind}, but not 8 bytes long"));
            }
        }
        if total > limits::BATCH_BYTES as u64 {
            let limit = show_size(limits::BATCH_BYTES as u64);
            return refuse(format!("its fields add up to more than {limit}"));
        }
        Ok((view, total))
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len().checked_div(self.width).unwrap_or(0)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// The length of all its fields.
    pub fn field_bytes(&self) -> u64 {
        self.spans.iter().map(|[start, end]| u64::from(end - start)).sum()
    }

    #[inline]
    pub fn row(&self, index: usize) -> Row<'a> {
        Row { bytes: self.bytes, spans: &self.spans[index * self.width..][..self.width] }
    }

    #[inline]
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'a>> + Clone + use<'a> {
        let bytes = self.bytes;
        self.spans.chunks_exact(self.width.max(1)).map(move |spans| Row { bytes, spans })
    }

    /// One field of each row.
    #[inline(always)]
    pub fn column(&self, index: usize) -> impl Iterator<Item = Padded<'a>> + use<'a> {
        self.rows().map(move |row| row.padded(index))
    }

    /// Its rows, up to `rows` at a time.
    #[inline]
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Self> + use<'a> {
        let whole = *self;
        self.spans.chunks(rows * self.width.max(1)).map(move |spans| Self { spans, ..whole })
    }
}

impl<'a> Row<'a> {
    #[inline]
    pub fn field(&self, index: usize) -> &'a [u8] {
        let [start, end] = self.spans[index];
        &self.bytes[start as usize..end as usize]
    }

    #[inline(always)]
    pub fn padded(&self, index: usize) -> Padded<'a> {
        let [start, end] = self.spans[index];
        Padded::leading(&self.bytes[start as usize..], (end - start) as usize)
    }

    #[inline]
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &'a [u8]> + Clone + use<'a> {
        let bytes = self.bytes;
        self.spans.iter().map(move |&[start, end]| &bytes[start as usize..end as usize])
    }

    /// Its first `fields` fields, and the others.
    #[inline]
    pub fn split_at(&self, fields: usize) -> (Self, Self) {
        let (left, right) = self.spans.split_at(fields);
        (Self { spans: left, ..*self }, Self { spans: right, ..*self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_malformed_batches() {
        let check = |spans: &[u32], width, kind| {
            BatchView::checked(b"0123456789", spans, width, &[kind]).map(|(_, total)| total)
        };
        assert_eq!(check(&[0, 10, 3, 3, 2, 5], 1, Kind::Text).unwrap(), 13);
        assert_eq!(check(&[2, 10], 1, Kind::Int).unwrap(), 8);
        for (spans, width, kind, problem) in [
            (&[0, 11][..], 1, Kind::Text, "span 0..11 is out of range"),
            (&[5, 4], 1, Kind::Text, "span 5..4 is out of range"),
            (&[0, 1, 2], 1, Kind::Text, "do not make rows"),
            (&[0, 1, 2, 3], 2, Kind::Text, "rows of 2 fields"),
            (&[], 0, Kind::Text, "rows of 0 fields"),
            (&[0, 7], 1, Kind::Float, "not 8 bytes"),
        ] {
            assert!(check(spans, width, kind).unwrap_err().message.contains(problem), "{problem}");
        }
    }

    #[test]
    fn overlapping_spans_count_in_full() {
        let bytes = vec![0; 1 << 20];
        let spans = [0, 1 << 20].repeat(1025);
        let failure = BatchView::checked(&bytes, &spans, 1, &[Kind::Bytes]).unwrap_err();
        assert!(failure.message.contains("add up to more than"));
    }
}
