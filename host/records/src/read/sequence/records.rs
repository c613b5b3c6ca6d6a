//! The keys and values of a split, still as their Writables wrote them.

use std::{
    io::{BufReader, Read, Take},
    ops::Range,
};

use mr_plan::{FileRef, Place, Result};

use super::{
    codec::Codec,
    header::{Header, Layout},
    wire::{self, damaged},
};
use crate::{
    BATCH_TARGET, Blob,
    read::{Stream, compressed::Unpacked},
};

pub struct Records {
    file: FileRef,
    header: Header,
    stream: Take<BufReader<Stream>>,
    end: u64,
    /// Where the latest record or block starts.
    offset: u64,
    stored: Vec<u8>,
    /// The keys, and the values.
    halves: [Half; 2],
    /// Records that the block still holds.
    left: usize,
    unpacked: Unpacked,
}

/// A block's keys or its values, and how far they have been read.
#[derive(Default)]
struct Half {
    lengths: Vec<u8>,
    lengths_read: usize,
    bytes: Vec<u8>,
    bytes_read: usize,
}

type Pair<'a> = [&'a [u8]; 2];

impl Records {
    pub fn new(blob: &Blob, range: Range<u64>, header: Header) -> Self {
        let (start, end) = (range.start.max(header.end), range.end.max(header.end));
        let section: Stream = Box::new(blob.section(start..end));
        Self {
            file: blob.file.clone(),
            stream: BufReader::with_capacity(BATCH_TARGET, section).take(end - start),
            header,
            end,
            offset: start,
            stored: Vec::new(),
            halves: Default::default(),
            left: 0,
            unpacked: Unpacked::of(blob),
        }
    }

    /// The next key and value, after the offset of their record or block.
    pub fn next(&mut self) -> Result<Option<(u64, Pair<'_>)>> {
        let found = self.advance();
        let found = found.map_err(|failure| failure.at(self.file.at(Place::Byte(self.offset))))?;
        let Some([key, value]) = found else { return Ok(None) };
        Ok(Some((
            self.offset,
            match self.header.layout {
                Layout::Plain => [&self.stored[key], &self.stored[value]],
                Layout::CompressedValues(_) => [&self.stored[key], &self.halves[1].bytes],
                Layout::CompressedBlocks(_) => {
                    [&self.halves[0].bytes[key], &self.halves[1].bytes[value]]
                }
            },
        )))
    }

    /// Where the next key and value are in their buffers.
    fn advance(&mut self) -> Result<Option<[Range<usize>; 2]>> {
        while self.left == 0 {
            if self.stream.limit() == 0 {
                return Ok(None);
            }
            self.offset = self.end - self.stream.limit();
            match (wire::int(&mut self.stream)?, self.header.layout) {
                (-1, layout) => {
                    if wire::array::<16>(&mut self.stream)? != self.header.sync[4..] {
                        return Err(damaged());
                    }
                    if let Layout::CompressedBlocks(codec) = layout {
                        self.read_block(codec)?;
                    }
                }
                (_, Layout::CompressedBlocks(_)) => return Err(damaged()),
                (length, _) => return self.read_record(length).map(Some),
            }
        }
        self.left -= 1;
        Ok(Some([self.halves[0].next()?, self.halves[1].next()?]))
    }

    fn read_record(&mut self, length: i64) -> Result<[Range<usize>; 2]> {
        let key_length = wire::length(wire::int(&mut self.stream)?)?;
        wire::fill(&mut self.stream, length, &mut self.stored)?;
        let value = self.stored.get(key_length..).ok_or_else(damaged)?;
        if let Layout::CompressedValues(codec) = self.header.layout {
            codec.decompress(value, &mut self.halves[1].bytes)?;
            self.unpacked.add(self.halves[1].bytes.len())?;
        }
        Ok([0..key_length, key_length..self.stored.len()])
    }

    fn read_block(&mut self, codec: Codec) -> Result<()> {
        self.left = wire::length(wire::varint(&mut self.stream)?)?;
        for half in &mut self.halves {
            (half.lengths_read, half.bytes_read) = (0, 0);
            for buffer in [&mut half.lengths, &mut half.bytes] {
                wire::string(&mut self.stream, &mut self.stored)?;
                codec.decompress(&self.stored, buffer)?;
                self.unpacked.add(buffer.len())?;
            }
        }
        Ok(())
    }
}

impl Half {
    fn next(&mut self) -> Result<Range<usize>> {
        let mut lengths = &self.lengths[self.lengths_read..];
        let (start, length) = (self.bytes_read, wire::length(wire::varint(&mut lengths)?)?);
        self.lengths_read = self.lengths.len() - lengths.len();
        self.bytes_read += length;
        if self.bytes_read > self.bytes.len() { Err(damaged()) } else { Ok(start..self.bytes_read) }
    }
}
