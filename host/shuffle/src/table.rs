//! The table in which a map aggregates.
//!
//! It is open-addressed, and a slot is two words of key and then the key's state, so most rows
//! touch one cache line. That line is the cost to hide: a key's slot is prefetched well before
//! it is looked at, and keys that are not where they hash to are set aside without a branch.

use std::collections::HashSet;

use memmap2::MmapMut;
use mr_plan::Result;
use mr_records::{BatchView, Padded, ones};

use crate::{
    hash::{self, HashKey},
    prefetch::prefetch,
};

/// How many keys [`Table::find_or_add`] takes at once.
pub const CHUNK: usize = 256;

/// A slot holds a [`hash::short_key`] itself. A longer key leaves its place in `long_keys`, and
/// its hash with these bits set. Either way the second word of a used slot is not zero.
const LONG: u64 = 0xff << 56;

/// A table up to this size stays in the cache.
const SMALL: usize = 4 << 20;

const SAMPLED_ONE_IN: usize = 256;
const MOST_REMEMBERED: usize = 1 << 16;

pub struct Table {
    memory: MmapMut,
    slots: usize,
    /// Words in a slot.
    stride: usize,
    used: usize,
    /// The [`Self::sample`] of each time that it was drained.
    drained: HashSet<u64>,
    long_keys: Vec<u8>,
    hash_key: HashKey,
}

/// Unless room was made, the table has to be drained.
#[derive(Debug, PartialEq, Eq)]
pub enum Room {
    Made,
    OverBudget,
    /// Few keys come back once they are drained, so a larger table would only be a slower one.
    NotWorthIt,
}

impl Table {
    pub fn new(state_words: usize, hash_key: HashKey) -> Result<Self> {
        let (slots, stride) = (4 * CHUNK, 2 + state_words);
        let (memory, long_keys) = (zeroed(slots * stride)?, Vec::new());
        Ok(Self { memory, slots, stride, used: 0, drained: HashSet::new(), long_keys, hash_key })
    }

    /// Makes room for another chunk within `budget` bytes.
    #[inline]
    pub fn make_room(&mut self, budget: usize) -> Result<Room> {
        // A sparse table has fewer collisions, and costs little while it is small.
        let is_small = self.memory.len() < SMALL.min(budget / 8);
        let has_room = self.used + CHUNK <= self.slots / if is_small { 4 } else { 2 };
        // While it grows, it holds the old slots and twice as many new ones.
        let needed = self.long_keys.len() + self.memory.len() * if has_room { 1 } else { 3 };
        if needed > budget && self.used > 0 {
            return Ok(Room::OverBudget);
        }
        if !has_room {
            if self.memory.len() >= SMALL && !self.has_returning_keys() {
                return Ok(Room::NotWorthIt);
            }
            self.grow()?;
        }
        Ok(Room::Made)
    }

    /// For the first field of each row, up to [`CHUNK`] of them, sets `starts` to where that key's
    /// state starts in the words that are returned.
    pub fn find_or_add(&mut self, keys: BatchView, starts: &mut [usize; CHUNK]) -> &mut [u64] {
        const AHEAD: usize = 48;
        let (hash_key, slots, stride) = (self.hash_key, self.slots, self.stride);
        let words: &[u64] = bytemuck::cast_slice(&self.memory);
        let (mut wanted, mut strays, mut stray_count) = ([[0; 2]; CHUNK], [0; CHUNK], 0);
        let mut look = |index: usize, key: [u64; 2], state: usize| {
            let slot = &words[state - 2..state];
            strays[stray_count % CHUNK] = index;
            stray_count += usize::from((slot[0] ^ key[0]) | (slot[1] ^ key[1]) != 0);
        };
        for (index, key) in keys.column(0).enumerate().take(CHUNK) {
            let key = hash::short_key(key)
                .unwrap_or_else(|| [0, hash::of_bytes(hash_key, key) >> 8 | LONG]);
            let home = hash::bucket(hash::of_words(hash_key, key), slots) * stride;
            prefetch(words, home);
            prefetch(words, home + stride - 1);
            (wanted[index], starts[index]) = (key, home + 2);
            if let Some(earlier) = index.checked_sub(AHEAD) {
                look(earlier, wanted[earlier], starts[earlier]);
            }
        }
        for index in keys.len().saturating_sub(AHEAD)..keys.len() {
            look(index, wanted[index], starts[index]);
        }

        let strays = &strays[..stray_count];
        if !self.long_keys.is_empty() {
            strays
                .iter()
                .for_each(|&index| prefetch_key(&self.long_keys, &words[starts[index] - 2..]));
        }
        for &index in strays {
            starts[index] =
                2 + self.probe(starts[index] - 2, wanted[index], || keys.row(index).field(0));
        }
        bytemuck::cast_slice_mut(&mut self.memory)
    }

