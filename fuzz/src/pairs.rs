//! Files in the `pairs` format.

use mr_plan::{InputFormat::Pairs, Kind, OutputFormat};

use crate::files::{by_name, by_position, rows_of, sample_rows, written};

pub fn samples() -> Vec<Vec<u8>> {
    let file = written(OutputFormat::Pairs, Kind::ALL, sample_rows().view()).unwrap();
    vec![file.repeat(2), file]
}

pub fn accepts(data: &[u8]) -> bool {
    let (stored, sealed) = (by_position(Pairs, Kind::ALL), with_checksums(data));
    let converted = [
        ("msgpack", Kind::Json),
        ("json", Kind::Msgpack),
        ("int", Kind::Float),
        ("float", Kind::Text),
    ];
    rows_of(&sealed, &by_name(Pairs, &converted));
    rows_of(&sealed, &stored);
    rows_of(data, &stored).is_some()
}

/// Or nearly every change would be turned away at the door.
fn with_checksums(data: &[u8]) -> Vec<u8> {
    let mut sealed = data.to_vec();
    let mut rest = &mut sealed[..];
    while let Some((head, after)) = rest.split_first_chunk_mut::<12>() {
        let length = u32::from_le_bytes(head.as_chunks().0[1]) as usize;
        let Some((payload, after)) = after.split_at_mut_checked(length) else { break };
        head[8..].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
        rest = after;
    }
    sealed
}
