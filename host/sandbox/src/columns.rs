//! Rows that a guest gives field by field.

use mr_plan::{Failure, Result};
use mr_records::Batch;

use crate::bindings::records::Cells;

/// A row may cost the guest one byte a field, and costs the host a span, so `room` bounds those.
pub fn to_batch(rows: usize, columns: &[Cells], room: usize) -> Result<Batch> {
    let width = columns.len();
    if rows.saturating_mul(width) > room / size_of::<[u32; 2]>() {
        return Err(Failure::job(format!(
            "the job emitted {rows} rows at once, which is too many"
        )));
    }
    let mut batch = Batch { spans: vec![0; 2 * rows * width], ..Batch::new(width) };
    for (field, cells) in columns.iter().enumerate() {
        let is_whole = match cells {
            Cells::Numbers(binary) => {
                let bytes = bytes_of(binary)?;
                fill(&mut batch, field, &bytes, 0, bytes.chunks(8).map(len))
            }
            Cells::Joined(binary) if rows == 0 => binary.is_empty(),
            Cells::Joined(binary) => {
                let bytes = bytes_of(binary)?;
                fill(&mut batch, field, &bytes, 1, bytes.split(|&byte| byte == 0).map(len))
            }
            Cells::Separate(cells) => {
                let lengths = cells.iter().map(|cell| cell.chars().count());
                fill(&mut batch, field, &bytes_of(&cells.concat())?, 0, lengths)
            }
        };
        if !is_whole {
            return Err(Failure::job(format!("emitted column {field} does not have {rows} cells")));
        }
    }
    Ok(batch)
}

fn bytes_of(binary: &str) -> Result<Vec<u8>> {
    if binary.is_ascii() {
        return Ok(binary.as_bytes().to_vec());
    }
    let bytes: Option<Vec<u8>> = binary.chars().map(|byte| u8::try_from(byte).ok()).collect();
    bytes.ok_or_else(|| Failure::job("an emitted column holds a character above U+00FF"))
}

/// Points a field of each row at its cell, which has `gap` bytes after it. False unless there are
/// as many cells as rows.
fn fill(
    batch: &mut Batch,
    field: usize,
    bytes: &[u8],
    gap: usize,
    mut lengths: impl Iterator<Item = usize>,
) -> bool {
    let mut start = batch.bytes.len();
    batch.bytes.extend_from_slice(bytes);
    for span in batch.spans.as_chunks_mut().0.iter_mut().skip(field).step_by(batch.width) {
        let Some(length) = lengths.next() else { return false };
        *span = [start as u32, (start + length) as u32];
        start += length + gap;
    }
    lengths.next().is_none()
}

fn len(cell: &[u8]) -> usize {
    cell.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_become_rows() {
        let columns = [
            Cells::Joined("ab\0".into()),
            Cells::Numbers("1234567887654321".into()),
            Cells::Separate(vec!["\0".into(), "\u{c3}\u{a9}".into()]),
        ];
        let batch = to_batch(2, &columns, 1000).unwrap();
        let cell = |&[start, end]: &[u32; 2]| &batch.bytes[start as usize..end as usize];
        let cells: Vec<_> = batch.spans.as_chunks().0.iter().map(cell).collect();
        assert_eq!(cells, ["ab", "12345678", "\0", "", "87654321", "é"].map(str::as_bytes));
    }

    #[test]
    fn a_character_that_is_no_byte_is_refused() {
        let failure = to_batch(1, &[Cells::Joined("€".into())], 1000).unwrap_err();
        assert!(failure.message.contains("above U+00FF"), "{failure}");
    }

    #[test]
    fn a_wrong_number_of_rows_is_refused() {
        for (rows, says) in [(0, "have 0"), (1, "have 1"), (3, "have 3"), (1 << 31, "too many")] {
            let failure = to_batch(rows, &[Cells::Joined("a\0b".into())], 1000).unwrap_err();
            assert!(failure.message.contains(says), "{failure}");
        }
    }
}
