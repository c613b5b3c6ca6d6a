//! Text in pieces that hold whole records.

use std::{
    io::{self, Read},
    ops::Range,
};

use mr_plan::{Failure, FileRef, Origin, Place, ReadOptions, Result, limits, show_size};

use super::{Stream, text};
use crate::Blob;

pub struct Chunks {
    pub file: FileRef,
    text: Stream,
    /// Where `carried` starts.
    offset: u64,
    /// Bytes that were read but belong to the next chunk.
    carried: Vec<u8>,
}

impl Chunks {
    pub fn open(blob: &Blob, range: Range<u64>, options: &ReadOptions) -> Result<Self> {
        let (text, offset) = text::open(blob, range, options)?;
        Ok(Self { file: blob.file.clone(), text, offset, carried: Vec::new() })
    }

    /// Leaves out the text before `offset`. Comes before the first chunk.
    pub fn skip_to(&mut self, offset: u64) -> Result<()> {
        let mut skipped = self.text.by_ref().take(offset.saturating_sub(self.offset));
        self.offset += io::copy(&mut skipped, &mut io::sink())?;
        Ok(())
    }

    /// Fills empty `bytes` with about `target` bytes of the text, and returns the offset of the
    /// first, or `None` if no whole record is left. `whole` is told whether the text ends with
    /// the bytes that it gets, and answers how many of them are whole records.
    pub fn next(
        &mut self,
        bytes: &mut Vec<u8>,
        target: usize,
        mut whole: impl FnMut(&[u8], bool) -> usize,
    ) -> Result<Option<u64>> {
        bytes.append(&mut self.carried);
        let mut wanted = target;
        let used = loop {
            let room = (limits::RECORD_BYTES + 1).saturating_sub(bytes.len());
            let at_end = fill(&mut self.text, bytes, wanted.min(room))?;
            match whole(bytes, at_end) {
                0 if bytes.len() > limits::RECORD_BYTES => return Err(too_long().at(self.at(0))),
                // Growing by a share keeps the searches for a long record's end linear in all.
                0 if !at_end => wanted = bytes.len().div_ceil(2),
                used => break used,
            }
        };
        self.carried.extend_from_slice(&bytes[used..]);
        bytes.truncate(used);
        self.offset += used as u64;
        Ok((used > 0).then_some(self.offset - used as u64))
    }

    /// The place `distance` bytes after the latest chunk.
    pub fn at(&self, distance: usize) -> Origin {
        self.file.at(Place::Text(self.offset + distance as u64))
    }
}

/// Appends up to `wanted` bytes. True if the stream has ended.
fn fill(stream: &mut dyn Read, bytes: &mut Vec<u8>, wanted: usize) -> Result<bool> {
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

fn too_long() -> Failure {
    let limit = show_size(limits::RECORD_BYTES as u64);
    Failure::job(format!("a record is longer than the limit of {limit}"))
        .hint("if its records end in something other than a line break, give --delimiter")
}
