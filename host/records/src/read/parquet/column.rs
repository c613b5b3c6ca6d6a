//! One column of one row group, decoded some rows at a time.

use mr_plan::{Failure, Kind, Result};
use parquet::{
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::{
        BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
        Int64Type, Int96, Int96Type,
    },
    errors::{self, ParquetError},
};

use super::meaning::{DAY_NANOS, Meaning, print};
use crate::{
    Batch,
    read::cells::{Cell, CellParser, Refusal},
};

/// A column that the mapper reads.
#[derive(Clone)]
pub struct Pick {
    /// Its index among the mapper's columns.
    pub column: usize,
    /// Its index among the file's.
    pub leaf: usize,
    pub name: String,
    pub meaning: Meaning,
    /// The definition level of a value that is not null.
    pub defined: i16,
}

pub trait Column: Send {
    /// Replaces the rows that it holds by the next `rows`.
    fn decode(&mut self, rows: usize) -> errors::Result<()>;
    /// Adds one of those rows' cell to the batch, as `parser` would have it.
    fn push(&mut self, row: usize, parser: &CellParser, batch: &mut Batch) -> Result<(), Refusal>;
}

pub fn open(reader: ColumnReader, pick: &Pick) -> Box<dyn Column> {
    match reader {
        ColumnReader::BoolColumnReader(reader) => Typed::boxed(reader, pick),
        ColumnReader::Int32ColumnReader(reader) => Typed::boxed(reader, pick),
        ColumnReader::Int64ColumnReader(reader) => Typed::boxed(reader, pick),
        ColumnReader::Int96ColumnReader(reader) => Typed::boxed(reader, pick),
        ColumnReader::FloatColumnReader(reader) => Typed::boxed(reader, pick),
        ColumnReader::DoubleColumnReader(reader) => Typed::boxed(reader, pick),
        ColumnReader::ByteArrayColumnReader(reader) => Typed::boxed(reader, pick),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => Typed::boxed(reader, pick),
    }
}

struct Typed<T: DataType> {
    reader: ColumnReaderImpl<T>,
    pick: Pick,
    levels: Vec<i16>,
    /// Nulls have no place here.
    values: Vec<T::T>,
    /// For each row, where its value is. Empty while there are no nulls.
    places: Vec<Option<u32>>,
    scratch: Vec<u8>,
}

/// One of Parquet's physical types.
trait Stored: DataType {
    /// `None` if the value is out of range.
    fn cell<'a>(value: &'a Self::T, read: Read, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>>;
}

/// What a value means, and what it is read as.
type Read = (Meaning, Kind);

impl<T: Stored> Typed<T> {
    fn boxed(reader: ColumnReaderImpl<T>, pick: &Pick) -> Box<dyn Column> {
        let (levels, values, places, scratch) = <_>::default();
        Box::new(Self { reader, pick: pick.clone(), levels, values, places, scratch })
    }
}

impl<T: Stored> Column for Typed<T> {
    fn decode(&mut self, rows: usize) -> errors::Result<()> {
        let Self { reader, levels, values, places, pick, .. } = self;
        levels.clear();
        values.clear();
        places.clear();
        if reader.read_records(rows, Some(levels), None, values)?.0 != rows {
            return Err(ParquetError::General(format!("column `{}` lacks rows", pick.name)));
        }
        if values.len() < rows {
            let mut next = 0..values.len() as u32;
            let place = |&level| if level == pick.defined { next.next() } else { None };
            places.extend(levels.iter().map(place));
        }
        Ok(())
    }

    fn push(&mut self, row: usize, parser: &CellParser, batch: &mut Batch) -> Result<(), Refusal> {
        let Pick { column, meaning, ref name, .. } = self.pick;
        let Some(place) = self.places.get(row).copied().unwrap_or(Some(row as u32)) else {
            return parser.push(column, Cell::Null, batch);
        };
        let value = &self.values[place as usize];
        let cell = match T::cell(value, (meaning, parser.kind(column)), &mut self.scratch) {
            Some(Cell::Text(text)) if meaning == Meaning::Json => {
                parser.checked_json(column, text)?
            }
            Some(cell) => cell,
            None => {
                Err(Failure::job(format!("column `{name}` holds a value that is out of range")))?
            }
        };
        parser.push(column, cell, batch)
    }
}

impl Stored for BoolType {
    #[inline]
    fn cell<'a>(&value: &'a bool, _: Read, _: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        Some(Cell::Json(if value { b"true" } else { b"false" }))
    }
}

impl Stored for Int32Type {
    #[inline]
    fn cell<'a>(&value: &i32, (meaning, _): Read, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        let value = if meaning == Meaning::Unsigned { (value as u32).into() } else { value.into() };
        meaning.of_integer(value, scratch)
    }
}

impl Stored for Int64Type {
    #[inline]
    fn cell<'a>(&value: &i64, (meaning, _): Read, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        let value = if meaning == Meaning::Unsigned { (value as u64).into() } else { value.into() };
        meaning.of_integer(value, scratch)
    }
}

impl Stored for Int96Type {
    /// Nanoseconds of a Julian day. The crate's own conversion wraps outside 1677 to 2262.
    #[inline]
    fn cell<'a>(value: &Int96, (meaning, _): Read, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        const DAY_OF_1970: i128 = 2_440_588;
        let [low, high, day] = value.data().as_array()?.map(i128::from);
        meaning
            .of_integer((day - DAY_OF_1970) * i128::from(DAY_NANOS) + (high << 32 | low), scratch)
    }
}

impl Stored for FloatType {
    /// As text, 0.1 stays `0.1`, which it would not once widened.
    #[inline]
    fn cell<'a>(&value: &f32, (_, kind): Read, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        Some(match kind.is_number() || !value.is_finite() {
            true => Cell::Float(value.into()),
            false => print(format_args!("{value}"), scratch),
        })
    }
}

impl Stored for DoubleType {
    #[inline]
    fn cell<'a>(&value: &'a f64, _: Read, _: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        Some(Cell::Float(value))
    }
}

impl Stored for ByteArrayType {
    #[inline]
    fn cell<'a>(value: &'a Self::T, read: Read, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        read.0.of_bytes(value.data(), scratch)
    }
}

impl Stored for FixedLenByteArrayType {
    #[inline]
    fn cell<'a>(value: &'a Self::T, read: Read, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        ByteArrayType::cell(value, read, scratch)
    }
}
