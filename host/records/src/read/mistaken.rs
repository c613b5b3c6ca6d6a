//! Files that a reader of lines would take without complaint, and turn into nonsense.

use std::io::Read;

use memchr::{memmem, memrchr2};
use mr_plan::{Failure, InputFormat, ReadOptions, Result};

use super::{parquet, sequence, stream};
use crate::{Blob, pairs};

const LOOK_BYTES: u64 = 4096;

/// A delimiter or a separator says that the user knows what the file holds.
pub fn check(blob: &Blob, format: InputFormat, options: &ReadOptions) -> Result<()> {
    let has_lines = matches!(format, InputFormat::Lines | InputFormat::KeyValue);
    if has_lines && options.delimiter.is_none() {
        check_is_text(&stream::start(blob, 8)?)?;
    }
    if format == InputFormat::KeyValue && options.separator.is_none() {
        let mut text = Vec::new();
        stream::text(blob, 0..blob.file.len, options)?.0.take(LOOK_BYTES).read_to_end(&mut text)?;
        check_has_keys(&text)?;
    }
    Ok(())
}

fn check_is_text(start: &[u8]) -> Result<()> {
    const AS_TABLE: &str = "give --format table, or have the job that wrote it write text";
    const UNPACK: &str = "unpack it first; mr unpacks gzip, zstd and bzip2";
    let (what, hint) = match start {
        _ if pairs::is_pairs(start) => ("a pairs", AS_TABLE),
        _ if parquet::is_parquet(start) => ("a Parquet", AS_TABLE),
        _ if sequence::is_sequence(start) => ("a Hadoop sequence", "give --format sequence"),
        [b'P', b'K', 3, 4, ..] => ("a zip", "unpack it first, or save a workbook as text"),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => ("an xz", UNPACK),
        [b'7', b'z', 0xbc, 0xaf, ..] => ("a 7z", UNPACK),
        [0x04, 0x22, 0x4d, 0x18, ..] => ("an LZ4", UNPACK),
        _ => return Ok(()),
    };
    Err(Failure::job(format!("this is {what} file, but the job reads lines of text")).hint(hint))
}

/// Keys without values are fine, unless every line looks as if it had another separator.
fn check_has_keys(text: &[u8]) -> Result<()> {
    let whole_lines = &text[..memrchr2(b'\r', b'\n', text).unwrap_or(0)];
    let lines = || whole_lines.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    if lines().next().is_none() || text.contains(&b'\t') || memmem::find(text, b"<->").is_some() {
        return Ok(());
    }
    match [';', '|', ',', ' ']
        .into_iter()
        .find(|&other| lines().all(|line| line.contains(&(other as u8))))
    {
        None => Ok(()),
        Some(other) => Err(Failure::job("its lines have no tab or `<->` between key and value")
            .hint(format!(
                r"give --separator '{other}', or --separator '\t' if they are only keys"
            ))),
    }
}
