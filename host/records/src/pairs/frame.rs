//! A frame is a tag, the length and the CRC-32 of its payload, and the payload.

use std::io::Read;

use mr_plan::{Failure, Heading, Result, limits};
use serde::{Deserialize, Serialize};

use super::VERSION;

pub type Tag = [u8; 4];
pub const HEADER: Tag = *b"\x89MRP";
pub const ROWS: Tag = *b"ROWS";
pub const END: Tag = *b"END.";

pub const HEAD_BYTES: usize = 12;
/// One row may be as large as a batch, and brings its lengths.
const PAYLOAD_LIMIT: usize = 2 * limits::BATCH_BYTES;

pub struct Head {
    pub tag: Tag,
    pub length: usize,
    checksum: u32,
}

#[derive(Serialize, Deserialize)]
struct Versioned {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    columns: Vec<StoredColumn>,
}

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    name: String,
    kind: String,
}

pub fn is_pairs(start_of_file: &[u8]) -> bool {
    start_of_file.starts_with(&HEADER)
}

pub fn damaged() -> Failure {
    Failure::job("this pairs file is damaged or cut short").hint("write or copy it again")
}

pub fn push(out: &mut Vec<u8>, tag: Tag, payload: &[u8]) {
    out.extend(tag);
    out.extend((payload.len() as u32).to_le_bytes());
    out.extend(crc32fast::hash(payload).to_le_bytes());
    out.extend_from_slice(payload);
}

/// Reads a frame into `payload`. `None` at the end of the stream.
pub fn read(stream: &mut dyn Read, payload: &mut Vec<u8>) -> Result<Option<Tag>> {
    let mut read_up_to = |length: usize, payload: &mut Vec<u8>| {
        payload.clear();
        (&mut *stream).take(length as u64).read_to_end(payload)
    };
    if read_up_to(HEAD_BYTES, payload)? == 0 {
        return Ok(None);
    }
    let head = Head::parse(payload)?;
    if read_up_to(head.length, payload)? < head.length || crc32fast::hash(payload) != head.checksum
    {
        return Err(damaged());
    }
    Ok(Some(head.tag))
}

impl Head {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let &[tag, length, checksum] = bytes.as_chunks().0 else { return Err(damaged()) };
        let length = u32::from_le_bytes(length) as usize;
        if ![HEADER, ROWS, END].contains(&tag) || length > PAYLOAD_LIMIT {
            return Err(damaged());
        }
        Ok(Self { tag, length, checksum: u32::from_le_bytes(checksum) })
    }
}

pub fn encode_header(headings: &[Heading]) -> Vec<u8> {
    let store = |Heading { name, kind }: &Heading| StoredColumn {
        name: name.clone(),
        kind: kind.to_string(),
    };
    let header = Header { version: VERSION, columns: headings.iter().map(store).collect() };
    serde_json::to_vec(&header).expect("strings and numbers always serialise")
}

pub fn decode_header(payload: &[u8]) -> Result<Vec<Heading>> {
    let Versioned { version } = serde_json::from_slice(payload).map_err(|_| damaged())?;
    if version != VERSION {
        return Err(Failure::job(format!("this is version {version} of the pairs format"))
            .hint(format!("this mr reads version {VERSION}; upgrade it")));
    }
    let header: Header = serde_json::from_slice(payload).map_err(|_| damaged())?;
    if !(1..=limits::FIELDS).contains(&header.columns.len()) {
        return Err(damaged());
    }
    let load = |StoredColumn { name, kind }| {
        Ok(Heading { name, kind: kind.parse().map_err(|_| damaged())? })
    };
    header.columns.into_iter().map(load).collect()
}
