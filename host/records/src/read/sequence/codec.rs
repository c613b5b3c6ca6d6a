use std::io::{self, Read};

use mr_plan::{Failure, Result, limits};

use super::wire;

#[derive(Clone, Copy)]
pub enum Codec {
    Zlib,
    Gzip,
    Bzip2,
    Zstd,
    Snappy,
    Lz4,
}

impl Codec {
    pub fn named(class: &str) -> Result<Self> {
        Ok(match class.strip_prefix("org.apache.hadoop.io.compress.") {
            Some("DefaultCodec" | "DeflateCodec") => Self::Zlib,
            Some("GzipCodec") => Self::Gzip,
            Some("BZip2Codec") => Self::Bzip2,
            Some("ZStandardCodec") => Self::Zstd,
            Some("SnappyCodec") => Self::Snappy,
            Some("Lz4Codec") => Self::Lz4,
            _ => {
                return Err(Failure::job(format!("it is compressed with `{class}`")).hint(
                    "write it with Hadoop's default, gzip, bzip2, zstd, snappy or LZ4 codec",
                ));
            }
        })
    }

    /// Refills `out`.
    pub fn decompress(self, packed: &[u8], out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        match self {
            // Some codecs write nothing for nothing.
            _ if packed.is_empty() => Ok(()),
            Self::Zlib => whole(flate2::bufread::ZlibDecoder::new(packed), out),
            Self::Gzip => whole(flate2::bufread::MultiGzDecoder::new(packed), out),
            Self::Bzip2 => whole(bzip2::bufread::MultiBzDecoder::new(packed), out),
            Self::Zstd => whole(zstd::Decoder::with_buffer(packed)?, out),
            Self::Snappy => framed(packed, out, |chunk, room| {
                snap::raw::Decoder::new().decompress(chunk, room).ok()
            }),
            Self::Lz4 => framed(packed, out, |chunk, room| {
                lz4_flex::block::decompress_into(chunk, room).ok()
            }),
        }
    }
}

fn whole(decoder: impl Read, out: &mut Vec<u8>) -> Result<()> {
    let read = decoder.take(limits::RECORD_BYTES as u64 + 1).read_to_end(out);
    wire::length(read.map_err(|_: io::Error| wire::damaged())? as i64).map(drop)
}

/// Frames of a length, and then chunks that each follow their own, until they have given so much.
fn framed(
    mut packed: &[u8],
    out: &mut Vec<u8>,
    decompress: impl Fn(&[u8], &mut [u8]) -> Option<usize>,
) -> Result<()> {
    /// Neither codec can make more of a byte, so a frame that claims to is given no memory.
    const BEST_RATIO: usize = 256;
    while !packed.is_empty() {
        let (mut filled, frame) = (out.len(), wire::length(wire::int(&mut packed)?)?);
        if frame > BEST_RATIO * packed.len() {
            return Err(wire::damaged());
        }
        out.resize(wire::length((filled + frame) as i64)?, 0);
        while filled < out.len() {
            let length = wire::length(wire::int(&mut packed)?)?;
            let chunk = packed.split_off(..length).ok_or_else(wire::damaged)?;
            filled += decompress(chunk, &mut out[filled..]).ok_or_else(wire::damaged)?;
        }
    }
    Ok(())
}
