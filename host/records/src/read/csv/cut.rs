use memchr::memchr;
use mr_plan::{Result, limits};

use super::{
    dialect::{Dialect, QUOTE},
    header::Header,
};
use crate::{Blob, scan};

const WINDOW: usize = 128 << 10;

/// The first record boundary at or after `target`, given the one at `from`.
///
/// Nothing near the target tells whether it lies between quotes, so this reads all the way there.
pub fn cut(blob: &Blob, header: &Header, from: u64, target: u64) -> Result<u64> {
    let dialect = &header.dialect;
    let mut from = from.max(header.data_start);
    if !dialect.quoting {
        from = from.max(target - 1);
    }
    let mut buffer = vec![0; WINDOW];
    while from < target {
        let length = blob.read_at(&mut buffer, from)?;
        let wanted = usize::try_from(target - from).unwrap_or(usize::MAX);
        match nearest_boundary(dialect, &buffer[..length], wanted) {
            Some(boundary) => from += boundary as u64,
            // The reader reports a quote that is never closed, and a record that is too long.
            None if length < buffer.len() || length > limits::RECORD_BYTES => {
                return Ok(blob.file.len);
            }
            None => buffer.resize(2 * length, 0),
        }
    }
    Ok(from)
}

/// The first boundary at or after `wanted`, or else the last one before it.
fn nearest_boundary(dialect: &Dialect, text: &[u8], wanted: usize) -> Option<usize> {
    if wanted > text.len() && memchr(QUOTE, text).is_none() {
        let [one, other] = dialect.terminators;
        return memchr::memrchr2(one, other, text).map(|end| end + 1);
    }
    let mut boundary = 0;
    dialect.scan(text, |at, marks| {
        for bit in scan::ones(marks.record_ends) {
            boundary = if boundary < wanted { at + bit + 1 } else { boundary };
        }
    });
    (boundary > 0).then_some(boundary)
}
