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

#[inline(always)]
pub fn push_row(kinds: &[Kind], row: Row, payload: &mut Vec<u8>) {
    for (index, kind) in kinds.iter().enumerate() {
        let field = row.padded(index);
        if !kind.is_number() {
            varint::push(payload, field.length());
        }
        field.append_to(payload);
    }
}

/// Gives spans to a batch whose bytes are a payload.
pub fn find_fields(kinds: &[Kind], batch: &mut Batch) -> Result<()> {
    // As a local, the vector's length stays in a register.
    let (bytes, mut spans, mut at) = (&batch.bytes[..], std::mem::take(&mut batch.spans), 0);
    while at < bytes.len() {
        for kind in kinds {
            let length = match kind.is_number() {
                true => 8,
                false => varint::read(bytes, &mut at).ok_or_else(damaged)?,
            };
            spans.extend_from_slice(&[at as u32, (at + length) as u32]);
            at += length;
        }
    }
    batch.spans = spans;
    if at > batch.bytes.len() { Err(damaged()) } else { Ok(()) }
}
