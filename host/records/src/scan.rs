//! Finds bytes many at a time. Fields and lines are short, so a call of `memchr` for each one
//! would spend its time starting and stopping.

use wide::u8x16;

const LANE: usize = 16;
const BLOCK: usize = 64;

/// Up to 64 bytes. In a mask, bit `n` stands for byte `n`.
pub struct Block {
    lanes: [u8x16; BLOCK / LANE],
    /// The mask of all its bytes.
    pub all: u64,
}

/// Each block of `bytes`, with its offset.
#[inline(always)]
pub fn blocks(bytes: &[u8]) -> impl Iterator<Item = (usize, Block)> {
    (0..bytes.len()).step_by(BLOCK).map(|at| (at, Block::load(&bytes[at..])))
}

/// The indices of the bits that are set, in ascending order.
#[inline(always)]
pub fn ones(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(index)
    })
}

/// Replaces the contents of `places` with where each of `needles` is.
#[inline(always)]
pub fn find_all<const N: usize>(needles: [u8; N], bytes: &[u8], places: &mut Vec<u32>) {
    let mut count = 0;
    for (at, block) in blocks(bytes) {
        if places.len() <= count + BLOCK {
            places.resize(2 * (count + BLOCK), 0);
        }
        // How many a block has cannot be predicted, so take three at a time, there or not.
        let mut mask = block.find(needles);
        loop {
            for _ in 0..3 {
                places[count] = at as u32 + mask.trailing_zeros();
                count += usize::from(mask != 0);
                mask &= mask.wrapping_sub(1);
            }
            if mask == 0 {
                break;
            }
        }
    }
    places.truncate(count);
}

/// The first of `needles` in `bytes[..length]`. It is faster if `bytes` goes on after that.
#[inline(always)]
pub fn find<const N: usize>(needles: [u8; N], bytes: &[u8], length: usize) -> Option<usize> {
    let mut at = 0;
    while at < length {
        // Two lanes hold most fields, so the loop seldom takes a branch that depends on the length.
        let Some(&[low, high]) = bytes[at..].as_chunks::<LANE>().0.first_chunk() else {
            return (at..length).find(|&at| needles.contains(&bytes[at]));
        };
        let mask = matches(low.into(), needles) | matches(high.into(), needles) << LANE;
        let found = at + (mask | 1 << (2 * LANE)).trailing_zeros() as usize;
        at += 2 * LANE;
        if found < length.min(at) {
            return Some(found);
        }
    }
    None
}

impl Block {
    /// The mask of the bytes that are one of `needles`.
    #[inline(always)]
    pub fn find<const N: usize>(&self, needles: [u8; N]) -> u64 {
        let [a, b, c, d] = self.lanes;
        let mask = |lane| matches(lane, needles);
        (mask(a) | mask(b) << 16 | mask(c) << 32 | mask(d) << 48) & self.all
    }

    #[inline(always)]
    fn load(bytes: &[u8]) -> Self {
        let (block, all) = match bytes.first_chunk::<BLOCK>() {
            Some(&block) => (block, u64::MAX),
            None => {
                let mut block = [0; BLOCK];
                block[..bytes.len()].copy_from_slice(bytes);
                (block, (1 << bytes.len()) - 1)
            }
        };
        let lane = |index: usize| block.as_chunks::<LANE>().0[index].into();
        Self { lanes: [lane(0), lane(1), lane(2), lane(3)], all }
    }
}

#[inline(always)]
fn matches<const N: usize>(lane: u8x16, needles: [u8; N]) -> u64 {
    let add = |found, needle| found | lane.simd_eq(u8x16::splat(needle));
    needles.into_iter().fold(u8x16::splat(0), add).to_bitmask().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_search_byte_by_byte() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bytes: Vec<u8> = (0..rng.usize(..200)).map(|_| rng.u8(..40)).collect();
            let needles = [0, rng.u8(..40)];
            let plain: Vec<_> = (0..bytes.len()).filter(|&i| needles.contains(&bytes[i])).collect();
            let found = blocks(&bytes)
                .flat_map(|(at, block)| ones(block.find(needles)).map(move |bit| at + bit));
            assert_eq!(found.collect::<Vec<_>>(), plain);

            let mut places = vec![7; rng.usize(..100)];
            find_all(needles, &bytes, &mut places);
            assert!(places.iter().map(|&at| at as usize).eq(plain.iter().copied()));

            let length = rng.usize(..=bytes.len());
            assert_eq!(find(needles, &bytes, length), plain.into_iter().find(|&at| at < length));
        }
    }
}
