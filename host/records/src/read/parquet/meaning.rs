//! What a column's stored values stand for.

use std::{
    fmt::{Arguments, NumBuffer},
    io::Write,
};

use jiff::{SignedDuration, civil};
use mr_plan::{Failure, Kind, Result};
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type},
    schema::types::ColumnDescriptor,
};

use crate::read::cells::Cell;

pub const DAY_NANOS: i64 = 86_400_000_000_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Meaning {
    Plain,
    Unsigned,
    Decimal {
        scale: usize,
    },
    Float16,
    Uuid,
    Json,
    /// A count of units of this many nanoseconds.
    Moment {
        unit: i64,
        shown: Shown,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shown {
    Date,
    Time,
    Local,
    Utc,
}

impl Meaning {
    /// For a column that is read as `kind`. As a number, a moment is its count of units.
    pub fn of(column: &ColumnDescriptor, kind: Kind) -> Result<Self> {
        let moment = |unit, shown| match kind.is_number() {
            true => Self::Plain,
            false => Self::Moment { unit, shown },
        };
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        // The crate derives the older converted type from a logical one, where there is one.
        use ConvertedType as Old;
        Ok(match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(of)), _) => {
                let shown = if of.is_adjusted_to_u_t_c { Shown::Utc } else { Shown::Local };
                moment(nanos(&of.unit), shown)
            }
            (Some(LogicalType::Time(of)), _) => moment(nanos(&of.unit), Shown::Time),
            (Some(LogicalType::Float16), _) => Self::Float16,
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, Old::TIMESTAMP_MILLIS) => moment(nanos(&TimeUnit::MILLIS), Shown::Utc),
            (_, Old::TIMESTAMP_MICROS) => moment(nanos(&TimeUnit::MICROS), Shown::Utc),
            (_, Old::TIME_MILLIS) => moment(nanos(&TimeUnit::MILLIS), Shown::Time),
            (_, Old::TIME_MICROS) => moment(nanos(&TimeUnit::MICROS), Shown::Time),
            (_, Old::DATE) => moment(DAY_NANOS, Shown::Date),
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (_, Old::DECIMAL) => {
                Self::Decimal { scale: column.type_scale().clamp(0, 255) as usize }
            }
            (_, Old::JSON) => Self::Json,
            (_, Old::INTERVAL) => {
                let name = column.path().string();
                return Err(Failure::job(format!("column `{name}` holds intervals"))
                    .hint("store them as numbers or as text"));
            }
            _ if column.physical_type() == Type::INT96 => moment(1, Shown::Local),
            _ => Self::Plain,
        })
    }

    /// The cell for a stored integer. `None` if it is out of range.
    #[inline]
    pub fn of_integer(self, value: i128, scratch: &mut Vec<u8>) -> Option<Cell<'_>> {
        match (self, i64::try_from(value)) {
            (Self::Moment { unit, shown }, _) => {
                show_moment(value * i128::from(unit), shown, scratch)
            }
            (Self::Decimal { scale: scale @ 1.. }, _) => Some(show_decimal(value, scale, scratch)),
            (_, Ok(value)) => Some(Cell::Int(value)),
            (_, Err(_)) => Some(print(format_args!("{value}"), scratch)),
        }
    }

    /// The cell for stored bytes. `None` if they are out of range.
    #[inline]
    pub fn of_bytes<'a>(self, bytes: &'a [u8], scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        match self {
            Self::Decimal { .. } => self.of_integer(big_endian(bytes)?, scratch),
            Self::Float16 => Some(Cell::Float(half::f16::from_le_bytes(*bytes.as_array()?).into())),
            Self::Uuid => Some(show_uuid(*bytes.as_array()?, scratch)),
            _ => Some(Cell::Text(bytes)),
        }
    }
}

/// The cell for a value that prints as JSON.
fn print<'a>(value: Arguments, scratch: &'a mut Vec<u8>) -> Cell<'a> {
    scratch.clear();
    scratch.write_fmt(value).expect("a Vec takes any write");
    Cell::Json(scratch)
}

fn show_moment(nanos: i128, shown: Shown, scratch: &mut Vec<u8>) -> Option<Cell<'_>> {
    let since_1970 = SignedDuration::try_from_nanos_i128(nanos)?;
    let moment = civil::datetime(1970, 1, 1, 0, 0, 0, 0).checked_add(since_1970).ok()?;
    Some(match shown {
        Shown::Date => print(format_args!("\"{}\"", moment.date()), scratch),
        Shown::Time => print(format_args!("\"{}\"", moment.time()), scratch),
        Shown::Local => print(format_args!("\"{moment}\""), scratch),
        Shown::Utc => print(format_args!("\"{moment}Z\""), scratch),
    })
}

fn show_decimal(value: i128, scale: usize, scratch: &mut Vec<u8>) -> Cell<'_> {
    let mut buffer = NumBuffer::new();
    let digits = value.unsigned_abs().format_into(&mut buffer).as_bytes();
    scratch.clear();
    scratch.extend((value < 0).then_some(b'-'));
    scratch.resize(scratch.len() + (scale + 1).saturating_sub(digits.len()), b'0');
    scratch.extend_from_slice(digits);
    scratch.insert(scratch.len() - scale, b'.');
    Cell::Json(scratch)
}

fn show_uuid(bytes: [u8; 16], scratch: &mut Vec<u8>) -> Cell<'_> {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
    print(format_args!("\"{}\"", groups.join("-")), scratch)
}

/// Two's complement of any length.
fn big_endian(bytes: &[u8]) -> Option<i128> {
    let (&first, rest) = bytes.split_first()?;
    let append = |value: i128, &byte| Some(value.checked_mul(256)? | i128::from(byte));
    rest.iter().try_fold((first as i8).into(), append)
}
