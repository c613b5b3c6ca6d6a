//! Sums up the lines of files in constant memory, so that outputs of any size can be compared.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{BufRead, BufReader, Write};

use anyhow::Result;
use foldhash::quality::FixedState;

use crate::BUFFER_BYTES;

/// Prints the number of lines, a checksum that ignores their order, and whether they are sorted.
pub fn print(paths: &[&str], out: &mut impl Write) -> Result<()> {
    let hasher = FixedState::default();
    let (mut lines, mut checksum, mut sorted) = (0_u64, 0_u64, true);
    let (mut line, mut previous) = (Vec::new(), Vec::new());
    for path in paths {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?);
        while file.read_until(b'\n', &mut line)? > 0 {
            lines += 1;
            checksum = checksum.wrapping_add(hasher.hash_one(&line));
            line.pop_if(|byte| *byte == b'\n');
            sorted &= previous <= line;
            std::mem::swap(&mut previous, &mut line);
            line.clear();
        }
    }
    Ok(writeln!(out, r#"{{"lines": {lines}, "checksum": {checksum}, "is_sorted": {sorted}}}"#)?)
}
