//! Fields as text.

use std::fmt::NumBuffer;

use mr_plan::{Failure, Kind, Result};

use crate::{Row, json, number};

/// Appends a field: numbers in the shortest form that reads back the same, MessagePack as JSON,
/// and everything else as it is.
#[inline]
pub fn print_field(kind: Kind, field: &[u8], out: &mut Vec<u8>) -> Result<()> {
    match kind {
        Kind::Text | Kind::Bytes | Kind::Json => out.extend_from_slice(field),
        Kind::Int => {
            out.extend((number(field) as i64).format_into(&mut NumBuffer::new()).as_bytes())
        }
        Kind::Float => {
            let mut buffer = zmij::Buffer::new();
            let text = buffer.format(f64::from_bits(number(field)));
            out.extend(text.trim_suffix(".0").as_bytes());
        }
        Kind::Msgpack => print_msgpack(field, out)?,
    }
    Ok(())
}

/// A row for a message: its fields between tabs.
pub fn print_row(kinds: &[Kind], row: Row) -> Vec<u8> {
    let print = |(&kind, field): (&Kind, &[u8])| {
        let mut text = Vec::new();
        print_field(kind, field, &mut text).map_or_else(|_| field.to_vec(), |()| text)
    };
    kinds.iter().zip(row.fields()).map(print).collect::<Vec<_>>().join(&b'\t')
}

/// The start of a cell, fit for one line of a message.
pub fn excerpt(cell: &[u8]) -> String {
    const SHOWN: usize = 80;
    let start = String::from_utf8_lossy(&cell[..cell.len().min(SHOWN)]);
    let mut shown = String::new();
    for c in start.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown + if cell.len() > SHOWN { "..." } else { "" }
}

fn print_msgpack(field: &[u8], out: &mut Vec<u8>) -> Result<()> {
    json::from_msgpack(field, out).map_err(|error| {
        Failure::job(format!("a MessagePack field cannot be shown as JSON: {error}"))
            .hint("--output-format pairs keeps it as it is")
    })
}
