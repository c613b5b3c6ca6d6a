//! Sorted runs on disk, for a partition that does not fit in memory.

use std::{
    cmp::Ordering,
    collections::{BinaryHeap, binary_heap::PeekMut},
    vec,
};

use mr_plan::Result;

use crate::{
    partition::first_word,
    record::{Record, Records},
    segment::{Segment, SegmentFile},
    sort::SortedRun,
};

/// A partition's records in order.
pub struct Sorted {
    pub run: SortedRun,
    by_value: bool,
    spills: SegmentFile,
    spilled: Vec<Vec<Segment>>,
    /// Empty unless the partition was spilled.
    heads: BinaryHeap<Box<Head>>,
    /// While merging, the key of the record before the current one.
    previous_key: Vec<u8>,
    segment_bytes: usize,
    fan_in: usize,
}

/// The next record of a run.
struct Head {
    /// Earlier runs win ties, which keeps the sort stable.
    rank: usize,
    by_value: bool,
    bytes: Vec<u8>,
    offset: usize,
    next_offset: usize,
    first_word: u64,
    rest: vec::IntoIter<Segment>,
}

impl Sorted {
    pub fn new(by_value: bool, spills: SegmentFile, memory: usize) -> Self {
        let segment_bytes = (memory / 16).clamp(1, 128 << 10);
        let fan_in = (memory / 2 / segment_bytes).clamp(2, 512);
        let (run, spilled, heads, previous_key) = Default::default();
        Self { run, by_value, spills, spilled, heads, previous_key, segment_bytes, fan_in }
    }

    /// Starts on another partition, which is loaded into `run`.
    pub fn clear(&mut self) {
        self.run.clear();
        self.spills.clear();
    }

    /// Moves what has been loaded to disk.
    pub fn spill(&mut self) -> Result<()> {
        self.run.sort(self.by_value);
        let run = self.write_run()?;
        self.spilled.push(run);
        self.run.clear();
        Ok(())
    }

    /// Call once the whole partition has been loaded. Returns the bytes that it spilled.
    pub fn start_reading(&mut self) -> Result<u64> {
        if self.spilled.is_empty() {
            self.run.sort(self.by_value);
            return Ok(0);
        }
        self.spill()?;
        self.run = SortedRun::default();
        let mut runs = std::mem::take(&mut self.spilled);
        let fan_in = self.fan_in;
        while runs.len() > fan_in {
            let merge = |neighbours: &[Vec<Segment>]| {
                self.open(neighbours)?;
                self.write_run()
            };
            runs = runs.chunks(fan_in).map(merge).collect::<Result<_>>()?;
        }
        self.open(&runs)?;
        Ok(self.spills.bytes())
    }

    #[inline(always)]
    pub fn current(&self) -> Option<Record<'_>> {
        match self.heads.peek() {
            None => self.run.current(),
            Some(head) => Some(head.record()),
        }
    }

    /// Moves to the next record. True if there is one, and it has the same key.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<bool> {
        if self.heads.is_empty() { Ok(self.run.advance()) } else { self.advance_merge() }
    }

    fn advance_merge(&mut self) -> Result<bool> {
        let mut head = self.heads.peek_mut().expect("a merge is under way");
        self.previous_key.clear();
        head.record().key.append_to(&mut self.previous_key);
        if head.advance(&self.spills)? {
            drop(head);
        } else {
            PeekMut::pop(head);
        }
        Ok(self.heads.peek().is_some_and(|next| *next.record().key == self.previous_key))
    }

    fn open(&mut self, runs: &[Vec<Segment>]) -> Result<()> {
        for (rank, run) in runs.iter().enumerate() {
            let (by_value, rest) = (self.by_value, run.clone().into_iter());
            let mut head = Head {
                rank,
                by_value,
                bytes: Vec::new(),
                offset: 0,
                next_offset: 0,
                first_word: 0,
                rest,
            };
            if head.advance(&self.spills)? {
                self.heads.push(Box::new(head));
            }
        }
        Ok(())
    }

    /// Writes out all that is left to read.
    fn write_run(&mut self) -> Result<Vec<Segment>> {
        let (mut run, mut buffer) = (Vec::new(), Records::default());
        while let Some(record) = self.current() {
            buffer.push(record.key, |out| record.value.append_to(out));
            self.advance()?;
            if buffer.bytes.len() >= self.segment_bytes || self.current().is_none() {
                run.push(self.spills.append(&buffer.bytes)?);
                buffer.clear();
            }
        }
        Ok(run)
    }
}

impl Head {
    #[inline]
    fn record(&self) -> Record<'_> {
        Record::at(&self.bytes, self.offset).0
    }

    #[inline]
    fn order(&self) -> (&[u8], &[u8], usize) {
        let Record { key, value } = self.record();
        (key.bytes(), if self.by_value { value.bytes() } else { &[] }, self.rank)
    }

    /// False at the end of the run.
    fn advance(&mut self, spills: &SegmentFile) -> Result<bool> {
        self.offset = self.next_offset;
        if self.offset == self.bytes.len() {
            let Some(segment) = self.rest.next() else { return Ok(false) };
            self.bytes.clear();
            self.offset = 0;
            spills.read(segment, &mut self.bytes)?;
        }
        let (record, next_offset) = Record::at(&self.bytes, self.offset);
        (self.first_word, self.next_offset) = (first_word(record.key), next_offset);
        Ok(true)
    }
}

/// Reversed, since the heap gives its greatest first.
impl Ord for Head {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.first_word.cmp(&self.first_word).then_with(|| other.order().cmp(&self.order()))
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

impl Eq for Head {}
