use mr::prelude::*;
use std::collections::HashMap;

/// Joins `key<TAB>value` lines with those of the side file `right`, which must fit in memory.
/// Nothing is shuffled.
#[mr::main]
fn main(job: &Job) -> Result<()> {
    let right = job.side_file("right");
    let joined = job.key_values().map_task(move |rows, out| {
        let file = right.read()?;
        if !is_plain_text(&file) {
            bail!(
                "the side file `right` is compressed or UTF-16: convert it, or use the job `join`"
            );
        }
        let mut table = HashMap::<_, Vec<_>>::new();
        for (key, value) in key_values(&file) {
            table.entry(key).or_default().push(Text::new(value));
        }
        rows.each(out, |(key, left), out| {
            for right in table.get(key.as_bytes()).into_iter().flatten() {
                out.emit(key, (left, right));
            }
        });
        Ok(())
    });
    joined.columns(["key", "left", "right"]).publish()
}

/// Unless it starts as gzip, zstd, bzip2 or UTF-16 does.
fn is_plain_text(file: &[u8]) -> bool {
    let marks: [&[u8]; 4] = [b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xff\xfe", b"\xfe\xff"];
    !marks.iter().any(|mark| file.starts_with(mark)) && file.get(4..10) != Some(b"1AY&SY")
}

/// A side file comes as it is, for the job to parse.
fn key_values(file: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let text = file.trim_prefix("\u{feff}".as_bytes());
    let lines = text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    lines
        .map(|line| line.split_once_str("\t").or(line.split_once_str("<->")).unwrap_or((line, b"")))
}
