//! What `mr stream reduce` reads.

use mr_plan::{InputFormat, Kind, OutputFormat};

use crate::files::{by_position, rows_of, sample_rows, written};

pub fn samples() -> Vec<Vec<u8>> {
    vec![written(OutputFormat::Keyed, Kind::ALL, sample_rows().view()).unwrap()]
}

pub fn accepts(data: &[u8]) -> bool {
    rows_of(data, &by_position(InputFormat::Keyed, Kind::ALL)).is_some()
}
