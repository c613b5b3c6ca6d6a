//! How blocks get in: checked, written under a temporary name, synced, renamed, and then known.

use std::{
    collections::BTreeSet,
    fmt,
    io::{self, Read, Write},
    path::Path,
};

use bytes::{Buf, Bytes};
use mr_model::{BlockKey, Outline, TenantId};

use crate::{
    Store, disk,
    folder::{Folder, Incoming},
    receive, small,
};

/// Each holds a descriptor.
const UNSYNCED_FILES: usize = 128;
const UNSYNCED_SMALL_BYTES: u64 = 8 << 20;

#[derive(Debug)]
pub enum WriteError {
    Full,
    Disk(io::Error),
    /// The bytes stopped coming.
    Source(io::Error),
    Damaged(BlockKey),
}

/// A source for [`Store::write`] that comes in pieces.
pub struct Pieces<I> {
    pieces: I,
    current: Bytes,
}

/// Blocks that are synced together.
#[derive(Default)]
struct Batch<'a> {
    files: Vec<(BlockKey, Incoming<'a>)>,
    small: Vec<(BlockKey, Vec<u8>)>,
    small_bytes: u64,
}

impl Store {
    /// Takes whole blocks from `source`, as [`Store::read`] gives them. After an error some may
    /// have been kept.
    pub fn write(
        &self,
        blocks: impl IntoIterator<Item = BlockKey>,
        source: &mut impl Read,
    ) -> Result<(), WriteError> {
        let mut batch = Batch::default();
        for key in blocks {
            let span = key.whole();
            if small::fits(key) {
                let mut content = Vec::new();
                receive(&span, source, |chunk| content.write_all(chunk))?;
                batch.small.push((key, content));
                batch.small_bytes += key.bytes();
            } else {
                let mut incoming = self.folder_for(key)?.create(span.wire_bytes())?;
                let outline = receive(&span, source, |chunk| incoming.append(chunk))?;
                incoming.append(outline.as_bytes()).map_err(WriteError::Disk)?;
                batch.files.push((key, incoming));
            }
            if batch.files.len() == UNSYNCED_FILES || batch.small_bytes >= UNSYNCED_SMALL_BYTES {
                self.keep(std::mem::take(&mut batch))?;
            }
        }
        self.keep(batch)
    }

    /// Makes a block of the very file that `outline` was taken from, which spares copying and
    /// hashing it again. `false` if it has to be written after all, as when it goes to another disk.
    pub fn adopt(&self, tenant: TenantId, outline: &Outline, path: &Path) -> bool {
        let key = outline.block.of(tenant);
        let adopt = || {
            let mut incoming = self.folder_for(key)?.take(path, key.block)?;
            incoming.append(outline.as_bytes()).map_err(WriteError::Disk)?;
            self.keep(Batch { files: vec![(key, incoming)], ..Batch::default() })
        };
        !small::fits(key) && adopt().is_ok()
    }

    /// A damaged copy is replaced where it is, so that no folder keeps an old one.
    fn folder_for(&self, key: BlockKey) -> Result<&Folder, WriteError> {
        let same = self.folders.iter().find(|folder| folder.path_of(key).exists());
        same.or(self.folders.iter().max_by_key(|folder| folder.room())).ok_or(WriteError::Full)
    }

    fn keep(&self, Batch { files, small, small_bytes }: Batch) -> Result<(), WriteError> {
        // Pages are half full at worst.
        if self.folders[0].room() < 2 * small_bytes {
            return Err(WriteError::Full);
        }
        let keep = || {
            let synced = files.into_iter().map(|(key, incoming)| Ok((key, incoming.sync()?)));
            let synced = synced.collect::<io::Result<Vec<_>>>()?;
            let mut keys: Vec<BlockKey> = small.iter().map(|(key, _)| *key).collect();
            let mut parents = BTreeSet::new();

            let _no_deletes = self.changing.read();
            for (key, file) in synced {
                parents.extend(file.place(key)?.parent().map(Path::to_owned));
                keys.push(key);
            }
            parents.iter().try_for_each(|parent| disk::sync(parent))?;
            self.small.change(&small, &[])?;
            self.update(|holdings| keys.iter().for_each(|key| holdings.record(*key, false)));
            Ok(())
        };
        keep().map_err(WriteError::Disk)
    }
}

impl<I> Pieces<I> {
    pub fn new(pieces: I) -> Self {
        Self { pieces, current: Bytes::new() }
    }
}

impl<I: Iterator<Item = io::Result<Bytes>>> Read for Pieces<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.is_empty() {
            let Some(piece) = self.pieces.next() else { break };
            self.current = piece?;
        }
        (&mut self.current).reader().read(buffer)
    }
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Full => f.write_str("its disks are full"),
            Self::Disk(error) => write!(f, "its disk failed: {error}"),
            Self::Source(error) => write!(f, "a block was cut short: {error}"),
            Self::Damaged(key) => write!(f, "block {} does not match its hash", key.block),
        }
    }
}

impl std::error::Error for WriteError {}
