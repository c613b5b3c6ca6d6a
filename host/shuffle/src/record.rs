//! A row inside the shuffle: the lengths of its encoded key and value, then both.

use mr_records::varint;

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
}

/// Records one after the other.
#[derive(Default)]
pub struct Records {
    pub bytes: Vec<u8>,
    pub count: usize,
}

/// What sorting costs for each record, on top of its bytes.
pub const SORT_OVERHEAD: usize = 32;

impl<'a> Record<'a> {
    /// The record at `offset`, and the offset of the next.
    #[inline]
    pub fn at(bytes: &'a [u8], mut offset: usize) -> (Self, usize) {
        let mut length = || varint::read(bytes, &mut offset).expect("segments are checked");
        let (key_length, value_length) = (length(), length());
        let end = offset + key_length + value_length;
        let (key, value) = bytes[offset..end].split_at(key_length);
        (Self { key, value }, end)
    }
}

impl Records {
    #[inline]
    pub fn push(&mut self, Record { key, value }: Record) {
        varint::push(&mut self.bytes, key.len());
        varint::push(&mut self.bytes, value.len());
        self.bytes.extend_from_slice(key);
        if !value.is_empty() {
            self.bytes.extend_from_slice(value);
        }
        self.count += 1;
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
}
