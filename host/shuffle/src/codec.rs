//! Fields as bytes that compare in the fields' order.
//!
//! An integer is a byte for its sign and length, then its significant bytes, big-endian. A float
//! is eight big-endian bytes, flipped so that they compare. Any other field has its zeros escaped
//! as `00 FF` and ends in `00 00`, except that a last, ascending one is left as it is.
//! A descending field has every bit inverted.

use mr_plan::{Field, Kind};
use mr_records::{Batch, Padded, Row, number, print_row};

const SIGN: u64 = 1 << 63;

#[derive(Clone)]
pub struct Codec {
    fields: Vec<Field>,
    /// In a key, -0.0 is 0.0.
    is_key: bool,
    /// The encoding is the one field's own bytes.
    verbatim: bool,
}

/// A number's bits as an unsigned integer in the same order. Every NaN becomes the greatest.
#[inline]
pub fn to_ordered(kind: Kind, bits: u64) -> u64 {
    match kind {
        Kind::Float if f64::from_bits(bits).is_nan() => f64::NAN.to_bits() | SIGN,
        Kind::Float if bits & SIGN != 0 => !bits,
        _ => bits ^ SIGN,
    }
}

#[inline]
pub fn from_ordered(kind: Kind, ordered: u64) -> u64 {
    if kind == Kind::Float && ordered & SIGN == 0 { !ordered } else { ordered ^ SIGN }
}

impl Codec {
    pub fn for_key(fields: &[Field]) -> Self {
        Self { is_key: true, ..Self::for_value(fields) }
    }

    pub fn for_value(fields: &[Field]) -> Self {
        let verbatim = matches!(fields, [only] if !only.kind.is_number() && !only.descending);
        Self { fields: fields.to_vec(), is_key: false, verbatim }
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.fields.len()
    }

    #[inline]
    pub fn is_verbatim(&self) -> bool {
        self.verbatim
    }

    /// The encoded row, which is in `scratch` unless it needs no encoding.
    #[inline(always)]
    pub fn encode<'a>(&self, row: Row<'a>, scratch: &'a mut Vec<u8>) -> Padded<'a> {
        if self.verbatim {
            return row.padded(0);
        }
        scratch.clear();
        self.append(row, scratch);
        let length = scratch.len();
        scratch.extend_from_slice(&[0; Padded::ROOM]);
        Padded::leading(scratch, length)
    }

    #[inline(always)]
    pub fn append(&self, row: Row, out: &mut Vec<u8>) {
        for (index, field) in self.fields.iter().enumerate() {
            if field.kind == Kind::Int {
                push_int((number(row.field(index)) ^ flip(field)) as i64, out);
            } else if field.kind == Kind::Float {
                let bits = number(row.field(index));
                let ordered =
                    to_ordered(Kind::Float, if self.is_key && bits == SIGN { 0 } else { bits });
                out.extend_from_slice(&(ordered ^ flip(field)).to_be_bytes());
            } else if self.is_bare(index) {
                row.padded(index).append_to(out);
            } else {
                escape(field, row.padded(index), out);
            }
        }
    }

    /// Adds the fields of an encoded row to a batch.
    #[inline(always)]
    pub fn decode(&self, mut bytes: Padded, batch: &mut Batch) {
        for (index, field) in self.fields.iter().enumerate() {
            if field.kind == Kind::Int {
                let (int, rest) = read_int(bytes);
                batch.push_number(int as u64 ^ flip(field));
                bytes = rest;
            } else if field.kind == Kind::Float {
                let ordered = number(&bytes.take(8)).swap_bytes() ^ flip(field);
                batch.push_number(from_ordered(Kind::Float, ordered));
                bytes = bytes.skip(8);
            } else if self.is_bare(index) {
                batch.push_padded(bytes);
            } else {
                batch.write_field(|out| {
                    let start = out.len();
                    bytes = unescape(field, bytes, |piece| piece.append_to(out));
                    invert_if(field.descending, &mut out[start..]);
                });
            }
        }
    }

    /// An encoded row, for a message.
    pub fn print(&self, bytes: &[u8]) -> Vec<u8> {
        let mut batch = Batch::new(self.width());
        self.decode(bytes.into(), &mut batch);
        let kinds: Vec<Kind> = self.fields.iter().map(|field| field.kind).collect();
        batch.view().rows().flat_map(|row| print_row(&kinds, row)).collect()
    }

    /// The part of an encoded row that holds its first `fields` fields.
    #[inline(always)]
    pub fn prefix<'a>(&self, bytes: Padded<'a>, fields: usize) -> Padded<'a> {
        if fields == self.fields.len() {
            return bytes;
        }
        let rest = self.fields[..fields].iter().fold(bytes, |rest, field| match field.kind {
            Kind::Int => read_int(rest).1,
            Kind::Float => rest.skip(8),
            _ => unescape(field, rest, |_| {}),
        });
        bytes.take(bytes.length() - rest.length())
    }

    #[inline]
    fn is_bare(&self, index: usize) -> bool {
        index + 1 == self.fields.len() && !self.fields[index].descending
    }
}

/// The bits to invert in a number.
#[inline(always)]
fn flip(field: &Field) -> u64 {
    if field.descending { !0 } else { 0 }
}

/// The first byte is 0x80 plus the length, and inverted if the integer is negative.
#[inline(always)]
fn push_int(int: i64, out: &mut Vec<u8>) {
    let sign = int >> 63;
    let length = (71 - (int ^ sign).leading_zeros()) / 8;
    let end = out.len() + 1 + length as usize;
    let mut bytes = [(0x80 + length as u8) ^ sign as u8; 9];
    bytes[1..].copy_from_slice(&int.rotate_right(8 * length).to_be_bytes());
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// The integer that `bytes` starts with, and what follows it.
#[inline(always)]
fn read_int(bytes: Padded) -> (i64, Padded) {
    let block = bytes.block();
    let sign = !(block as i8 >> 7);
    let length = u32::from((block as u8 ^ sign as u8) & 0x0f);
    let sign = i64::from(sign);
    let magnitude = ((block >> 8) as u64).swap_bytes() ^ sign as u64;
    (magnitude.unbounded_shr(64 - 8 * length) as i64 ^ sign, bytes.skip(1 + length as usize))
}

fn escape(field: &Field, mut bytes: Padded, out: &mut Vec<u8>) {
    let start = out.len();
    while let Some(zero) = bytes.find([0]) {
        bytes.take(zero + 1).append_to(out);
        out.push(0xff);
        bytes = bytes.skip(zero + 1);
    }
    bytes.append_to(out);
    out.extend_from_slice(&[0, 0]);
    invert_if(field.descending, &mut out[start..]);
}

/// Gives the pieces of the escaped field that `bytes` starts with, and returns what follows it.
#[inline]
fn unescape<'a>(field: &Field, mut bytes: Padded<'a>, mut piece: impl FnMut(Padded)) -> Padded<'a> {
    let zero = if field.descending { 0xff } else { 0 };
    loop {
        let at = bytes.find([zero]).expect("an escaped field is terminated");
        let is_end = bytes[at + 1] == zero;
        piece(bytes.take(at + usize::from(!is_end)));
        bytes = bytes.skip(at + 2);
        if is_end {
            return bytes;
        }
    }
}

#[inline]
fn invert_if(descending: bool, bytes: &mut [u8]) {
    if descending {
        bytes.iter_mut().for_each(|byte| *byte = !*byte);
    }
}
