//! What a guest emits: a byte each for the width and the number of spans, the kinds, the spans at a
//! byte for each end, and then the fields.

use mr_plan::{InputFormat, Kind, OutputFormat, PackedRows};
use mr_records::{BatchView, pack, print_row, unpack};

use crate::files::{by_position, rows_of, sample_rows, written};

pub fn samples() -> Vec<Vec<u8>> {
    let rows = sample_rows();
    let head = [rows.width as u8, rows.spans.len() as u8].into_iter().chain(0..rows.width as u8);
    vec![head.chain(rows.spans.iter().map(|&end| end as u8)).chain(rows.bytes).collect()]
}

/// A batch that passes the check can be written in any format, and comes back from lossless ones.
pub fn accepts(data: &[u8]) -> bool {
    let Some((kinds, spans, bytes)) = take_apart(data) else { return false };
    let _ = unpack(&kinds, PackedRows(bytes.into()));
    let Ok((rows, _)) = BatchView::checked(bytes, &spans, kinds.len(), &kinds) else {
        return false;
    };

    let mut packed = PackedRows(Vec::new());
    pack(&kinds, rows, &mut packed);
    let unpacked = unpack(&kinds, packed).unwrap();
    assert!(
        unpacked
            .view()
            .rows()
            .flat_map(|row| row.fields())
            .eq(rows.rows().flat_map(|row| row.fields()))
    );

    let printed = rows.rows().map(|row| print_row(&kinds, row)).collect();
    let pairs = written(OutputFormat::Pairs, &kinds, rows).unwrap();
    assert_eq!(rows_of(&pairs, &by_position(InputFormat::Pairs, &kinds)), Some(printed));
    for &format in OutputFormat::ALL {
        let _ = written(format, &kinds, rows);
    }
    true
}

fn take_apart(data: &[u8]) -> Option<(Vec<Kind>, Vec<u32>, &[u8])> {
    let (&[width, ends], mut rest) = data.split_first_chunk()?;
    let kind = |&byte: &u8| Kind::ALL[usize::from(byte) % Kind::ALL.len()];
    // A schema has at least one field.
    let kinds = rest.split_off(..usize::from(width % 16).max(1))?.iter().map(kind).collect();
    let spans = rest.split_off(..usize::from(ends))?.iter().map(|&end| end.into()).collect();
    Some((kinds, spans, rest))
}
