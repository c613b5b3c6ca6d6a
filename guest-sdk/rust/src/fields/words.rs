//! Splitting text into words, a block of bytes at a time and without a branch per byte.

use super::Text;

const BLOCK: usize = u64::BITS as usize;

/// The words of a [`Text`].
#[derive(Clone)]
pub struct Words<'a> {
    text: Text<'a>,
    block_end: usize,
    /// A bit for each place still ahead in the block where a word starts or ends.
    edges: u64,
    /// 1 if the block's last byte is part of a word.
    carry: u64,
}

impl<'a> Words<'a> {
    #[inline]
    pub(super) fn new(text: Text<'a>) -> Self {
        Self { text, block_end: 0, edges: 0, carry: 0 }
    }

    #[inline(always)]
    fn next_edge(&mut self) -> Option<usize> {
        while self.edges == 0 {
            let left = self.text.len.checked_sub(self.block_end)?;
            let in_text = if left < BLOCK { (1 << left) - 1 } else { u64::MAX };
            let in_word = !spaces(&self.text.rest[self.block_end..]) & in_text;
            self.edges = in_word ^ (in_word << 1 | self.carry);
            self.carry = in_word >> (BLOCK - 1);
            self.block_end += BLOCK;
        }
        let edge = self.block_end - BLOCK + self.edges.trailing_zeros() as usize;
        self.edges &= self.edges - 1;
        Some(edge)
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = Text<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Text<'a>> {
        let (start, end) = (self.next_edge()?, self.next_edge()?);
        Some(self.text.part(start, end))
    }
}

/// A bit for each whitespace byte in the first block of `bytes`.
///
/// Where the caller is compiled without `simd128` this is not inlined, and costs a call per block.
#[cfg(target_arch = "wasm32")]
#[target_feature(enable = "simd128")]
#[inline]
fn spaces(bytes: &[u8]) -> u64 {
    use std::arch::wasm32::*;

    let Some(block) = bytes.first_chunk::<BLOCK>() else { return spaces_bytewise(bytes) };
    let halves = block.as_chunks::<8>().0;
    let mut bits = 0;
    for index in 0..4 {
        // The two loads compile to one `v128.load`.
        let [low, high] = [halves[2 * index], halves[2 * index + 1]];
        let lanes = u64x2(u64::from_le_bytes(low), u64::from_le_bytes(high));
        let control = u8x16_le(u8x16_sub(lanes, u8x16_splat(b'\t')), u8x16_splat(b'\r' - b'\t'));
        let space = v128_or(control, u8x16_eq(lanes, u8x16_splat(b' ')));
        bits |= u64::from(u8x16_bitmask(space)) << (16 * index);
    }
    bits
}

#[cfg(not(target_arch = "wasm32"))]
use spaces_bytewise as spaces;

#[inline(never)]
fn spaces_bytewise(bytes: &[u8]) -> u64 {
    let block = bytes.iter().take(BLOCK).rev();
    block.fold(0, |bits, byte| bits << 1 | u64::from(matches!(byte, b'\t'..=b'\r' | b' ')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_agree_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let spacing = random.u8(1..100);
            let mut letter = || match random.u8(..spacing) {
                0 => random.choice(" \t\n\x0b\x0c\r".bytes()).unwrap(),
                _ => random.choice("ab\0\x08\x0e\x1f!".bytes()).unwrap(),
            };
            let batch: String = (0..260).map(|_| char::from(letter())).collect();
            let len = random.usize(..=batch.len());
            let rest = &batch.as_bytes()[..random.usize(len..=batch.len())];

            let words: Vec<_> = Text::leading(rest, len).words().collect();
            let plain = batch[..len].replace('\x0b', " ");
            assert_eq!(words, plain.split_ascii_whitespace().collect::<Vec<_>>());
        }
    }
}
