//! Records that end at LF, CRLF or CR, or else at a delimiter of the user's.

use std::ops::Range;

use memchr::{memchr2, memmem::Finder};
use mr_plan::{Place, ReadOptions, Result, limits};

use super::{Reader, Rows, chunks::Chunks};
use crate::{Batch, Blob, scan};

pub struct Lines {
    chunks: Chunks,
    delimiter: Option<Finder<'static>>,
    breaks: Vec<u32>,
}

/// For those who parse each line, and so keep the text out of their batch.
pub struct LineBuffer {
    lines: Lines,
    chunk: Batch,
    /// The offset of the chunk's first byte.
    pub base: u64,
}

/// The first record boundary at or after `target`.
pub fn cut(blob: &Blob, target: u64, options: &ReadOptions) -> Result<u64> {
    let reach = options.delimiter.as_ref().map_or(1, Vec::len);
    let start = target.saturating_sub(2 * reach as u64 - 1);
    let mut window = 4096;
    loop {
        let bytes = blob.read_vec(start, window)?;
        let earliest = ((target - start) as usize).saturating_sub(reach);
        let end = match &options.delimiter {
            Some(delimiter) => certain_delimiter_end(&bytes, earliest, delimiter),
            None => memchr2(b'\n', b'\r', &bytes[earliest..]).and_then(|found| {
                let at = earliest + found;
                Some(at + if [bytes[at], *bytes.get(at + 1)?] == *b"\r\n" { 2 } else { 1 })
            }),
        };
        match end {
            Some(end) => return Ok(start + end as u64),
            // The reader reports a record that is too long.
            None if bytes.len() < window || window > limits::RECORD_BYTES => {
                return Ok(blob.file.len);
            }
            None => window *= 4,
        }
    }
}

/// A reader that comes from the start may have used a part of some match for an earlier one, as
/// with `aa` in `aaa`. A match that no earlier one overlaps is a delimiter for certain.
fn certain_delimiter_end(bytes: &[u8], earliest: usize, delimiter: &[u8]) -> Option<usize> {
    let finder = Finder::new(delimiter);
    let mut at = finder.find(bytes)?;
    let mut overlapped = false;
    while overlapped || at < earliest {
        let next = at + 1 + finder.find(&bytes[at + 1..])?;
        (at, overlapped) = (next, next < at + delimiter.len());
    }
    Some(at + delimiter.len())
}

impl Lines {
    pub fn open(blob: &Blob, range: Range<u64>, options: &ReadOptions) -> Result<Self> {
        let delimiter = options.delimiter.as_ref().map(|bytes| Finder::new(bytes).into_owned());
        Ok(Self { chunks: Chunks::open(blob, range, options)?, delimiter, breaks: Vec::new() })
    }

    /// Fills an empty batch with about `target` bytes of the text, and one span for each record.
    /// Returns the offset of its first byte, or `None` at the end.
    fn next_chunk(&mut self, batch: &mut Batch, target: usize) -> Result<Option<u64>> {
        let Batch { bytes, spans, .. } = batch;
        self.chunks.next(bytes, target, |text, at_end| {
            let whole = match &self.delimiter {
                Some(delimiter) => find_delimited(text, delimiter, spans),
                // A last CR may be half of a CRLF.
                None => {
                    let text = text.strip_suffix(b"\r").filter(|_| !at_end).unwrap_or(text);
                    find_lines(text, &mut self.breaks, spans)
                }
            };
            if at_end && whole < text.len() {
                spans.extend([whole as u32, text.len() as u32]);
            }
            if at_end { text.len() } else { whole }
        })
    }
}

impl Reader for Lines {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        let Some(base) = self.next_chunk(&mut rows.batch, rows.target)? else { return Ok(false) };
        rows.start_at(Place::Text, base);
        if self.delimiter.is_some() {
            hide_delimiters(&mut rows.batch);
        }
        Ok(true)
    }
}

