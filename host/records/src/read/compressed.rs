//! Files that are compressed as a whole.

use std::{
    io::{self, Read},
    ops::Range,
};

use mr_plan::{Compression, Failure, Result, limits, show_size};

use super::{Stream, ahead::ReadAhead, parquet::is_parquet, sequence::is_sequence};
use crate::Blob;

/// Counts what a compressed file has given against what it may.
pub struct Unpacked {
    bytes: u64,
    limit: u64,
}

/// Names the codec in a decoder's errors, and keeps it within the limit.
struct Checked {
    codec: Compression,
    decoder: Stream,
    unpacked: Unpacked,
}

/// `range` of a plain file, or all that a compressed one holds.
pub fn content(blob: &Blob, range: Range<u64>) -> Result<Stream> {
    let codec = if range.start == 0 { codec_of(blob)? } else { None };
    let raw = blob.section(range);
    let Some(codec) = codec else { return Ok(Box::new(raw)) };
    let decoder: Stream = match codec {
        Compression::Gzip => Box::new(flate2::read::MultiGzDecoder::new(raw)),
        Compression::Zstd => Box::new(zstd::Decoder::new(raw)?),
        Compression::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(raw)),
    };
    let checked = Checked { codec, decoder, unpacked: Unpacked::of(blob) };
    Ok(Box::new(ReadAhead::new(Box::new(checked))))
}

/// The first `length` bytes of what the file holds, or all if there are fewer.
pub fn start(blob: &Blob, length: u64) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    content(blob, 0..blob.file.len)?.take(length).read_to_end(&mut start)?;
    Ok(start)
}

/// For a format that is not read from start to end.
pub fn refuse(blob: &Blob, what: &str) -> Result<()> {
    let Some(codec) = codec_of(blob)? else { return Ok(()) };
    Err(Failure::job(format!("this {what} is packed with {codec}"))
        .hint("unpack it: the format compresses its own contents"))
}

/// Goes by content, so that stdin and odd names work. A name that promises compression counts
/// too, so that a damaged file is an error and not garbage.
pub fn codec_of(blob: &Blob) -> Result<Option<Compression>> {
    let name = blob.file.name.to_ascii_lowercase();
    Ok(match blob.read_vec(0, 10)?.as_slice() {
        [] => None,
        [0x1f, 0x8b, 0x08, ..] => Some(Compression::Gzip),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Some(Compression::Zstd)
        }
        [b'B', b'Z', b'h', b'1'..=b'9', block @ ..]
            if [b"1AY&SY", b"\x17rE8P\x90"].iter().any(|magic| block == *magic) =>
        {
            Some(Compression::Bzip2)
        }
        // These are often named after the codec inside them.
        start if is_parquet(start) || is_sequence(start) => None,
        _ => Compression::ALL.iter().copied().find(|codec| name.ends_with(codec.extension())),
    })
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer).map_err(|error| {
            error.downcast::<Failure>().unwrap_or_else(|error| {
                Failure::job(format!("its {} data is damaged or cut short: {error}", self.codec))
                    .hint("copy or download the file again")
            })
        })?;
        self.unpacked.add(length)?;
        Ok(length)
    }
}

impl Unpacked {
    pub fn of(blob: &Blob) -> Self {
        Self { bytes: 0, limit: limits::unpacked_bytes(blob.file.len) }
    }

    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes as u64;
        if self.bytes > self.limit {
            let limit = show_size(self.limit);
            return Err(Failure::job(format!(
                "it unpacks to more than {limit}, far more than its size explains"
            ))
            .hint("if it really holds that much, unpack it first, or compress it with gzip"));
        }
        Ok(())
    }
}
