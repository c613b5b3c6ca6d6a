//! Compiled modules, each named by the BLAKE3 hash of its source and by its compiler.
//!
//! Loading an entry runs it, so the folder is private, and an entry ends in a hash of its code
//! that is checked first. A damaged entry is a miss.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    time::SystemTime,
};

use mr_plan::limits;

use crate::local::create_private;

pub struct CompileCache {
    folder: PathBuf,
}

/// Takes the hash off the end of some code, if it is that code's.
pub fn checked(mut code: Vec<u8>) -> Option<Vec<u8>> {
    let hash = code.split_off(code.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::hash(&code) == *hash.as_slice()).then_some(code)
}

impl CompileCache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn has(&self, entry: &str) -> bool {
        self.folder.join(entry).exists()
    }

    pub fn load(&self, entry: &str) -> Option<Vec<u8>> {
        let path = self.folder.join(entry);
        let code = fs::read(&path).ok()?;
        let _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        checked(code)
    }

    pub fn save(&self, entry: &str, code: &[u8]) -> io::Result<()> {
        create_private(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(blake3::hash(code).as_bytes())?;
        file.persist(self.folder.join(entry))?;

        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let metadata = entry.metadata()?;
            Ok((metadata.modified()?, metadata.len(), entry.path()))
        };
        let mut entries =
            fs::read_dir(&self.folder)?.map(describe).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        let mut kept = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            kept += bytes;
            if kept > limits::CACHE_BYTES {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
