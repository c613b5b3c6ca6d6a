//! A row inside the shuffle: the lengths of its encoded key and value, then both.

use mr_records::{Padded, varint};

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub key: Padded<'a>,
    pub value: Padded<'a>,
}

/// Records one after the other.
#[derive(Default)]
pub struct Records {
    pub bytes: Vec<u8>,
    pub count: usize,
}

/// What sorting costs for each record, on top of its bytes.
pub const SORT_OVERHEAD: usize = 35;

impl<'a> Record<'a> {
    /// The record at `offset`, and the offset of the next.
    #[inline(always)]
    pub fn at(bytes: &'a [u8], offset: usize) -> (Self, usize) {
        let (key_length, value_length, start) = match bytes[offset..] {
            [key, value, ..] if key | value < 0x80 => (key.into(), value.into(), offset + 2),
            _ => long_lengths(bytes, offset),
        };
        let both = Padded::leading(&bytes[start..], key_length + value_length);
        (Self { key: both.take(key_length), value: both.skip(key_length) }, start + both.length())
    }
}

impl Records {
    /// Adds a record whose value is what `value` appends. Returns the bytes that it takes.
    #[inline(always)]
    pub fn push(&mut self, key: Padded, value: impl FnOnce(&mut Vec<u8>)) -> usize {
        let start = self.bytes.len();
        match key.length() {
            length @ ..0x80 => self.bytes.extend_from_slice(&[length as u8, 0]),
            length => {
                varint::push(&mut self.bytes, length);
                self.bytes.push(0);
            }
        }
        let length_at = self.bytes.len() - 1;
        key.append_to(&mut self.bytes);
        value(&mut self.bytes);
        match self.bytes.len() - length_at - 1 - key.length() {
            length @ ..0x80 => self.bytes[length_at] = length as u8,
            length => self.widen_length(length_at, length),
        }
        self.count += 1;
        self.bytes.len() - start
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.count = 0;
    }

    /// The memory it takes to sort them.
    #[inline]
    pub fn footprint(&self) -> usize {
        self.bytes.len() + self.count * SORT_OVERHEAD
    }

    /// Puts `length` in place of the one byte that was left for it at `at`.
    fn widen_length(&mut self, at: usize, length: usize) {
        let end = self.bytes.len();
        varint::push(&mut self.bytes, length);
        let width = self.bytes.len() - end;
        self.bytes[at + 1..].rotate_right(width - 1);
        self.bytes[at] = self.bytes.pop().expect("the length was pushed");
    }
}

fn long_lengths(bytes: &[u8], mut offset: usize) -> (usize, usize, usize) {
    let mut length = || varint::read(bytes, &mut offset).expect("segments are checked");
    (length(), length(), offset)
}
