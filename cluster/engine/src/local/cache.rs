//! Compiled modules, each named by the BLAKE3 hash of its source and by its compiler.
//!
//! Loading an entry runs it, so the folder is private, and an entry ends in a hash of its code
//! that is checked first. A damaged entry is a miss.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use mr_plan::{Failure, FileRef, Report, Result, Task, limits, show_size};

use super::{files::Files, scratch::create_private, session::Session};
use crate::dispatcher::wrong_report;

/// Past this, the entries that were used longest ago go.
const CACHE_BYTES: u64 = 2 << 30;

pub struct CompileCache {
    folder: PathBuf,
}

impl CompileCache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn compile(
        &self,
        session: &mut Session,
        files: &Files,
        module: &FileRef,
    ) -> Result<Report> {
        if module.len > limits::MODULE_BYTES {
            return Err(Failure::job(format!(
                "a module may be {}",
                show_size(limits::MODULE_BYTES)
            ))
            .hint("give the .wasm file that building the job produced"));
        }
        let hash = blake3::Hasher::new().update_reader(files.open(module.id)?)?.finalize();
        let entry = self.folder.join(format!("{hash}-{}", session.compiler()?));
        // The job gets a copy, which no other run can evict or replace under it.
        if let Some(code) = load(&entry) {
            return files.store(&mut code.as_slice(), "").map(Report::Compiled);
        }
        let Report::Compiled(compiled) = session.run(&Task::Compile { module: module.clone() })?
        else {
            return Err(wrong_report());
        };
        let mut code = Vec::new();
        files.open(compiled.id)?.read_to_end(&mut code)?;
        // A cache that cannot be written only makes the next run slower.
        let _ = self.save(&entry, &code);
        Ok(Report::Compiled(compiled))
    }

    fn save(&self, entry: &Path, code: &[u8]) -> io::Result<()> {
        create_private(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(blake3::hash(code).as_bytes())?;
        file.persist(entry)?;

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
            if kept > CACHE_BYTES {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn load(entry: &Path) -> Option<Vec<u8>> {
    let mut code = fs::read(entry).ok()?;
    let hash = code.split_off(code.len().checked_sub(blake3::OUT_LEN)?);
    let _ = fs::File::open(entry).and_then(|file| file.set_modified(SystemTime::now()));
    (blake3::hash(&code) == *hash.as_slice()).then_some(code)
}
