//! Sorts 128-bit entries whose low 32 bits already ascend.
//!
//! Entries are dealt into buckets by their leading bytes until each bucket is small or all alike.
//! Dealing keeps their order, so the low bits never have to be dealt by.

use wide::u8x16;

/// Buckets up to this size are left to insertion.
const SMALL: usize = 16;
/// Up to this many entries stay in the cache, and get about a bucket each.
const CACHED: usize = 1 << 16;
/// Dealing more than that would miss the cache, unless it is into few buckets.
const FEW_BUCKETS: usize = 1024;

/// Room to deal in, which is kept from one sort to the next.
#[derive(Default)]
pub struct Spare {
    entries: Vec<u128>,
    buckets: Vec<u16>,
}

/// Spreads entries over buckets, in order, by the first four bytes in which they differ.
struct Digit {
    places: [Place; 4],
    /// The buckets for each value of the first place.
    shares: u64,
    /// Brings the number that the other places make below `shares`, in 32.32 fixed point.
    scale: u64,
}

/// One byte of the entries. Text takes few of a byte's values, and only those count.
#[derive(Clone, Copy)]
struct Place {
    index: usize,
    base: u8,
    values: u64,
}

pub fn sort_entries(entries: &mut [u128], spare: &mut Spare) {
    if entries.len() > SMALL {
        deal(entries, spare);
    } else {
        sort_by_insertion(entries);
    }
}

fn deal(entries: &mut [u128], spare: &mut Spare) {
    let Some(digit) = Digit::of(entries) else { return };
    spare.buckets.clear();
    spare.buckets.extend(entries.iter().map(|entry| digit.bucket(entry)));
    spare.entries.clear();
    spare.entries.extend_from_slice(entries);

    let (mut ends, mut largest) = (vec![0u32; digit.buckets()], 0);
    spare.buckets.iter().for_each(|&bucket| ends[usize::from(bucket)] += 1);
    ends.iter_mut().fold(0, |start, count| {
        largest = largest.max(*count);
        start + std::mem::replace(count, start)
    });
    for (entry, &bucket) in spare.entries.iter().zip(&spare.buckets) {
        let end = &mut ends[usize::from(bucket)];
        entries[*end as usize] = *entry;
        *end += 1;
    }

    // Neighbouring small buckets are sorted together, which saves a branch on each one's size.
    let mut sorted = 0;
    if largest as usize > SMALL {
        ends.iter().map(|&end| end as usize).fold(0, |start, end| {
            if end - start > SMALL {
                sort_by_insertion(&mut entries[sorted..start]);
                deal(&mut entries[start..end], spare);
                sorted = end;
            }
            end
        });
    }
    sort_by_insertion(&mut entries[sorted..]);
}

#[inline]
fn sort_by_insertion(entries: &mut [u128]) {
    for next in 1..entries.len() {
        let (entry, mut hole) = (entries[next], next);
        while hole > 0 && entries[hole - 1] > entry {
            entries[hole] = entries[hole - 1];
            hole -= 1;
        }
        entries[hole] = entry;
    }
}

impl Digit {
    /// `None` if the entries differ only in their low 32 bits.
    fn of(entries: &[u128]) -> Option<Self> {
        let (mut least, mut most) = (u8x16::splat(u8::MAX), u8x16::splat(0));
        // Zeros pad short keys, and are counted as lying just below the other values.
        let mut below_others = least;
        for entry in entries {
            let bytes = u8x16::from(entry.to_le_bytes());
            (least, most) = (least.min(bytes), most.max(bytes));
            below_others = below_others.min(bytes - u8x16::splat(1));
        }
        let [least, most, below_others] = [least, most, below_others].map(u8x16::to_array);
        let mut places = (4..16).rev().filter(|&index| least[index] < most[index]).map(|index| {
            let base = if least[index] == 0 { below_others[index] } else { least[index] };
            Place { index, base, values: u64::from(most[index] - base) + 1 }
        });

        let first = places.next()?;
        let unused = Place { index: 0, base: u8::MAX, values: 1 };
        let [b, c, d] = [(); 3].map(|()| places.next().unwrap_or(unused));
        let wanted = if entries.len() <= CACHED { entries.len() } else { FEW_BUCKETS };
        let others = b.values * c.values * d.values;
        let shares = (wanted as u64 / first.values).clamp(1, others);
        Some(Self { places: [first, b, c, d], shares, scale: (shares << 32) / others })
    }

    fn buckets(&self) -> usize {
        (self.places[0].values * self.shares) as usize
    }

    #[inline(always)]
    fn bucket(&self, entry: &u128) -> u16 {
        // Little-endian, as the whole sandbox requires.
        let bytes: &[u8; 16] = bytemuck::cast_ref(entry);
        let value = |place: &Place| u64::from(bytes[place.index % 16].saturating_sub(place.base));
        let [first, b, c, d] = &self.places;
        let others = (value(b) * c.values + value(c)) * d.values + value(d);
        (value(first) * self.shares + ((others * self.scale) >> 32)) as u16
    }
}
