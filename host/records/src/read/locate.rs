use mr_plan::{ReadOptions, Result};

use super::lines::Lines;
use crate::{BATCH_TARGET, Batch, Blob};

/// The line, counted from 1, that each of the ascending text `offsets` lies in.
pub fn locate(blob: &Blob, options: &ReadOptions, offsets: &[u64]) -> Result<Vec<u64>> {
    // These are the lines that an editor shows, whatever ends a record.
    let options = ReadOptions { delimiter: None, ..options.clone() };
    let mut lines = Lines::open(blob, 0..blob.file.len, &options)?;
    let (mut found, mut lines_before, mut batch) = (Vec::new(), 0, Batch::new(1));
    while found.len() < offsets.len()
        && let Some(base) = lines.next_chunk(&mut batch, BATCH_TARGET)?
    {
        let spans = batch.spans.as_chunks::<2>().0;
        let inside =
            offsets[found.len()..].iter().take_while(|&&at| at < base + batch.bytes.len() as u64);
        found.extend(inside.map(|&at| {
            lines_before + spans.partition_point(|[start, _]| base + u64::from(*start) <= at) as u64
        }));
        lines_before += spans.len() as u64;
        batch.clear();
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