impl LineBuffer {
    pub fn open(blob: &Blob, range: Range<u64>, options: &ReadOptions) -> Result<Self> {
        Ok(Self { lines: Lines::open(blob, range, options)?, chunk: Batch::new(1), base: 0 })
    }

    /// Replaces its lines by the next `target` bytes or so. False at the end.
    pub fn advance(&mut self, target: usize) -> Result<bool> {
        self.chunk.clear();
        let base = self.lines.next_chunk(&mut self.chunk, target)?;
        Ok(base.map(|base| self.base = base).is_some())
    }

    /// Each line, after its offset.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.chunk.spans.as_chunks().0.iter().map(|&[start, end]| {
            (self.base + u64::from(start), &self.chunk.bytes[start as usize..end as usize])
        })
    }
}

/// Adds the span of each whole line, and returns where the last one's terminator ends.
fn find_lines(text: &[u8], breaks: &mut Vec<u32>, spans: &mut Vec<u32>) -> usize {
    scan::find_all(*b"\n\r", text, breaks);
    spans.resize(2 * breaks.len(), 0);
    let (lines, mut count, mut start) = (spans.as_chunks_mut().0, 0, 0);
    for &end in breaks.iter() {
        if end >= start {
            lines[count] = [start, end];
            count += 1;
            start = end + if text[end as usize..].starts_with(b"\r\n") { 2 } else { 1 };
        }
    }
    spans.truncate(2 * count);
    start as usize
}

/// A job may search rows that line ends part as one text, but these can have line ends inside.
fn hide_delimiters(Batch { bytes, spans, .. }: &mut Batch) {
    for &[_, end] in spans.as_chunks().0 {
        if let Some(byte) = bytes.get_mut(end as usize) {
            *byte = 0;
        }
    }
}

fn find_delimited(text: &[u8], delimiter: &Finder, spans: &mut Vec<u32>) -> usize {
    delimiter.find_iter(text).fold(0, |start, end| {
        spans.extend([start as u32, end as u32]);
        end + delimiter.needle().len()
    })
}

#[cfg(test)]
mod tests {
    use mr_plan::InputFormat;

    use crate::read::testing::{plan, sweep};

    fn lines(content: &[u8], delimiter: Option<&str>) -> Vec<Vec<u8>> {
        let mut plan = plan(InputFormat::Lines, &[]);
        plan.options.delimiter = delimiter.map(Into::into);
        sweep("f", content, &plan).unwrap().rows
    }

    #[test]
    fn any_line_end_ends_a_line_once() {
        for content in ["p\r\nq\r\nr\r\n", "p\rq\rr", "p\nq\nr\n", "p\rq\r\nr\r"] {
            assert_eq!(lines(content.as_bytes(), None), [b"p", b"q", b"r"]);
        }
    }

    #[test]
    fn a_delimiter_may_start_inside_a_false_start() {
        assert_eq!(lines(b"x<<<>y", Some("<<>")), [&b"x<"[..], b"y"]);
    }

    #[test]
    fn a_byte_order_mark_is_dropped_at_the_start_only() {
        let rows = lines("\u{feff}k\nk\n\u{feff}k".as_bytes(), None);
        assert_eq!(rows, ["k", "k", "\u{feff}k"].map(str::as_bytes));
    }

    #[test]
    fn random_text_splits_as_the_plain_definition_says() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let text: String =
                (0..rng.usize(..24)).map(|_| rng.choice(['a', 'b', '\r', '\n']).unwrap()).collect();
            let delimiter =
                rng.choice([None, Some("a"), Some("aa"), Some("aba"), Some("\n\n")]).unwrap();
            let plain = match delimiter {
                Some(_) => text.clone(),
                None => text.replace("\r\n", "\n").replace('\r', "\n"),
            };
            let expected: Vec<_> =
                plain.split_terminator(delimiter.unwrap_or("\n")).map(str::as_bytes).collect();
            assert_eq!(lines(text.as_bytes(), delimiter), expected, "{text:?} {delimiter:?}");
        }
    }
}
