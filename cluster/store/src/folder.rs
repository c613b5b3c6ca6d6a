//! One data folder: `owner`, `blocks/TENANT/HASH-LENGTH`, and `incoming/` for what is not whole.
//! A block's file is its content, then its outline.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use mr_model::{Block, BlockKey, ClusterId, NodeId, Stored, TenantId, random_id};
use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempPath};

use crate::{WriteError, disk};

/// Keeps a folder from being taken for another node's. Its version is that of the whole layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    pub cluster: ClusterId,
    pub node: NodeId,
}

impl Stored for Owner {
    const NAME: &str = "data-folder";
    const VERSION: u32 = 1;
}

pub struct Folder {
    blocks: PathBuf,
    incoming: PathBuf,
    pub device: u64,
    keep_free: u64,
    /// What the files being written will yet take.
    promised: AtomicU64,
}

pub struct Incoming<'a> {
    file: NamedTempFile,
    promise: Promise<'a>,
    written: u64,
    flushed: u64,
}

/// Whole and on the disk, but still under a temporary name.
pub struct Synced<'a> {
    path: TempPath,
    folder: &'a Folder,
}

struct Promise<'a> {
    folder: &'a Folder,
    bytes: u64,
}

impl Folder {
    pub fn open(path: &Path, owner: Owner, keep_free: u64) -> Result<Self> {
        disk::create_folder(path)?;
        let mark = path.join("owner");
        match disk::load::<Owner>(&mark)? {
            None => disk::save(&mark, &owner)?,
            Some(found) if found == owner => {}
            Some(Owner { cluster, node }) => {
                return Err(Failure::job(format!(
                    "it belongs to node {node} of cluster {cluster}"
                ))
                .hint("give each node folders of its own"));
            }
        }
        let (blocks, incoming) = (path.join("blocks"), path.join("incoming"));
        disk::create_folder(&blocks)?;
        disk::empty_folder(&incoming)?;
        let device = fs::metadata(path)?.dev();
        Ok(Self { blocks, incoming, device, keep_free, promised: AtomicU64::new(0) })
    }

    pub fn scan(&self, mut found: impl FnMut(BlockKey)) -> io::Result<()> {
        for folder in fs::read_dir(&self.blocks)? {
            let folder = folder?;
            let name = folder.file_name();
            let tenant = name.to_str().and_then(|name| u64::from_str_radix(name, 16).ok());
            let Some(tenant) = tenant.map(TenantId) else { continue };
            // The daemon may have died between a rename and its sync.
            disk::sync(&folder.path())?;
            for file in fs::read_dir(folder.path())? {
                let block = file?.file_name().to_str().and_then(Block::from_file_name);
                block.into_iter().for_each(|block| found(block.of(tenant)));
            }
        }
        Ok(())
    }

    pub fn path_of(&self, key: BlockKey) -> PathBuf {
        self.blocks.join(format!("{}/{}", key.tenant, key.block.file_name()))
    }

    pub fn room(&self) -> u64 {
        disk::available(&self.blocks).saturating_sub(self.keep_free + self.promised.load(Relaxed))
    }

    /// Space is set aside before anything is written.
    pub fn create(&self, bytes: u64) -> Result<Incoming<'_>, WriteError> {
        let promise = self.promise(bytes)?;
        let file = NamedTempFile::new_in(&self.incoming).map_err(WriteError::Disk)?;
        Ok(Incoming { file, promise, written: 0, flushed: 0 })
    }

    /// Moves in a file that has a block's content, and lacks only its outline.
    pub fn take(&self, path: &Path, block: Block) -> Result<Incoming<'_>, WriteError> {
        let promise = self.promise(block.outline_bytes() as u64)?;
        let move_to = |name: &Path| {
            let file = fs::File::options().append(true).open(path)?;
            fs::rename(path, name).map(|()| file)
        };
        let file = tempfile::Builder::new().rand_bytes(24).make_in(&self.incoming, move_to);
        let written = block.len.into();
        Ok(Incoming { file: file.map_err(WriteError::Disk)?, promise, written, flushed: written })
    }

    /// Takes a block away, if it is here. Its space comes free when the result is dropped.
    pub fn discard(&self, key: BlockKey) -> io::Result<Option<TempPath>> {
        let aside = self.incoming.join(random_id::<u64>().to_string());
        match fs::rename(self.path_of(key), &aside) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            // A full disk may have no room for the new name.
            Err(_) => fs::remove_file(self.path_of(key)).map(|()| None),
            Ok(()) => TempPath::try_from_path(aside).map(Some),
        }
    }

    fn promise(&self, bytes: u64) -> Result<Promise<'_>, WriteError> {
        self.promised.fetch_add(bytes, Relaxed);
        let promise = Promise { folder: self, bytes };
        if self.room() == 0 { Err(WriteError::Full) } else { Ok(promise) }
    }
}

impl<'a> Incoming<'a> {
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        const STRIDE: u64 = 4 << 20;
        self.file.as_file().write_all(bytes)?;
        self.written += bytes.len() as u64;
        self.promise.fulfil(bytes.len() as u64);
        if self.written - self.flushed >= STRIDE || self.promise.bytes == 0 {
            mr_files::start_writeback(self.file.as_file(), self.flushed..self.written);
            self.flushed = self.written;
        }
        Ok(())
    }

    pub fn sync(self) -> io::Result<Synced<'a>> {
        self.file.as_file().sync_data()?;
        Ok(Synced { path: self.file.into_temp_path(), folder: self.promise.folder })
    }
}

impl Synced<'_> {
    /// Returns its path, whose folder has yet to be synced.
    pub fn place(self, key: BlockKey) -> io::Result<PathBuf> {
        let path = self.folder.path_of(key);
        disk::create_folder(path.parent().expect("it is in its tenant's folder"))?;
        self.path.persist(&path)?;
        Ok(path)
    }
}

impl Promise<'_> {
    fn fulfil(&mut self, bytes: u64) {
        self.bytes -= bytes;
        self.folder.promised.fetch_sub(bytes, Relaxed);
    }
}

impl Drop for Promise<'_> {
    fn drop(&mut self) {
        self.fulfil(self.bytes);
    }
}
