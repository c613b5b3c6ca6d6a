//! The bytes under a format: decompressed, and for text, in UTF-8 without a byte order mark.

use std::{
    io::{self, Cursor, Read},
    ops::Range,
};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use mr_plan::{Compression, Failure, ReadOptions, Result, limits, show_size};

use super::ahead::ReadAhead;
use crate::Blob;

pub type Stream = Box<dyn Read + Send>;

/// Names the codec in a decoder's errors.
struct Decoder<R>(Compression, R, Unpacked);

/// Counts what a compressed file has given against what it may.
pub struct Unpacked {
    bytes: u64,
    limit: u64,
}

/// `range` of a plain file, or all that a compressed one holds.
pub fn decompressed(blob: &Blob, range: Range<u64>) -> Result<Stream> {
    let compression = if range.start == 0 { compression_of(blob)? } else { None };
    let (raw, unpacked) = (blob.section(range), Unpacked::of(blob));
    Ok(match compression {
        None => Box::new(raw),
        Some(codec @ Compression::Gzip) => {
            decoding(codec, flate2::read::MultiGzDecoder::new(raw), unpacked)
        }
        Some(codec @ Compression::Zstd) => decoding(codec, zstd::Decoder::new(raw)?, unpacked),
        Some(codec @ Compression::Bzip2) => {
            decoding(codec, bzip2::read::MultiBzDecoder::new(raw), unpacked)
        }
    })
}

fn decoding(codec: Compression, decoder: impl Read + Send + 'static, unpacked: Unpacked) -> Stream {
    Box::new(ReadAhead::new(Box::new(Decoder(codec, decoder, unpacked))))
}

/// The first `length` bytes of what the file holds, or all if there are fewer.
pub fn start(blob: &Blob, length: u64) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    decompressed(blob, 0..blob.file.len)?.take(length).read_to_end(&mut start)?;
    Ok(start)
}

/// The text in `range`, and the offset of its first byte.
pub fn text(blob: &Blob, range: Range<u64>, options: &ReadOptions) -> Result<(Stream, u64)> {
    let start = range.start;
    let mut stream = decompressed(blob, range)?;
    if start > 0 {
        return Ok((stream, start));
    }
    let mut head = Vec::new();
    stream.by_ref().take(3).read_to_end(&mut head)?;
    let (encoding, mark) = encoding_of(&head, options)?;
    let stream = Cursor::new(head.split_off(mark)).chain(stream);
    if encoding == UTF_8 {
        return Ok((Box::new(stream), mark as u64));
    }
    Ok((Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(stream)), 0))
}

/// What keeps the file from being read from the middle.
pub fn obstacle(blob: &Blob, options: &ReadOptions) -> Result<Option<String>> {
    if let Some(compression) = compression_of(blob)? {
        return Ok(Some(format!("it is compressed with {compression}")));
    }
    let (encoding, _) = encoding_of(&blob.read_vec(0, 3)?, options)?;
    Ok((encoding != UTF_8).then(|| format!("it is converted from {}", encoding.name())))
}

/// The encoding of text that starts with `head`, and the length of its byte order mark.
fn encoding_of(head: &[u8], options: &ReadOptions) -> Result<(&'static Encoding, usize)> {
    let label = options.encoding.as_deref().unwrap_or("utf-8");
    let named = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Failure::usage(format!("unknown encoding `{label}`"))
            .hint("use a name such as latin1, windows-1251, utf-16le or shift_jis")
    })?;
    Ok(Encoding::for_bom(head).unwrap_or((named, 0)))
}

/// Goes by content, so that stdin and odd names work. A name that promises compression counts
/// too, so that a damaged file is an error and not garbage.
pub fn compression_of(blob: &Blob) -> Result<Option<Compression>> {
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
        _ => Compression::ALL.iter().copied().find(|codec| name.ends_with(codec.extension())),
    })
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.1.read(buffer).map_err(|error| match error.downcast::<Failure>() {
            Ok(from_file) => from_file.into(),
            Err(error) => {
                Failure::job(format!("its {} data is damaged or cut short: {error}", self.0))
                    .hint("copy or download the file again")
                    .into()
            }
        });
        length.and_then(|length| Ok(self.2.add(length).map(|()| length)?))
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
