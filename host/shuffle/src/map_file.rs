//! A map's output: segments of records, then an index for each reducer, then a directory of those.
//!
//! A reducer finds its segments with two small reads, so no one has to hold every index.

use std::{fs::File, ops::Range, os::unix::fs::FileExt};

use mr_plan::{Digest, Result, ShufflePlan};

use crate::{
    hash,
    record::Records,
    segment::{Segment, damaged},
};

pub struct MapFileWriter {
    file: File,
    length: u64,
    partitions_per_reducer: usize,
    /// The entries of each reducer, in the order written.
    indexes: Vec<Vec<u8>>,
}

/// A segment of one partition's records.
#[derive(Clone, Copy)]
pub struct Entry {
    pub partition: u32,
    pub records: u32,
    pub segment: Segment,
}

const ENTRY_BYTES: usize = 8 + Segment::BYTES;

impl MapFileWriter {
    pub fn new(file: File, plan: &ShufflePlan) -> Self {
        let partitions_per_reducer = plan.partitions_per_reducer as usize;
        Self {
            file,
            length: 0,
            partitions_per_reducer,
            indexes: vec![Vec::new(); plan.reducers as usize],
        }
    }

    /// Adds a segment for each partition that has records.
    pub fn write(&mut self, partitions: &[Records]) -> Result<()> {
        let filled = partitions.iter().enumerate().filter(|(_, records)| records.count > 0);
        let pieces: Vec<_> = filled.clone().map(|(_, records)| &records.bytes[..]).collect();
        let segments = Segment::write(&self.file, &mut self.length, &pieces)?;
        for ((partition, records), segment) in filled.zip(segments) {
            let index = &mut self.indexes[partition / self.partitions_per_reducer];
            index.extend((partition as u32).to_le_bytes());
            index.extend((records.count as u32).to_le_bytes());
            index.extend(segment.to_bytes());
        }
        Ok(())
    }

    /// Returns the file's length, and a digest that covers all its records.
    pub fn finish(mut self) -> Result<(u64, Digest)> {
        let indexes: Vec<_> = self.indexes.iter().map(Vec::as_slice).collect();
        let written = Segment::write(&self.file, &mut self.length, &indexes)?;
        let directory: Vec<u8> = written.into_iter().flat_map(Segment::to_bytes).collect();
        Segment::write(&self.file, &mut self.length, &[&directory])?;
        Ok((self.length, Digest(hash::of_bytes(hash::FIXED, indexes.concat()[..].into()))))
    }
}

/// One reducer's entries in a map's file of `length` bytes.
pub fn read_index(file: &File, length: u64, reducer: u32, reducers: u32) -> Result<Vec<Entry>> {
    let (_, index) = find_index(file, length, reducer, reducers)?;
    let mut bytes = Vec::new();
    index.read(file, &mut bytes)?;
    let entry = |bytes: &[u8; ENTRY_BYTES]| {
        let (numbers, segment) = bytes.split_last_chunk().expect("it ends in a segment");
        let number = |index: usize| u32::from_le_bytes(numbers.as_chunks().0[index]);
        Entry { partition: number(0), records: number(1), segment: Segment::from_bytes(*segment) }
    };
    let entries: Vec<Entry> = bytes.as_chunks().0.iter().map(entry).collect();
    if entries.iter().any(|entry| entry.segment.end() > length) {
        Err(damaged())
    } else {
        Ok(entries)
    }
}

/// All that one reducer reads of a map's file, in order.
pub fn ranges_of(file: &File, length: u64, reducer: u32, reducers: u32) -> Result<Vec<Range<u64>>> {
    let (pointer, index) = find_index(file, length, reducer, reducers)?;
    let entries = read_index(file, length, reducer, reducers)?;
    let segments = entries.iter().map(|entry| entry.segment).chain([index]);
    let ranges = segments.map(|segment| segment.end() - segment.bytes() as u64..segment.end());
    Ok(ranges.chain(std::iter::once(pointer..pointer + Segment::BYTES as u64)).collect())
}

/// Where the directory points to a reducer's index, and that index.
fn find_index(file: &File, length: u64, reducer: u32, reducers: u32) -> Result<(u64, Segment)> {
    let mut pointer = [0; Segment::BYTES];
    let from_end = u64::from(reducers.saturating_sub(reducer)) * Segment::BYTES as u64;
    let at = length.checked_sub(from_end).ok_or_else(damaged)?;
    file.read_exact_at(&mut pointer, at).map_err(|_| damaged())?;
    let index = Segment::from_bytes(pointer);
    if index.end() > length { Err(damaged()) } else { Ok((at, index)) }
}
