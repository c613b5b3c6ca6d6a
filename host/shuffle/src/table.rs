//! The table in which a map aggregates.
//!
//! It is open-addressed, and a slot is two words of key and then the key's state, so most rows
//! touch one cache line. That line is the cost to hide: the table hashes a whole chunk of keys
//! and prefetches their slots before it probes any.

use memmap2::MmapMut;
use mr_plan::Result;
use mr_records::BatchView;

use crate::{
    hash::{self, HashKey},
    prefetch::prefetch,
};

/// How many keys [`Table::find_or_add`] takes at once.
pub const CHUNK: usize = 128;

/// Keys up to this long are in the slot, zero-padded, with their length plus one in the last
/// byte. A longer key leaves its place in `long_keys`, and its hash with [`LONG`] set.
/// Either way the second word of a used slot is not zero.
const INLINE: usize = 15;
const LONG: u64 = 0xff << 56;

/// For each inline length, the bits that hold the key.
static KEY_BITS: [u128; INLINE + 1] = {
    let (mut masks, mut length) = ([0; INLINE + 1], 0);
    while length <= INLINE {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

pub struct Table {
    memory: MmapMut,
    slots: usize,
    /// Words in a slot.
    stride: usize,
    used: usize,
    long_keys: Vec<u8>,
    hash_key: HashKey,
}

impl Table {
    pub fn new(state_words: usize, hash_key: HashKey) -> Result<Self> {
        let (slots, stride) = (4 * CHUNK, 2 + state_words);
        let memory = zeroed(slots * stride)?;
        Ok(Self { memory, slots, stride, used: 0, long_keys: Vec::new(), hash_key })
    }

    /// Makes room for another chunk within `budget` bytes. If it cannot, drain the table.
    #[inline]
    pub fn make_room(&mut self, budget: usize) -> Result<bool> {
        // A sparse table mispredicts fewer probes, and costs little while it is small.
        let is_small = self.memory.len() < (4 << 20).min(budget / 8);
        let has_room = self.used + CHUNK <= self.slots / if is_small { 4 } else { 2 };
        // While it grows, it holds the old slots and twice as many new ones.
        let needed = self.long_keys.len() + self.memory.len() * if has_room { 1 } else { 3 };
        if needed > budget && self.used > 0 {
            return Ok(false);
        }
        if !has_room {
            self.grow()?;
        }
        Ok(true)
    }

    /// For the first field of each row, up to [`CHUNK`] of them, sets `starts` to where that key's
    /// state starts in the words that are returned.
    #[inline]
    pub fn find_or_add(&mut self, keys: BatchView, starts: &mut [usize; CHUNK]) -> &mut [u64] {
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.memory);
        let mut wanted = [[0; 2]; CHUNK];
        for ((row, key), start) in keys.rows().zip(&mut wanted).zip(starts.iter_mut()) {
            let (length, rest) = row.field_and_rest(0);
            *key = match rest.first_chunk() {
                Some(window) if length <= INLINE => inline_key(*window, length),
                _ => slot_key(&rest[..length], self.hash_key),
            };
            *start = hash::bucket(hash::of_words(self.hash_key, *key), self.slots) * self.stride;
            prefetch(words, *start);
            prefetch(words, *start + self.stride - 1);
        }
        for (index, (key, start)) in wanted[..keys.len()].iter().zip(starts).enumerate() {
            let mut at = *start;
            loop {
                let slot: &mut [u64; 2] = words[at..].first_chunk_mut().expect("inside a slot");
                if slot[1] == key[1] {
                    let is_same = match key[1] >= LONG {
                        true => long_key(&self.long_keys, slot[0]) == keys.row(index).field(0),
                        false => slot[0] == key[0],
                    };
                    if is_same {
                        break;
                    }
                } else if slot[1] == 0 {
                    *slot = *key;
                    if key[1] >= LONG {
                        let bytes = keys.row(index).field(0);
                        slot[0] = (self.long_keys.len() as u64) << 32 | bytes.len() as u64;
                        self.long_keys.extend_from_slice(bytes);
                    }
                    self.used += 1;
                    break;
                }
                at = next_slot(at, self.stride, words.len());
            }
            *start = at + 2;
        }
        words
    }

    /// Hands over every key with its state, and leaves the table empty.
    pub fn drain(&mut self, mut take: impl FnMut(&[u8], &[u64]) -> Result<()>) -> Result<()> {
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.memory);
        for slot in words.chunks_exact_mut(self.stride).filter(|slot| slot[1] != 0) {
            let inline = (u128::from(slot[1]) << 64 | u128::from(slot[0])).to_le_bytes();
            let key = match slot[1] >= LONG {
                true => long_key(&self.long_keys, slot[0]),
                false => &inline[..usize::from(inline[INLINE]) - 1],
            };
            take(key, &slot[2..])?;
            slot.fill(0);
        }
        self.used = 0;
        self.long_keys.clear();
        Ok(())
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        self.slots *= 2;
        let old = std::mem::replace(&mut self.memory, zeroed(self.slots * self.stride)?);
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.memory);
        let old_slots = bytemuck::cast_slice::<u8, u64>(&old).chunks_exact(self.stride);
        for slot in old_slots.filter(|slot| slot[1] != 0) {
            let key = [if slot[1] >= LONG { 0 } else { slot[0] }, slot[1]];
            let mut at = hash::bucket(hash::of_words(self.hash_key, key), self.slots) * self.stride;
            while words[at + 1] != 0 {
                at = next_slot(at, self.stride, words.len());
            }
            words[at..][..self.stride].copy_from_slice(slot);
        }
        Ok(())
    }
}

#[inline]
fn next_slot(at: usize, stride: usize, words: usize) -> usize {
    if at + stride == words { 0 } else { at + stride }
}

/// `window` starts with the key.
#[inline]
fn inline_key(window: [u8; 16], length: usize) -> [u64; 2] {
    let bits = u128::from_le_bytes(window) & KEY_BITS[length];
    [bits as u64, (bits >> 64) as u64 | (length as u64 + 1) << 56]
}

fn slot_key(key: &[u8], hash_key: HashKey) -> [u64; 2] {
    if key.len() > INLINE {
        return [0, hash::of_bytes(hash_key, key) >> 8 | LONG];
    }
    let mut window = [0; 16];
    window[..key.len()].copy_from_slice(key);
    inline_key(window, key.len())
}

#[inline]
fn long_key(long_keys: &[u8], place: u64) -> &[u8] {
    &long_keys[(place >> 32) as usize..][..place as u32 as usize]
}

fn zeroed(words: usize) -> Result<MmapMut> {
    let memory = MmapMut::map_anon(words * size_of::<u64>())?;
    // Without huge pages most probes of a large table also miss the TLB. It is only advice.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Ok(memory)
}
