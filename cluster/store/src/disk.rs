//! Files that survive a loss of power, and a disk that is full.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, FileExt},
    path::Path,
    sync::Mutex,
};

use mr_model::Stored;
use mr_plan::{Context, Result};

/// Space that is taken now, to be given up to the catalog when something else has filled the disk.
pub struct Reserve {
    file: Mutex<File>,
    bytes: u64,
}

impl Reserve {
    /// What any change to a database may need beside its content.
    const MARGIN: u64 = 1 << 20;

    pub fn open(path: &Path, bytes: u64) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        let reserve = Self { file: Mutex::new(file), bytes };
        reserve.refill();
        Ok(reserve)
    }

    /// Whether `bytes` fit without it.
    pub fn has_room(&self, bytes: u64) -> bool {
        available_beside(&self.file.lock().expect("a panic ends the daemon"))
            >= bytes + Self::MARGIN
    }

    /// Gives up as much as it takes for `bytes` to fit, or all that it has.
    pub fn make_room(&self, bytes: u64) {
        let file = self.file.lock().expect("a panic ends the daemon");
        let lacking = (bytes + Self::MARGIN).saturating_sub(available_beside(&file));
        let held = file.metadata().map_or(0, |metadata| metadata.len());
        if lacking > 0 {
            let _ = file.set_len(held.saturating_sub(lacking));
        }
    }

    /// Takes back what it gave up, once the disk has room again.
    pub fn refill(&self) {
        let file = self.file.lock().expect("a panic ends the daemon");
        let held = file.metadata().map_or(0, |metadata| metadata.len());
        let spare = available_beside(&file).saturating_sub(4 * Self::MARGIN);
        let wanted = self.bytes.min(held + spare);
        if wanted > held {
            // Without it the node still works, until the disk is full.
            let flags = rustix::fs::FallocateFlags::empty();
            let _ = rustix::fs::fallocate(&*file, flags, held, wanted - held)
                .or_else(|_| file.write_all_at(&vec![1; (wanted - held) as usize], held));
        }
    }
}

/// `None` if there is no such file.
pub fn load<T: Stored>(path: &Path) -> Result<Option<T>> {
    let load = || match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => T::unseal(&bytes?).map(Some),
    };
    load().context(|| format!("cannot read {}", path.display()))
}

pub fn save(path: &Path, value: &impl Stored) -> Result<()> {
    replace(path, &value.seal())
}

/// Writes a file for its owner's eyes only. It is whole or as it was, whenever the power goes.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(&path)?;
        sync(folder)
    };
    replace().context(|| format!("cannot write {}", path.display()))
}

/// Creates a folder and its parents for their owner only, and syncs them.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let Some(parent) = path.parent().filter(|_| !path.is_dir()) else { return Ok(()) };
    create_folder(parent)?;
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    sync(parent)
}

/// Creates a folder, or removes what is in it.
pub fn empty_folder(path: &Path) -> io::Result<()> {
    if path.exists() {
        fs::remove_dir_all(path)?;
    }
    create_folder(path)
}

pub fn open_database(path: &Path) -> io::Result<redb::Database> {
    const CACHE_BYTES: usize = 16 << 20;
    let database = redb::Builder::new().set_cache_size(CACHE_BYTES).create(path);
    path.parent().map_or(Ok(()), sync)?;
    database.map_err(io::Error::other)
}

pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// 0 for a disk that does not answer.
pub fn available(path: &Path) -> u64 {
    File::open(path).map_or(0, |file| available_beside(&file))
}

fn available_beside(file: &File) -> u64 {
    rustix::fs::fstatvfs(file).map_or(0, |space| space.f_bavail * space.f_frsize)
}
