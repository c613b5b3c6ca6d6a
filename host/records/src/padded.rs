//! Short fields, handled by moves and comparisons of a fixed size.

use std::ops::Deref;

use crate::scan;

/// For each length, the bits of a block that hold so many bytes.
static LOW_BYTES: [u128; 17] = {
    let (mut masks, mut length) = ([u128::MAX; 17], 0);
    while length < 16 {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// Some bytes, and whatever follows them in their buffer. A wide load may run into that, which
/// saves a library call and the branches on the length that it would mispredict.
#[derive(Debug, Clone, Copy, Default)]
pub struct Padded<'a> {
    rest: &'a [u8],
    length: usize,
}

impl<'a> Padded<'a> {
    /// More room than this after the start makes nothing quicker.
    pub const ROOM: usize = 32;

    /// The first `length` bytes of `rest`.
    #[inline(always)]
    pub fn leading(rest: &'a [u8], length: usize) -> Self {
        Self { rest, length }
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.rest[..self.length]
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn take(self, length: usize) -> Self {
        Self { length, ..self }
    }

    #[inline(always)]
    pub fn skip(self, length: usize) -> Self {
        Self { rest: &self.rest[length..], length: self.length - length }
    }

    /// Its first 16 bytes as a little-endian number, with zeros for any that it lacks.
    #[inline(always)]
    pub fn block(self) -> u128 {
        let block = self.rest.first_chunk().copied().unwrap_or_else(|| zero_filled(self.rest));
        u128::from_le_bytes(block) & LOW_BYTES[self.length.min(16)]
    }

    /// Where the first of `needles` is.
    #[inline(always)]
    pub fn find<const N: usize>(self, needles: [u8; N]) -> Option<usize> {
        scan::find(needles, self.rest, self.length)
    }

    #[inline(always)]
    pub fn append_to(self, out: &mut Vec<u8>) {
        match self.rest.first_chunk::<{ Padded::ROOM }>() {
            Some(wide) if self.length <= wide.len() => {
                let end = out.len() + self.length;
                out.extend_from_slice(wide);
                out.truncate(end);
            }
            _ => out.extend_from_slice(self.bytes()),
        }
    }
}

impl<'a> From<&'a [u8]> for Padded<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Self {
        Self::leading(bytes, bytes.len())
    }
}

impl Deref for Padded<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.bytes()
    }
}

#[cold]
fn zero_filled(bytes: &[u8]) -> [u8; 16] {
    let mut block = [0; 16];
    block[..bytes.len()].copy_from_slice(bytes);
    block
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_follows_the_bytes_never_shows() {
        let buffer: Vec<u8> = (1..=80).collect();
        for end in 0..buffer.len() {
            for length in 0..=end {
                let (padded, plain) = (Padded::leading(&buffer[..end], length), &buffer[..length]);
                let block =
                    plain.iter().take(16).rfold(0, |block, &byte| block << 8 | byte as u128);
                assert_eq!(padded.block(), block);

                let mut out = vec![0];
                padded.append_to(&mut out);
                assert_eq!(out, [&[0], plain].concat());
            }
        }
    }
}
