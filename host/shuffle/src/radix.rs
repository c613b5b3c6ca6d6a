//! Sorts 128-bit entries whose low 32 bits already ascend.
//!
//! Entries are dealt into buckets by their leading bits until each bucket is small or all alike.
//! Dealing keeps their order, so the low bits never have to be dealt by.

/// Buckets up to this size are left to insertion.
const SMALL: usize = 24;
/// With more buckets than this, dealing would miss the cache.
const MOST_BITS: u32 = 12;

/// The leading bits that tell some entries apart. Text leaves the high bits of each byte alike,
/// digits half of them, and those are skipped.
struct Digit {
    /// The index of a byte, and how many of its low bits count.
    bytes: [(usize, u32); 3],
    /// How many of those bits are taken, and how many are dropped from their end.
    bits: u32,
    dropped: u32,
}

pub fn sort_entries(entries: &mut [u128], spare: &mut Vec<u128>) {
    if entries.len() > SMALL {
        deal(entries, spare);
    }
    for next in 1..entries.len() {
        let (entry, mut hole) = (entries[next], next);
        while hole > 0 && entries[hole - 1] > entry {
            entries[hole] = entries[hole - 1];
            hole -= 1;
        }
        entries[hole] = entry;
    }
}

/// Leaves no entry more than [`SMALL`] places from its own.
fn deal(entries: &mut [u128], spare: &mut Vec<u128>) {
    let Some(digit) = Digit::of(entries) else { return };
    let mut ends = vec![0u32; 1 << digit.bits];
    entries.iter().for_each(|entry| ends[digit.bucket(entry)] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    spare.clear();
    spare.extend_from_slice(entries);
    for entry in spare.iter() {
        let end = &mut ends[digit.bucket(entry)];
        entries[*end as usize] = *entry;
        *end += 1;
    }
    ends.iter().map(|&end| end as usize).fold(0, |start, end| {
        if end - start > SMALL {
            deal(&mut entries[start..end], spare);
        }
        end
    });
}

impl Digit {
    /// `None` if the entries differ only in their low 32 bits.
    fn of(entries: &[u128]) -> Option<Self> {
        let differing = entries.iter().fold(0, |bits, entry| bits | (entry ^ entries[0]));
        let mut widths = (differing.to_le_bytes().into_iter().enumerate().skip(4).rev())
            .filter_map(|(index, byte)| Some((index, byte.checked_ilog2()? + 1)));
        let bytes =
            [widths.next()?, widths.next().unwrap_or((0, 0)), widths.next().unwrap_or((0, 0))];
        let all: u32 = bytes.iter().map(|(_, width)| width).sum();
        let bits = all.min(entries.len().ilog2() + 2).min(MOST_BITS);
        Some(Self { bytes, bits, dropped: all - bits })
    }

    #[inline(always)]
    fn bucket(&self, entry: &u128) -> usize {
        // Little-endian, as the whole sandbox requires.
        let bytes: &[u8; 16] = bytemuck::cast_ref(entry);
        let append = |bits: usize, &(index, width): &(usize, u32)| {
            bits << width | usize::from(bytes[index % 16]) & ((1 << width) - 1)
        };
        self.bytes.iter().fold(0, append) >> self.dropped
    }
}
