use mr_plan::{ReadOptions, Result};

use super::lines::LineBuffer;
use crate::{BATCH_TARGET, Blob};

/// The line, counted from 1, that each of the ascending text `offsets` lies in.
pub fn locate(blob: &Blob, options: &ReadOptions, offsets: &[u64]) -> Result<Vec<u64>> {
    // These are the lines that an editor shows, whatever ends a record.
    let options = ReadOptions { delimiter: None, ..options.clone() };
    let mut lines = LineBuffer::open(blob, 0..blob.file.len, &options)?;
    let (mut found, mut lines_before) = (Vec::new(), 0);
    while found.len() < offsets.len() && lines.advance(BATCH_TARGET)? {
        for (start, _) in lines.iter() {
            while offsets.get(found.len()).is_some_and(|&offset| offset < start) {
                found.push(lines_before);
            }
            lines_before += 1;
        }
    }
    found.resize(offsets.len(), lines_before);
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_every_kind_of_line_end() {
        let blob =
            Blob::of("f", &[&b"a\r\nbb\rc\n"[..], &b"x\n".repeat(100_000), b"last"].concat());
        let lines = locate(&blob, &ReadOptions::default(), &[0, 3, 4, 6, 200_008]).unwrap();
        assert_eq!(lines, [1, 2, 2, 3, 100_004]);
    }
}
