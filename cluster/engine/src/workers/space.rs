//! The room that tasks' files take.

use std::{collections::HashMap, os::unix::fs::MetadataExt, path::Path, sync::Mutex};

use mr_plan::{Failure, FileId, Result, show_size};

#[derive(Default)]
pub struct Space(Mutex<Sizes>);

#[derive(Default)]
struct Sizes {
    each: HashMap<FileId, u64>,
    total: u64,
}

impl Space {
    /// Looks at one file again. Fails if it has grown, and its disk has neither `keep_free` nor a
    /// fiftieth left.
    pub fn measure(&self, file: FileId, path: &Path, keep_free: u64) -> Result<()> {
        // Blocks, not length: a copy of part of a map's output has holes.
        let bytes = path.metadata().map_or(0, |metadata| metadata.blocks() * 512);
        let (before, total) = self.set(file, Some(bytes));
        if bytes > before
            && let Ok(disk) = rustix::fs::statvfs(path)
            && let keep_free = keep_free.min(disk.f_blocks * disk.f_frsize / 50)
            && disk.f_bavail * disk.f_frsize < keep_free
        {
            let (total, keep_free) = (show_size(total), show_size(keep_free));
            return Err(Failure::system(format!(
                "the disk is full: scratch files take {total}, and less than {keep_free} is left"
            ))
            .hint("free some space, or choose another disk for scratch files"));
        }
        Ok(())
    }

    /// Whether all are within `--max-scratch`.
    pub fn check_within(&self, most: u64) -> Result<()> {
        if self.total() > most {
            let most = show_size(most);
            return Err(Failure::job(format!("the job needs more than {most} of scratch space"))
                .hint("look for a loop that does not end, or raise --max-scratch"));
        }
        Ok(())
    }

    pub fn forget(&self, file: FileId) {
        self.set(file, None);
    }

    pub fn total(&self) -> u64 {
        self.0.lock().expect("nothing panics while it holds the sizes").total
    }

    /// Returns what the file took before, and what all take now.
    fn set(&self, file: FileId, bytes: Option<u64>) -> (u64, u64) {
        let Sizes { each, total } =
            &mut *self.0.lock().expect("nothing panics while it holds the sizes");
        let before = each.remove(&file).unwrap_or(0);
        each.extend(bytes.map(|bytes| (file, bytes)));
        *total = *total + bytes.unwrap_or(0) - before;
        (before, *total)
    }
}
