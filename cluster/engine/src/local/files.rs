//! The files that tasks know by id: the user's, read in place, and those that tasks write.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
    sync::{
        Arc, RwLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use dashmap::DashMap;
use mr_files::Stamp;
use mr_model::Existing;
use mr_plan::{Context, Failure, FileId, FileRef, Part, Result, Window, limits};

use super::{Elsewhere, output::Staging, scratch::OwnFolder};
use crate::{
    result::name_parts,
    workers::{Purpose, Space, TaskFiles},
};

const UNPOISONED: &str = "nothing panics while it holds the folders";

pub struct Files {
    entries: DashMap<FileId, Entry>,
    borrowed: DashMap<FileId, Arc<dyn Elsewhere>>,
    next_id: AtomicU64,
    space: Space,
    max_scratch: u64,
    /// `None` once closed. Closing waits for a commit, and nothing is created after it.
    folders: RwLock<Option<Folders>>,
}

struct Folders {
    staging: Option<Staging>,
    scratch: OwnFolder,
}

#[derive(Clone)]
struct Entry {
    path: PathBuf,
    /// For a file of the user's: its size and time when the job began.
    stamp: Option<Stamp>,
}

impl Files {
    pub fn new(scratch_root: &Path, max_scratch: u64) -> Result<Self> {
        let scratch = OwnFolder::scratch(scratch_root)
            .context(|| format!("cannot use {} for scratch files", scratch_root.display()))
            .map_err(|failure| failure.hint("choose another folder with --scratch or MR_HOME"))?;
        let folders = RwLock::new(Some(Folders { staging: None, scratch }));
        Ok(Self {
            entries: DashMap::new(),
            borrowed: DashMap::new(),
            next_id: AtomicU64::new(0),
            space: Space::default(),
            max_scratch,
            folders,
        })
    }

    /// Adds a file of the user's.
    pub fn adopt(&self, path: &Path, metadata: &Metadata) -> FileRef {
        let id = self.new_id();
        self.entries.insert(id, Entry { path: path.into(), stamp: Some(Stamp::of(metadata)) });
        FileRef { id, name: path.to_string_lossy().into(), len: metadata.len() }
    }

    pub fn borrow(&self, file: FileId, from: Arc<dyn Elsewhere>) {
        self.borrowed.insert(file, from);
    }

    /// Copies a stream to a scratch file.
    pub fn store(&self, stream: &mut impl Read, name: &str) -> Result<FileRef> {
        let (id, mut file) = self.create(Purpose::Scratch)?;
        Ok(FileRef { id, name: name.into(), len: io::copy(stream, &mut file)? })
    }

    pub fn claim_output(&self, folder: &Path, existing: Existing) -> Result<()> {
        let inputs: Vec<PathBuf> = self
            .entries
            .iter()
            .filter(|entry| entry.stamp.is_some())
            .map(|entry| entry.path.clone())
            .collect();
        let mut folders = self.folders.write().expect(UNPOISONED);
        let Folders { staging, scratch } = folders.as_mut().ok_or_else(Failure::interrupted)?;
        *staging = Some(Staging::claim(folder, existing, &inputs, scratch)?);
        Ok(())
    }

    pub fn commit(&self, parts: &[Part], extras: &[(&str, &[u8])]) -> Result<()> {
        let parts = (name_parts(parts).into_iter())
            .map(|(name, part)| Ok((name, self.entry(part.file.id)?.path)))
            .collect::<Result<Vec<_>>>()?;
        let folders = self.folders.read().expect(UNPOISONED);
        let staging = folders.as_ref().and_then(|folders| folders.staging.as_ref());
        staging.ok_or_else(Failure::interrupted)?.commit(&parts, extras)
    }

    pub fn close(&self) {
        self.folders.write().expect(UNPOISONED).take();
    }

    pub fn path_of(&self, file: FileId) -> Option<PathBuf> {
        self.entry(file).ok().map(|entry| entry.path)
    }

    pub fn new_folder(&self) -> Result<PathBuf> {
        let folders = self.folders.read().expect(UNPOISONED);
        let scratch = &folders.as_ref().ok_or_else(Failure::interrupted)?.scratch;
        let path = scratch.path.join(self.new_id().0.to_string());
        Ok(fs::create_dir(&path).map(|()| path)?)
    }

    fn new_id(&self) -> FileId {
        FileId(self.next_id.fetch_add(1, Relaxed))
    }

    fn entry(&self, id: FileId) -> Result<Entry> {
        let entry = self.entries.get(&id).map(|entry| entry.clone());
        entry.ok_or_else(|| Failure::system("a scratch file is gone"))
    }
}

impl TaskFiles for Files {
    fn create(&self, purpose: Purpose) -> Result<(FileId, File)> {
        let folders = self.folders.read().expect(UNPOISONED);
        let folder = match folders.as_ref().ok_or_else(Failure::interrupted)? {
            Folders { staging: Some(staging), .. } if purpose == Purpose::Part => staging.folder(),
            Folders { scratch, .. } => &scratch.path,
        };
        let id = self.new_id();
        let path = folder.join(id.0.to_string());
        let file =
            File::create_new(&path).context(|| format!("cannot create {}", path.display()))?;
        self.entries.insert(id, Entry { path, stamp: None });
        Ok((id, file))
    }

    fn open(&self, id: FileId, wanted: Range<u64>) -> Result<(File, Window)> {
        if let Some(elsewhere) = self.borrowed.get(&id).map(|from| from.clone()) {
            return elsewhere.open(id, wanted);
        }
        let Entry { path, stamp } = self.entry(id)?;
        File::open(&path).map(|file| (file, Window::WHOLE)).map_err(|error| match stamp {
            Some(_) => unreadable(&path, &error),
            None => Failure::system(format!("cannot open {}: {error}", path.display())),
        })
    }

    fn check_unchanged(&self, id: FileId) -> Result<()> {
        match self.entry(id) {
            Ok(Entry { path, stamp: Some(before) })
                if !fs::metadata(&path).is_ok_and(|now| Stamp::of(&now) == before) =>
            {
                Err(Failure::job(format!("{} changed while the job ran", path.display()))
                    .hint("run the job on a copy, or pipe the file to --input -"))
            }
            _ => Ok(()),
        }
    }

    fn remove(&self, id: FileId) {
        if let Some((_, entry)) = self.entries.remove_if(&id, |_, entry| entry.stamp.is_none()) {
            self.space.forget(id);
            // What cannot be removed now goes with its folder.
            let _ = fs::remove_file(entry.path);
        }
    }

    fn measure(&self, id: FileId) -> Result<()> {
        const KEEP_FREE: u64 = 512 << 20;
        /// A larger job waits for the disk anyway, and each sync would force its shuffle out too.
        const SYNCED_EARLY: u64 = 4 << 30;
        let Ok(Entry { path, .. }) = self.entry(id) else { return Ok(()) };
        self.space.measure(id, &path, KEEP_FREE)?;
        if self.space.total() < SYNCED_EARLY
            && let Some(Folders { staging: Some(staging), .. }) =
                &*self.folders.read().expect(UNPOISONED)
        {
            staging.grown(&path);
        }
        self.space.check_within(self.max_scratch)
    }

    fn fingerprint(&self, id: FileId) -> Result<blake3::Hash> {
        let content = self.open(id, 0..limits::MODULE_BYTES)?.0.take(limits::MODULE_BYTES + 1);
        Ok(blake3::Hasher::new().update_reader(content)?.finalize())
    }
}

/// Walkdir's own conversion gives an error whose text leaves out the reason.
pub fn cause(error: walkdir::Error) -> io::Error {
    error.into_io_error().unwrap_or_else(|| rustix::io::Errno::LOOP.into())
}

pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::job(format!("cannot read {}: {error}", path.display())).hint(match error.kind() {
        io::ErrorKind::NotFound => "check the path",
        _ => "check the path and its permissions",
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_walk_says_why() {
        let folder = tempfile::tempdir().unwrap();
        let mut walk = walkdir::WalkDir::new(folder.path().join("gone")).into_iter();
        let error = cause(walk.next().unwrap().unwrap_err());
        assert!(error.to_string().contains("No such file"), "{error}");
    }
}
