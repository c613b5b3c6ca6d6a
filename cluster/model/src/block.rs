//! Blocks, and how any part of one is checked against its name.
//!
//! BLAKE3 hashes a tree. A block's *outline* is the row of that tree where each node covers one
//! chunk. The outline is checked against the block's hash, and a chunk against the outline.

use std::{fmt, ops::Range};

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};
use serde::{Deserialize, Serialize};

use crate::{TenantId, Timestamp};

/// The least that can be read and checked.
pub const CHUNK_BYTES: u32 = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Block {
    pub hash: [u8; blake3::OUT_LEN],
    pub len: u32,
}

/// Tenants share no blocks, so none can learn what another stores.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockKey {
    pub tenant: TenantId,
    pub block: Block,
}

/// Whole chunks of a block.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub key: BlockKey,
    chunks: Range<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredFile {
    /// Whose blocks these are.
    pub owner: TenantId,
    pub copies: u8,
    pub modified: Timestamp,
    pub blocks: Vec<Block>,
}

/// Empty for a block of one chunk.
#[derive(Debug, Clone)]
pub struct Outline {
    pub block: Block,
    chunks: Vec<ChainingValue>,
}

/// Makes an outline from a block's content, given in order and in whole chunks.
pub struct Outliner {
    outline: Outline,
}

/// Bytes that are not what their name says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Damaged;

impl Block {
    pub fn of(self, tenant: TenantId) -> BlockKey {
        BlockKey { tenant, block: self }
    }

    pub fn file_name(self) -> String {
        format!("{self}-{}", self.len)
    }

    pub fn from_file_name(name: &str) -> Option<Self> {
        let (hash, len) = name.split_once('-')?;
        Some(Self { hash: blake3::Hash::from_hex(hash).ok()?.into(), len: len.parse().ok()? })
    }

    pub fn outline_bytes(self) -> usize {
        match self.len.div_ceil(CHUNK_BYTES) {
            ..=1 => 0,
            chunks => chunks as usize * size_of::<ChainingValue>(),
        }
    }
}

impl BlockKey {
    pub fn bytes(self) -> u64 {
        self.block.len.into()
    }

    pub fn whole(self) -> Span {
        self.covering(0..self.block.len)
    }

    pub fn covering(self, bytes: Range<u32>) -> Span {
        Span { key: self, chunks: bytes.start / CHUNK_BYTES..bytes.end.div_ceil(CHUNK_BYTES) }
    }
}

impl Span {
    /// Always inside the block.
    pub fn range(&self) -> Range<u32> {
        let offset = |chunk: u32| chunk.saturating_mul(CHUNK_BYTES).min(self.key.block.len);
        offset(self.chunks.start)..offset(self.chunks.end.max(self.chunks.start))
    }

    /// A span travels as its block's outline and then its content.
    pub fn wire_bytes(&self) -> u64 {
        (self.key.block.outline_bytes() + self.range().len()) as u64
    }
}

impl StoredFile {
    pub fn size(&self) -> u64 {
        self.blocks.iter().map(|block| u64::from(block.len)).sum()
    }

    pub fn keys(&self) -> impl Iterator<Item = BlockKey> + Clone {
        self.blocks.iter().map(|block| block.of(self.owner))
    }

    /// The blocks that hold these bytes of the file, each with its part of them.
    pub fn blocks_of(&self, bytes: Range<u64>) -> impl Iterator<Item = (BlockKey, Range<u32>)> {
        let placed = self.keys().scan(0, |end, key| {
            let start = std::mem::replace(end, *end + key.bytes());
            Some((start, key))
        });
        let within = |offset: u64, start, key: BlockKey| {
            offset.saturating_sub(start).min(key.bytes()) as u32
        };
        (placed.take_while(move |(start, _)| *start < bytes.end))
            .map(move |(start, key)| {
                (key, within(bytes.start, start, key)..within(bytes.end, start, key))
            })
            .filter(|(_, part)| !part.is_empty())
    }
}

