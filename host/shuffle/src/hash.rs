//! A quick keyed hash, built on the folded 64-bit multiplication.

use mr_records::Padded;

pub type HashKey = [u64; 2];

/// The key for hashes that must agree everywhere: digits of pi.
pub const FIXED: HashKey = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344];

/// Its high bits are the best mixed, so pick a bucket with [`bucket`].
#[inline]
pub fn of_words(key: HashKey, [low, high]: [u64; 2]) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let product = u128::from(low ^ key[0]) * u128::from(high ^ key[1]);
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(GOLDEN_RATIO)
}

#[inline(always)]
pub fn of_bytes(key: HashKey, bytes: Padded) -> u64 {
    short_key(bytes).map_or_else(|| of_long(key, &bytes), |words| of_words(key, words))
}

/// A key of up to 15 bytes, zero-padded, with its length plus one in the last byte.
#[inline(always)]
pub fn short_key(key: Padded) -> Option<[u64; 2]> {
    (key.length() < 16).then(|| {
        let block = key.block();
        [block as u64, (block >> 64) as u64 | (key.length() as u64 + 1) << 56]
    })
}

fn of_long(key: HashKey, bytes: &[u8]) -> u64 {
    let (blocks, last) = (bytes.as_chunks().0, bytes.last_chunk().expect("it is not short"));
    let mix = |state: u64, block: &[u8; 16]| {
        let block = u128::from_le_bytes(*block);
        state.rotate_left(23) ^ of_words(key, [block as u64, (block >> 64) as u64 ^ state])
    };
    mix(blocks.iter().fold(of_words(key, [bytes.len() as u64, 0]), mix), last)
}

#[inline]
pub fn bucket(hash: u64, buckets: usize) -> usize {
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}
