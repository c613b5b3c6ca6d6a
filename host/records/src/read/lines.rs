//! Records that end at LF, CRLF or CR, or else at a delimiter of the user's.

use std::{io::Read, ops::Range};

use memchr::{memchr2, memchr2_iter, memmem::Finder};
use mr_plan::{Failure, FileRef, Place, ReadOptions, Result, limits, show_size};

use super::{Reader, Rows, stream};
use crate::{Batch, Blob};

pub struct Lines {
    file: FileRef,
    text: stream::Stream,
    /// Where `carried` starts.
    offset: u64,
    /// Bytes that were read but belong to the next batch.
    carried: Vec<u8>,
    delimiter: Option<Finder<'static>>,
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
        let (text, offset) = stream::text(blob, range, options)?;
        let delimiter = options.delimiter.as_ref().map(|bytes| Finder::new(bytes).into_owned());
        Ok(Self { file: blob.file.clone(), text, offset, carried: Vec::new(), delimiter })
    }

    /// Fills an empty batch with about `target` bytes of the text, and one span for each record.
    /// Returns the offset of its first byte, or `None` at the end.
    pub fn next_chunk(&mut self, batch: &mut Batch, target: usize) -> Result<Option<u64>> {
        batch.bytes.append(&mut self.carried);
        let mut wanted = target;
        let used = loop {
            let at_end = fill(&mut self.text, &mut batch.bytes, wanted)?;
            let used = self.find_records(batch, at_end);
            let first_length = batch.spans.get(1).map_or(batch.bytes.len(), |&end| end as usize);
            if first_length > limits::RECORD_BYTES {
                return Err(too_long().at(self.file.at(Place::Text(self.offset))));
            }
            if used > 0 || at_end {
                break used;
            }
            // Doubling keeps the searches for a long record's end linear in all.
            wanted = batch.bytes.len().min(limits::RECORD_BYTES / 4);
        };
        self.carried.extend_from_slice(&batch.bytes[used..]);
        batch.bytes.truncate(used);
        self.offset += used as u64;
        Ok((used > 0).then_some(self.offset - used as u64))
    }

    /// Adds the span of each whole record, and returns where the last one's terminator ends.
    fn find_records(&self, batch: &mut Batch, at_end: bool) -> usize {
        let Batch { bytes, spans, .. } = batch;
        let mut start = 0;
        if let Some(delimiter) = &self.delimiter {
            for end in delimiter.find_iter(bytes) {
                spans.extend([start as u32, end as u32]);
                start = end + delimiter.needle().len();
            }
        } else {
            // A last CR may be half of a CRLF.
            let certain = bytes.strip_suffix(b"\r").filter(|_| !at_end).unwrap_or(bytes);
            for end in memchr2_iter(b'\n', b'\r', certain) {
                if end >= start {
                    spans.extend([start as u32, end as u32]);
                    start = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
                }
            }
        }
        if at_end && start < bytes.len() {
            spans.extend([start as u32, bytes.len() as u32]);
            start = bytes.len();
        }
        start
    }
}

impl Reader for Lines {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        let Some(base) = self.next_chunk(&mut rows.batch, rows.target)? else { return Ok(false) };
        rows.start_at(Place::Text, base);
        Ok(true)
    }
}

/// Appends up to `wanted` bytes. True if the stream has ended.
pub fn fill(stream: &mut dyn Read, bytes: &mut Vec<u8>, wanted: usize) -> Result<bool> {
    let mut filled = bytes.len();
    bytes.resize(filled + wanted, 0);
    while filled < bytes.len() {
        match stream.read(&mut bytes[filled..])? {
            0 => {
                bytes.truncate(filled);
                return Ok(true);
            }
            length => filled += length,
        }
    }
    Ok(false)
}

pub fn too_long() -> Failure {
    let limit = show_size(limits::RECORD_BYTES as u64);
    Failure::job(format!("a record is longer than the limit of {limit}"))
        .hint("if its records end in something other than a line break, give --delimiter")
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
