//! A stable sort of records that compares integers, not bytes.
//!
//! Each record gets a 128-bit entry: eleven bytes of its key, how many of them there are, and its
//! offset. Records whose entries tie are sorted again on the bytes that follow, skipping whatever
//! all of them share, so a long common prefix is read once and not in every comparison.

use std::ops::Range;

use crate::{
    prefetch::prefetch,
    record::{Record, Records},
};

const WINDOW: usize = 11;
/// The count in an entry whose key goes on past its window.
const CONTINUES: u8 = WINDOW as u8 + 1;

/// Records, and a position in their sorted order.
#[derive(Default)]
pub struct SortedRun {
    pub records: Records,
    entries: Vec<u128>,
    spare: Vec<u128>,
    position: usize,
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
        self.entries.clear();
        let mut offset = 0;
        self.entries.extend((0..self.records.count).map(|_| {
            let (record, next) = Record::at(bytes, offset);
            entry(bytes, record.key, std::mem::replace(&mut offset, next))
        }));

        let mut ties = Vec::new();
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
                } else if by_value && !tie.in_value {
                    ties.push(Tie { entries, in_value: true, depth: 0 });
                }
            }
            let Some(next) = ties.pop() else { return };
            tie = next;
            tie.load_next_window(bytes, &mut self.entries);
        }
    }

    #[inline]
    pub fn current(&self) -> Option<Record<'_>> {
        let entry = *self.entries.get(self.position)?;
        Some(Record::at(&self.records.bytes, entry as u32 as usize).0)
    }

    #[inline]
    pub fn advance(&mut self) {
        const AHEAD: usize = 12;
        self.position += 1;
        if let Some(&later) = self.entries.get(self.position + AHEAD) {
            prefetch(&self.records.bytes, later as u32 as usize);
            prefetch(&self.records.bytes, later as u32 as usize + 64);
        }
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
            &(if in_value { record.value } else { record.key })[depth..]
        };
        let mut shared = rest(entries[0]);
        for &other in &entries[1..] {
            shared = &shared[..common_prefix(shared, rest(other))];
            if shared.is_empty() {
                break;
            }
        }
        self.depth += shared.len();
        for slot in entries {
            *slot = entry(bytes, &rest(*slot)[shared.len()..], *slot as u32 as usize);
        }
    }
}

/// The entry for the record at `offset`, whose `part` of `bytes` is to be compared next.
#[inline]
fn entry(bytes: &[u8], part: &[u8], offset: usize) -> u128 {
    let length = part.len().min(WINDOW);
    let start = part.as_ptr().addr() - bytes.as_ptr().addr();
    let window = bytes[start..].first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..length].copy_from_slice(&part[..length]);
        padded
    });
    let count = part.len().min(CONTINUES.into());
    u128::from_be_bytes(window) & !(u128::MAX >> (8 * length))
        | (count as u128) << 32
        | offset as u128
}

/// Deals many entries into buckets by the highest bits in which they differ, and sorts each bucket.
/// The entries come in order of offset and dealing keeps that, so a bucket of one key is done.
fn sort_entries(entries: &mut [u128], spare: &mut Vec<u128>) {
    const SMALL: usize = 128;
    const MOST_BITS: u32 = 11;
    if entries.len() <= SMALL {
        return entries.sort_unstable();
    }
    let differing = entries.iter().fold(0, |bits, entry| bits | (entry ^ entries[0])) >> 32;
    if differing == 0 {
        return;
    }
    let bits = (entries.len().ilog2() - 1).min(MOST_BITS);
    let shift = 32 + (differing.ilog2() + 1).saturating_sub(bits);
    let bucket = |entry: u128| (entry >> shift) as usize & ((1 << bits) - 1);

    let mut ends = vec![0u32; 1 << bits];
    entries.iter().for_each(|&entry| ends[bucket(entry)] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    spare.clear();
    spare.extend_from_slice(entries);
    for &entry in spare.iter() {
        let end = &mut ends[bucket(entry)];
        entries[*end as usize] = entry;
        *end += 1;
    }
    ends.iter().fold(0, |start, &end| {
        if end > start + 1 {
            sort_entries(&mut entries[start as usize..end as usize], spare);
        }
        end
    });
}

#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}
