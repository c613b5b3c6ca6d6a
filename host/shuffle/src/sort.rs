//! A stable sort of records that compares integers, not bytes.
//!
//! Each record gets a 128-bit entry: eleven bytes of its key, how many of them there are, and its
//! offset. Records whose entries tie are sorted again on the bytes that follow, skipping whatever
//! all of them share, so a long common prefix is read once and not in every comparison.

use std::ops::Range;

use mr_records::Padded;

use crate::{
    prefetch::prefetch,
    radix::{Spare, sort_entries},
    record::{Record, Records},
};

const WINDOW: usize = 11;
/// The count in an entry whose key goes on past its window.
const CONTINUES: u8 = WINDOW as u8 + 1;

/// How many entries before its turn a record is prefetched.
const AHEAD: usize = 16;

/// Records, and a position in their sorted order.
#[derive(Default)]
pub struct SortedRun {
    pub records: Records,
    entries: Vec<u128>,
    spare: Spare,
    /// For each position, whether the next has the same key.
    key_repeats: Vec<bool>,
    position: usize,
    /// How far into a record to prefetch.
    reach: usize,
}

/// Entries whose records agree up to `depth` bytes into their key, or into their value.
struct Tie {
    entries: Range<usize>,
    in_value: bool,
    depth: usize,
}

impl SortedRun {
    /// Sorts `records` by key, then by value if asked, and then in the order they came in.
    pub fn sort(&mut self, by_value: bool) {
        let bytes = &self.records.bytes;
        self.position = 0;
        self.reach = (bytes.len() / self.records.count.max(1)).min(128);
        self.entries.clear();
        self.key_repeats.clear();
        self.key_repeats.resize(self.records.count, false);
        let mut offset = 0;
        self.entries.extend((0..self.records.count).map(|_| {
            let (record, next) = Record::at(bytes, offset);
            entry(record.key, std::mem::replace(&mut offset, next))
        }));

        let mut ties = Vec::<Tie>::new();
        let mut tie = Tie { entries: 0..self.entries.len(), in_value: false, depth: 0 };
        loop {
            sort_entries(&mut self.entries[tie.entries.clone()], &mut self.spare);
            let mut start = tie.entries.start;
            for equal in self.entries[tie.entries].chunk_by(|a, b| a >> 32 == b >> 32) {
                let entries = start..start + equal.len();
                start = entries.end;
                if equal.len() == 1 {
                } else if (equal[0] >> 32) as u8 == CONTINUES {
                    ties.push(Tie { entries, depth: tie.depth + WINDOW, ..tie });
                } else if !tie.in_value {
                    self.key_repeats[entries.start..entries.end - 1].fill(true);
                    if by_value {
                        ties.push(Tie { entries, in_value: true, depth: 0 });
                    }
                }
            }
            let Some(next) = ties.pop() else { return };
            tie = next;
            if let Some(later) = ties.len().checked_sub(4) {
                let entries = self.entries[ties[later].entries.clone()].iter().take(AHEAD);
                entries.for_each(|entry| prefetch_record(bytes, Some(entry)));
            }
            tie.load_next_window(bytes, &mut self.entries);
        }
    }

    #[inline(always)]
    pub fn current(&self) -> Option<Record<'_>> {
        let entry = *self.entries.get(self.position)?;
        Some(Record::at(&self.records.bytes, entry as u32 as usize).0)
    }

    /// Moves to the next record. True if there is one, and it has the same key.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        self.position += 1;
        if let Some(&entry) = self.entries.get(self.position + AHEAD) {
            let offset = entry as u32 as usize;
            prefetch(&self.records.bytes, offset);
            prefetch(&self.records.bytes, offset + self.reach);
            if self.reach > 64 {
                prefetch(&self.records.bytes, offset + 64);
            }
        }
        self.key_repeats[self.position - 1]
    }

    pub fn clear(&mut self) {
        self.records.clear();
        self.entries.clear();
    }
}

impl Tie {
    fn load_next_window(&mut self, bytes: &[u8], entries: &mut [u128]) {
        let entries = &mut entries[self.entries.clone()];
        let (in_value, depth) = (self.in_value, self.depth);
        let rest = |entry: u128| {
            let record = Record::at(bytes, entry as u32 as usize).0;
            (if in_value { record.value } else { record.key }).skip(depth)
        };
        let mut shared = rest(entries[0]).bytes();
        for (index, &other) in entries.iter().enumerate().skip(1) {
            prefetch_record(bytes, entries.get(index + AHEAD));
            shared = &shared[..common_prefix(shared, &rest(other))];
            if shared.is_empty() {
                break;
            }
        }
        self.depth += shared.len();
        for index in 0..entries.len() {
            prefetch_record(bytes, entries.get(index + AHEAD));
            let old = entries[index];
            entries[index] = entry(rest(old).skip(shared.len()), old as u32 as usize);
        }
    }
}

#[inline(always)]
fn prefetch_record(bytes: &[u8], entry: Option<&u128>) {
    if let Some(&entry) = entry {
        prefetch(bytes, entry as u32 as usize);
        prefetch(bytes, entry as u32 as usize + 64);
    }
}

/// The entry for the record at `offset`, of which `part` is to be compared next.
#[inline(always)]
fn entry(part: Padded, offset: usize) -> u128 {
    let window = part.block().swap_bytes() & !(u128::MAX >> (8 * WINDOW));
    window | (part.length().min(CONTINUES.into()) as u128) << 32 | offset as u128
}

#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}
