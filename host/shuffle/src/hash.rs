//! A quick keyed hash, built on the folded 64-bit multiplication.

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

#[inline]
pub fn of_bytes(key: HashKey, bytes: &[u8]) -> u64 {
    let (blocks, tail) = bytes.as_chunks::<16>();
    let last = match bytes.last_chunk::<16>() {
        Some(overlapping) => u128::from_le_bytes(*overlapping),
        None => tail.iter().fold(0, |word, &byte| word << 8 | u128::from(byte)),
    };
    let mix = |state: u64, block: u128| {
        state.rotate_left(23) ^ of_words(key, [block as u64, (block >> 64) as u64 ^ state])
    };
    let start = of_words(key, [bytes.len() as u64, 0]);
    mix(blocks.iter().fold(start, |state, block| mix(state, u128::from_le_bytes(*block))), last)
}

#[inline]
pub fn bucket(hash: u64, buckets: usize) -> usize {
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}
