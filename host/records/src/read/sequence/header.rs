use std::io::{BufReader, Read};

use mr_plan::{Failure, Result};

use super::{codec::Codec, wire};
use crate::{Blob, print::excerpt};

const MAGIC: &[u8] = b"SEQ\x06";

pub struct Header {
    /// The Java classes of the keys and of the values.
    pub classes: [String; 2],
    pub layout: Layout,
    /// What stands between records now and then, and before each block: the length -1, and an id.
    pub sync: [u8; 20],
    pub end: u64,
}

#[derive(Clone, Copy)]
pub enum Layout {
    Plain,
    CompressedValues(Codec),
    CompressedBlocks(Codec),
}

pub fn is_sequence(start: &[u8]) -> bool {
    start.starts_with(MAGIC)
}

impl Header {
    pub fn read(blob: &Blob) -> Result<Self> {
        if !is_sequence(&blob.read_vec(0, MAGIC.len())?) {
            return Err(Failure::job("this is not a SequenceFile of version 6")
                .hint("name its format with --format"));
        }
        let rest = MAGIC.len() as u64..blob.file.len;
        let stream = &mut BufReader::new(blob.section(rest.clone())).take(rest.end - rest.start);
        let classes = [name(stream)?, name(stream)?];
        let layout = match wire::array(stream)? {
            [0, 0] => Layout::Plain,
            [1, 0] => Layout::CompressedValues(Codec::named(&name(stream)?)?),
            [1, 1] => Layout::CompressedBlocks(Codec::named(&name(stream)?)?),
            _ => return Err(wire::damaged()),
        };
        let metadata_pairs = wire::int(stream)?;
        (0..2 * metadata_pairs).try_for_each(|_| wire::string(stream, &mut Vec::new()))?;
        let mut sync = [0xff; 20];
        sync[4..].copy_from_slice(&wire::array::<16>(stream)?);
        Ok(Self { classes, layout, sync, end: rest.end - stream.limit() })
    }
}

fn name(stream: &mut impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    wire::string(stream, &mut bytes)?;
    Ok(excerpt(&bytes))
}
