//! Hadoop's common types as cells.

use mr_plan::{Failure, Kind, Result};

use super::wire;
use crate::{print_field, read::cells::Cell};

#[derive(Clone, Copy)]
pub enum Writable {
    Text,
    Bytes,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Varint,
    Float,
    Double,
    Null,
    /// A class of the user's, as it wrote itself.
    Other,
}

impl Writable {
    /// The type of this class, for a column that is read as `kind`.
    pub fn named(class: &str, kind: Kind) -> Result<Self> {
        Ok(match class.strip_prefix("org.apache.hadoop.io.") {
            Some("Text") => Self::Text,
            Some("BytesWritable") => Self::Bytes,
            Some("BooleanWritable") => Self::Boolean,
            Some("ByteWritable") => Self::Byte,
            Some("ShortWritable") => Self::Short,
            Some("IntWritable") => Self::Int,
            Some("LongWritable") => Self::Long,
            Some("VIntWritable" | "VLongWritable") => Self::Varint,
            Some("FloatWritable") => Self::Float,
            Some("DoubleWritable") => Self::Double,
            Some("NullWritable") => Self::Null,
            _ if kind == Kind::Bytes => Self::Other,
            _ => {
                return Err(Failure::job(format!(
                    "it holds `{class}`, which is no common Writable"
                ))
                .hint("let the job read that column as bytes, and decode it"));
            }
        })
    }

    /// For a message.
    pub fn show(self, stored: &[u8]) -> Vec<u8> {
        let mut shown = Vec::new();
        let printed = match self.cell(stored) {
            Ok(Cell::Int(value)) => print_field(Kind::Int, &value.to_le_bytes(), &mut shown),
            Ok(Cell::Float(value)) => print_field(Kind::Float, &value.to_le_bytes(), &mut shown),
            Ok(Cell::Float32(value)) => return value.to_string().into(),
            Ok(Cell::Text(text) | Cell::Json(text)) => return text.into(),
            Ok(Cell::Null) | Err(_) => return stored.into(),
        };
        printed.map_or(Vec::new(), |()| shown)
    }

    pub fn cell(self, mut stored: &[u8]) -> Result<Cell<'_>> {
        let rest = &mut stored;
        let cell = match self {
            Self::Text | Self::Bytes => {
                let length =
                    if let Self::Text = self { wire::varint(rest) } else { wire::int(rest) };
                Cell::Text(rest.split_off(..wire::length(length?)?).ok_or_else(wire::damaged)?)
            }
            Self::Boolean if wire::array(rest)? == [0] => Cell::Json(b"false"),
            Self::Boolean => Cell::Json(b"true"),
            Self::Byte => Cell::Int(i8::from_be_bytes(wire::array(rest)?).into()),
            Self::Short => Cell::Int(i16::from_be_bytes(wire::array(rest)?).into()),
            Self::Int => Cell::Int(wire::int(rest)?),
            Self::Long => Cell::Int(i64::from_be_bytes(wire::array(rest)?)),
            Self::Varint => Cell::Int(wire::varint(rest)?),
            Self::Float => Cell::Float32(f32::from_be_bytes(wire::array(rest)?)),
            Self::Double => Cell::Float(f64::from_be_bytes(wire::array(rest)?)),
            Self::Null => Cell::Null,
            Self::Other => Cell::Text(std::mem::take(rest)),
        };
        if rest.is_empty() { Ok(cell) } else { Err(wire::damaged()) }
    }
}