impl Outline {
    pub fn of(content: &[u8]) -> Self {
        let mut outliner = Outliner::new(content.len() as u32);
        outliner.push(content);
        outliner.finish()
    }

    pub fn from_bytes(block: Block, bytes: &[u8]) -> Result<Self, Damaged> {
        let chunks = bytes.as_chunks().0.to_vec();
        let fits = bytes.len() == block.outline_bytes()
            && (chunks.is_empty() || root(&chunks) == block.hash);
        if fits { Ok(Self { block, chunks }) } else { Err(Damaged) }
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.chunks.as_flattened()
    }

    /// `content` is whole chunks, the first of which starts at `offset`.
    pub fn check(&self, offset: u32, content: &[u8]) -> Result<(), Damaged> {
        let is_sound = match self.chunks.is_empty() {
            true => content.is_empty() || blake3::hash(content) == self.block.hash,
            false => ((offset / CHUNK_BYTES) as usize..)
                .zip(content.chunks(CHUNK_BYTES as usize))
                .all(|(index, chunk)| self.chunks.get(index) == Some(&hash_chunk(index, chunk))),
        };
        if is_sound { Ok(()) } else { Err(Damaged) }
    }
}

impl Outliner {
    pub fn new(len: u32) -> Self {
        Self { outline: Outline { block: Block { hash: Default::default(), len }, chunks: vec![] } }
    }

    pub fn push(&mut self, content: &[u8]) {
        let Outline { block, chunks } = &mut self.outline;
        if block.len <= CHUNK_BYTES {
            block.hash = blake3::hash(content).into();
            return;
        }
        for chunk in content.chunks(CHUNK_BYTES as usize) {
            chunks.push(hash_chunk(chunks.len(), chunk));
        }
    }

    pub fn finish(mut self) -> Outline {
        if !self.outline.chunks.is_empty() {
            self.outline.block.hash = root(&self.outline.chunks).into();
        }
        self.outline
    }
}

fn hash_chunk(index: usize, chunk: &[u8]) -> ChainingValue {
    let offset = index as u64 * u64::from(CHUNK_BYTES);
    blake3::Hasher::new().set_input_offset(offset).update(chunk).finalize_non_root()
}

fn root(chunks: &[ChainingValue]) -> blake3::Hash {
    let [left, right] = children(chunks);
    hazmat::merge_subtrees_root(&left, &right, Mode::Hash)
}

/// The left child of a node covers the largest power of two that leaves something for the right.
fn children(chunks: &[ChainingValue]) -> [ChainingValue; 2] {
    let (left, right) = chunks.split_at(chunks.len().next_power_of_two() / 2);
    [left, right].map(|side| match side {
        [only] => *only,
        _ => {
            let [left, right] = children(side);
            hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash)
        }
    })
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        blake3::Hash::from(self.hash).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_named_by_blake3_and_any_flipped_bit_is_found() {
        let mut random = fastrand::Rng::with_seed(1);
        let chunk = CHUNK_BYTES as usize;
        let edges = [1, chunk - 1, chunk, chunk + 1, 2 * chunk, 4 * chunk + 1, 7 * chunk];
        for len in edges.into_iter().chain([(); 8].map(|()| random.usize(1..12 * chunk))) {
            let mut content = vec![0; len];
            random.fill(&mut content);
            let outline = Outline::of(&content);
            assert_eq!(blake3::hash(&content), outline.block.hash);

            let at = random.u32(..len as u32);
            let range = outline.block.of(TenantId::ADMIN).covering(at..at + 1).range();
            let part = range.start as usize..range.end as usize;
            let received = Outline::from_bytes(outline.block, outline.as_bytes()).unwrap();
            assert_eq!(received.check(range.start, &content[part.clone()]), Ok(()));
            content[at as usize] ^= 4;
            assert_eq!(received.check(range.start, &content[part]), Err(Damaged));

            let mut forged = Outline::of(&content).as_bytes().to_vec();
            forged.resize(forged.len().max(1), 0);
            assert!(Outline::from_bytes(outline.block, &forged).is_err());
        }
    }
}
