//! A file's text, in UTF-8 and without a byte order mark.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read},
    ops::Range,
};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use mr_plan::{Failure, ReadOptions, Result};

use super::{Stream, compressed};
use crate::{BATCH_TARGET, Blob};

/// Text from another encoding. What that lacks is an error, as a stand-in would make keys equal.
struct Converted {
    source: BufReader<Stream>,
    /// `None` after the end.
    decoder: Option<Decoder>,
    piece: Cursor<Vec<u8>>,
    line: usize,
}

/// The text in `range`, and the offset of its first byte.
pub fn open(blob: &Blob, range: Range<u64>, options: &ReadOptions) -> Result<(Stream, u64)> {
    let start = range.start;
    let mut stream = compressed::content(blob, range)?;
    if start > 0 {
        return Ok((stream, start));
    }
    let mut head = Vec::new();
    stream.by_ref().take(3).read_to_end(&mut head)?;
    let (encoding, mark) = encoding_of(&head, options)?;
    let stream: Stream = Box::new(Cursor::new(head.split_off(mark)).chain(stream));
    if encoding == UTF_8 {
        return Ok((stream, mark as u64));
    }
    let source = BufReader::with_capacity(BATCH_TARGET, stream);
    let decoder = Some(encoding.new_decoder_without_bom_handling());
    Ok((Box::new(Converted { source, decoder, piece: Cursor::default(), line: 1 }), 0))
}

/// The first `length` bytes of the text, or all if there are fewer, and the offset of the first.
pub fn start(blob: &Blob, length: u64, options: &ReadOptions) -> Result<(Vec<u8>, u64)> {
    let (mut start, (text, offset)) = (Vec::new(), open(blob, 0..blob.file.len, options)?);
    text.take(length).read_to_end(&mut start)?;
    Ok((start, offset))
}

/// What keeps the file from being read from the middle.
pub fn obstacle(blob: &Blob, options: &ReadOptions) -> Result<Option<String>> {
    if let Some(compression) = compressed::codec_of(blob)? {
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

impl Read for Converted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let (bytes, piece) = (self.source.fill_buf()?, self.piece.get_mut());
            let at_end = bytes.is_empty();
            piece.resize(BATCH_TARGET, 0);
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, piece, at_end);
            piece.truncate(written);
            self.line += memchr::memchr_iter(b'\n', piece).count();
            if let DecoderResult::Malformed(..) = result {
                let (line, encoding) = (self.line, decoder.encoding().name());
                return Err(Failure::job(format!("line {line} is not valid {encoding}"))
                    .hint("give its true --encoding; if it is damaged, `iconv -c` drops such bytes")
                    .into());
            }
            self.source.consume(read);
            self.piece.set_position(0);
            self.decoder.take_if(|_| at_end);
        }
        self.piece.read(buffer)
    }
}
