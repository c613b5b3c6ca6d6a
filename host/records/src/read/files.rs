//! Formats that leave the parsing to the job.

use std::{io::Read, ops::Range};

use mr_plan::{Failure, Place, Result, limits, show_size};

use super::{Reader, Rows, compressed};
use crate::Blob;

/// One row: the file's name and its content.
pub struct WholeFile(Option<Blob>);

/// One row: the file's name, the start and end of the split, and the file's size.
pub struct ByteRange(Option<(Blob, Range<u64>)>);

impl WholeFile {
    pub fn new(blob: &Blob) -> Self {
        Self(Some(blob.clone()))
    }
}

impl Reader for WholeFile {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        let Some(blob) = self.0.take() else { return Ok(false) };
        let limit = limits::BATCH_BYTES as u64;
        let mut content = compressed::content(&blob, 0..blob.file.len)?.take(limit + 1);
        rows.start_at(|_| Place::File, 0);
        rows.batch.push_field(blob.file.name.as_bytes());
        if blob.file.len > limit
            || rows.batch.write_field(|bytes| content.read_to_end(bytes))? as u64 > limit
        {
            return Err(Failure::job(format!("a file read whole may hold {}", show_size(limit)))
                .hint("let the job read it as lines or as ranges"));
        }
        Ok(true)
    }
}

impl ByteRange {
    pub fn new(blob: &Blob, range: Range<u64>) -> Self {
        Self((!range.is_empty()).then(|| (blob.clone(), range)))
    }
}

impl Reader for ByteRange {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        let Some((blob, range)) = self.0.take() else { return Ok(false) };
        rows.start_at(Place::Byte, range.start);
        rows.batch.push_field(blob.file.name.as_bytes());
        for number in [range.start, range.end, blob.file.len] {
            rows.batch.push_number(number);
        }
        Ok(true)
    }
}
