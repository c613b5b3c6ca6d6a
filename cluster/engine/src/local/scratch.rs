//! Folders that belong to one run.
//!
//! A run holds a lock on each. The system drops the lock however the run ends, so a folder that
//! can be locked was left behind, and whoever finds it removes it.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, symlink},
    path::{Path, PathBuf},
};

const PREFIX: &str = "mr-run-";
/// In a run's scratch folder, a link to where it was writing its result.
const STAGING_LINK: &str = "staging";
const STAGING_PREFIX: &str = ".mr-staging-";

/// Removed when dropped.
pub struct OwnFolder {
    pub path: PathBuf,
    _lock: File,
}

impl OwnFolder {
    /// A new scratch folder under `root`, after clearing those of dead runs.
    pub fn scratch(root: &Path) -> io::Result<Self> {
        create_private(root)?;
        for entry in fs::read_dir(root)?.flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
                // Dropping it clears it. One that resists may be another user's.
                let _ = Self::lock(entry.path());
            }
        }
        loop {
            let path = root.join(format!("{PREFIX}{:016x}", fastrand::u64(..)));
            DirBuilder::new().mode(0o700).create(&path)?;
            // Another run may take it for a dead one's before it is locked.
            if let Some(folder) = Self::lock(path)? {
                return Ok(folder);
            }
        }
    }

    /// A hidden folder in `folder`, in which to build `target`. `None` if a live run has it.
    pub fn beside(folder: &Path, target: &Path) -> io::Result<Option<Self>> {
        let name = blake3::hash(target.as_os_str().as_encoded_bytes()).to_hex();
        let path = folder.join(format!("{STAGING_PREFIX}{}", &name[..16]));
        drop(Self::lock(path.clone())?);
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(None),
            created => created.and_then(|()| Self::lock(path)),
        }
    }

    /// Lets whoever clears this folder find `staging` too.
    pub fn point_to(&self, staging: &Self) -> io::Result<()> {
        symlink(&staging.path, self.path.join(STAGING_LINK))
    }

    /// `None` if it is in use, or gone.
    fn lock(path: PathBuf) -> io::Result<Option<Self>> {
        let lock = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked?,
        }
        let locked = lock.metadata()?.ino();
        let is_still_there = fs::symlink_metadata(&path).is_ok_and(|now| now.ino() == locked);
        Ok(is_still_there.then(|| Self { path, _lock: lock }))
    }
}

impl Drop for OwnFolder {
    fn drop(&mut self) {
        if let Ok(staging) = fs::read_link(self.path.join(STAGING_LINK))
            && staging
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes()))
        {
            let _ = Self::lock(staging);
        }
        let _ = fs::remove_dir_all(&self.path);
    }
}

/// Creates a folder and its parents, for their owner only.
pub fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}