    /// Hands over every key with its state, and leaves the table empty.
    #[inline]
    pub fn drain(&mut self, mut take: impl FnMut(Padded, &[u64]) -> Result<()>) -> Result<()> {
        if self.drained.len() > MOST_REMEMBERED {
            self.drained.clear();
        }
        self.drained.extend(self.sample());
        for block in bytemuck::cast_slice_mut(&mut self.memory).chunks_mut(64 * self.stride) {
            let slots = used_slots(block, self.stride);
            if !self.long_keys.is_empty() {
                slots.clone().for_each(|slot| prefetch_key(&self.long_keys, slot));
            }
            for slot in slots {
                let key = match slot[1] >= LONG {
                    true => long_key(&self.long_keys, slot[0]),
                    false => {
                        Padded::leading(bytemuck::cast_slice(slot), (slot[1] >> 56) as usize - 1)
                    }
                };
                take(key, &slot[2..self.stride])?;
            }
            block.fill(0);
        }
        self.long_keys.clear();
        self.used = 0;
        Ok(())
    }

    /// Whether a third of its keys have been drained before.
    fn has_returning_keys(&self) -> bool {
        let sample = self.sample();
        3 * sample.iter().filter(|&hash| self.drained.contains(hash)).count() > sample.len()
    }

    /// The hashes in its first slots, which are about the same keys' whatever its size.
    fn sample(&self) -> Vec<u64> {
        let words: &[u64] = bytemuck::cast_slice(&self.memory);
        let slots = words.chunks_exact(self.stride).take(self.slots / SAMPLED_ONE_IN);
        slots.filter(|slot| slot[1] != 0).map(|slot| hash_of(self.hash_key, slot)).collect()
    }

    /// The slot of a key, from its home at `at` on.
    #[inline(always)]
    fn probe<'a>(&mut self, mut at: usize, key: [u64; 2], bytes: impl Fn() -> &'a [u8]) -> usize {
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.memory);
        loop {
            let slot: &mut [u64; 2] = words[at..].first_chunk_mut().expect("inside a slot");
            if slot[1] == 0 {
                *slot = key;
                if key[1] >= LONG {
                    slot[0] = (self.long_keys.len() as u64) << 32 | bytes().len() as u64;
                    self.long_keys.extend_from_slice(bytes());
                }
                self.used += 1;
                return at;
            }
            let is_same = match key[1] >= LONG {
                true => slot[1] == key[1] && *long_key(&self.long_keys, slot[0]) == *bytes(),
                false => (slot[0] ^ key[0]) | (slot[1] ^ key[1]) == 0,
            };
            if is_same {
                return at;
            }
            at = next_slot(at, self.stride, words.len());
        }
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        self.slots *= 2;
        let old = std::mem::replace(&mut self.memory, zeroed(self.slots * self.stride)?);
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.memory);
        for block in bytemuck::cast_slice(&old).chunks(64 * self.stride) {
            for slot in used_slots(block, self.stride) {
                let mut at = hash::bucket(hash_of(self.hash_key, slot), self.slots) * self.stride;
                while words[at + 1] != 0 {
                    at = next_slot(at, self.stride, words.len());
                }
                words[at..][..self.stride].copy_from_slice(&slot[..self.stride]);
            }
        }
        Ok(())
    }
}

/// Each of up to 64 slots that is in use, with the rest of `block` after it.
#[inline(always)]
fn used_slots(block: &[u64], stride: usize) -> impl Iterator<Item = &[u64]> + Clone {
    let slots = block.chunks_exact(stride);
    let used = slots.rfold(0, |mask, slot| mask << 1 | u64::from(slot[1] != 0));
    ones(used).map(move |index| &block[index * stride..])
}

#[inline(always)]
fn prefetch_key(long_keys: &[u8], slot: &[u64]) {
    let place = if slot[1] >= LONG { slot[0] } else { 0 };
    let (start, length) = ((place >> 32) as usize, place as u32 as usize);
    prefetch(long_keys, start);
    prefetch(long_keys, start + length);
}

#[inline]
fn hash_of(hash_key: HashKey, slot: &[u64]) -> u64 {
    hash::of_words(hash_key, [if slot[1] >= LONG { 0 } else { slot[0] }, slot[1]])
}

#[inline]
fn next_slot(at: usize, stride: usize, words: usize) -> usize {
    if at + stride == words { 0 } else { at + stride }
}

#[inline]
fn long_key(long_keys: &[u8], place: u64) -> Padded<'_> {
    Padded::leading(&long_keys[(place >> 32) as usize..], place as u32 as usize)
}

fn zeroed(words: usize) -> Result<MmapMut> {
    let memory = MmapMut::map_anon(words * size_of::<u64>())?;
    // Without huge pages most probes of a large table also miss the TLB. It is only advice.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Ok(memory)
}
