//! The values of each of Parquet's physical types, as cells and as whole runs of fields.

use std::ops::Range;

use mr_plan::Kind;
use parquet::{
    column::page::Page,
    data_type::{
        AsBytes, BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType,
        Int32Type, Int64Type, Int96, Int96Type,
    },
    errors::Result,
};

use super::{
    decoder::Decoder,
    meaning::{DAY_NANOS, Meaning},
};
use crate::{Batch, read::cells::Cell};

/// The values of some rows of a page. Nulls have no index here.
pub trait Values: Send + 'static {
    fn give(&mut self, page: Page) -> Result<()>;
    /// Moves on to the next `rows` of the latest page, and counts their values.
    fn advance(&mut self, rows: usize, levels: &mut Vec<i16>) -> Result<usize>;
    /// No value is stored in more bytes.
    fn longest(&self) -> usize;
    /// `None` if the value is out of range.
    fn cell<'a>(&'a self, at: usize, of: Meaning, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>>;
    /// A shortcut that adds the fields which these cells would give. False if there is none.
    fn copy(&self, at: Range<usize>, of: Meaning, kind: Kind, batch: &mut Batch) -> bool;
}

/// A physical type. Its methods are those of [`Values`].
pub trait Stored: DataType {
    fn cell<'a>(value: &'a Self::T, of: Meaning, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>>;

    fn copy(_: &[Self::T], _: Meaning, _: Kind, _: &mut Batch) -> bool {
        false
    }
}

impl<T: Stored> Values for Decoder<T> {
    fn give(&mut self, page: Page) -> Result<()> {
        Decoder::give(self, page)
    }

    fn advance(&mut self, rows: usize, levels: &mut Vec<i16>) -> Result<usize> {
        Decoder::advance(self, rows, levels)
    }

    fn longest(&self) -> usize {
        self.values.iter().map(|value| value.as_bytes().len()).fold(0, usize::max)
    }

    #[inline]
    fn cell<'a>(&'a self, at: usize, of: Meaning, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        T::cell(&self.values[at], of, scratch)
    }

    fn copy(&self, at: Range<usize>, of: Meaning, kind: Kind, batch: &mut Batch) -> bool {
        T::copy(&self.values[at], of, kind, batch)
    }
}

impl Stored for BoolType {
    #[inline]
    fn cell<'a>(&value: &'a bool, _: Meaning, _: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        Some(Cell::Json(if value { b"true" } else { b"false" }))
    }
}

impl Stored for Int32Type {
    #[inline]
    fn cell<'a>(&value: &i32, of: Meaning, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        let value = if of == Meaning::Unsigned { (value as u32).into() } else { value.into() };
        of.of_integer(value, scratch)
    }

    fn copy(values: &[i32], of: Meaning, kind: Kind, batch: &mut Batch) -> bool {
        copy_integers(values.iter().map(|&value| value.into()), of, kind, batch)
    }
}

impl Stored for Int64Type {
    #[inline]
    fn cell<'a>(&value: &i64, of: Meaning, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        let value = if of == Meaning::Unsigned { (value as u64).into() } else { value.into() };
        of.of_integer(value, scratch)
    }

    fn copy(values: &[i64], of: Meaning, kind: Kind, batch: &mut Batch) -> bool {
        copy_integers(values.iter().copied(), of, kind, batch)
    }
}

impl Stored for Int96Type {
    /// Nanoseconds of a Julian day. The crate's own conversion wraps outside 1677 to 2262.
    #[inline]
    fn cell<'a>(value: &Int96, of: Meaning, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        const DAY_OF_1970: i128 = 2_440_588;
        let [low, high, day] = value.data().as_array()?.map(i128::from);
        of.of_integer((day - DAY_OF_1970) * i128::from(DAY_NANOS) + (high << 32 | low), scratch)
    }
}

impl Stored for FloatType {
    #[inline]
    fn cell<'a>(&value: &f32, _: Meaning, _: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        Some(Cell::Float32(value))
    }

    fn copy(values: &[f32], _: Meaning, kind: Kind, batch: &mut Batch) -> bool {
        copy_floats(values.iter().map(|&value| value.into()), kind, batch)
    }
}

impl Stored for DoubleType {
    #[inline]
    fn cell<'a>(&value: &'a f64, _: Meaning, _: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        Some(Cell::Float(value))
    }

    fn copy(values: &[f64], _: Meaning, kind: Kind, batch: &mut Batch) -> bool {
        copy_floats(values.iter().copied(), kind, batch)
    }
}

impl Stored for ByteArrayType {
    #[inline]
    fn cell<'a>(value: &'a Self::T, of: Meaning, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        of.of_bytes(value.data(), scratch)
    }
}

impl Stored for FixedLenByteArrayType {
    #[inline]
    fn cell<'a>(value: &'a Self::T, of: Meaning, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        of.of_bytes(value.data(), scratch)
    }
}

fn copy_integers(
    values: impl ExactSizeIterator<Item = i64> + Clone,
    of: Meaning,
    kind: Kind,
    batch: &mut Batch,
) -> bool {
    let is_exact = |value: i64| value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
    match of {
        Meaning::Plain if kind == Kind::Int => {
            batch.push_numbers(values.map(i64::cast_unsigned));
            true
        }
        Meaning::Plain => copy_floats(values.map(|value| value as f64), kind, batch),
        // A division of exact numbers rounds as reading the digits does.
        Meaning::Decimal { scale: scale @ ..=15 } if values.clone().all(is_exact) => {
            let unit = 10_u64.pow(scale as u32) as f64;
            copy_floats(values.map(|value| value as f64 / unit), kind, batch)
        }
        _ => false,
    }
}

fn copy_floats(values: impl ExactSizeIterator<Item = f64>, kind: Kind, batch: &mut Batch) -> bool {
    if kind == Kind::Float {
        batch.push_numbers(values.map(f64::to_bits));
    }
    kind == Kind::Float
}
