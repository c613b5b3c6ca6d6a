//! The payload of a row frame: field after field, numbers bare and the others after their length.

use mr_plan::{Kind, PackedRows, Result};

use super::frame::damaged;
use crate::{Batch, BatchView, Row, varint};

/// Rows in a form that can be kept or sent.
pub fn pack(kinds: &[Kind], rows: BatchView, packed: &mut PackedRows) {
    rows.rows().for_each(|row| push_row(kinds, row, &mut packed.0));
}

pub fn unpack(kinds: &[Kind], packed: PackedRows) -> Result<Batch> {
    let mut batch = Batch { bytes: packed.0, ..Batch::new(kinds.len()) };
    find_fields(kinds, &mut batch)?;
    Ok(batch)
}

#[inline]
pub fn push_row(kinds: &[Kind], row: Row, payload: &mut Vec<u8>) {
    for (kind, field) in kinds.iter().zip(row.fields()) {
        if kind.is_number() {
            payload.extend(crate::number(field).to_le_bytes());
        } else {
            varint::push(payload, field.len());
            payload.extend_from_slice(field);
        }
    }
}

/// Gives spans to a batch whose bytes are a payload.
pub fn find_fields(kinds: &[Kind], batch: &mut Batch) -> Result<()> {
    let mut at = 0;
    while at < batch.bytes.len() {
        for kind in kinds {
            let length = match kind.is_number() {
                true => 8,
                false => varint::read(&batch.bytes, &mut at).ok_or_else(damaged)?,
            };
            batch.push_span(at, at + length);
            at += length;
        }
    }
    if at > batch.bytes.len() { Err(damaged()) } else { Ok(()) }
}
