//! Copies a file or a folder to this machine. It is built beside its place, and appears whole.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use futures_util::TryStreamExt;
use mr_engine::local::{OwnFolder, Syncer};
use mr_model::{Existing, Listed};
use mr_plan::{Context, Failure, Result};
use mr_store::disk;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::{Client, next_file};

/// With more entries than this, syncing the whole file system is quicker than syncing each.
const SYNCED_SINGLY: usize = 64;
const WRITEBACK_BYTES: u64 = 8 << 20;

impl Client {
    /// `listing` is all that a path holds. This writes to the disk on the caller's thread.
    pub async fn get(&self, listing: &[Listed], target: &Path, existing: Existing) -> Result<()> {
        let unwritable = || format!("cannot write {}", target.display());
        let is_taken = target.symlink_metadata().is_ok();
        if is_taken && existing == Existing::Refuse {
            return Err(Failure::job(format!("{} already exists", target.display()))
                .hint("choose another name, or replace it with --overwrite"));
        }
        let target = std::path::absolute(target).context(unwritable)?;
        let (Some(parent), Some(_)) = (target.parent(), target.file_name()) else {
            return Err(Failure::usage(unwritable()).hint("give it a name"));
        };
        fs::create_dir_all(parent).context(unwritable)?;
        let staging = OwnFolder::beside(parent, &target).context(unwritable)?;
        let staging = staging
            .ok_or_else(|| Failure::job("another mr is writing it").context(unwritable()))?;
        let whole = staging.path.join("whole");
        let syncer = Syncer::default();

        let mut contents = self.read_files(listing.iter().filter_map(|entry| entry.file.as_ref()));
        let mut written = Vec::new();
        for Listed { path, file } in listing {
            let below = path.below(&listing[0].path);
            let place = match below
                .ok_or_else(|| Failure::job(format!("{path} lies outside of what was asked for")))?
            {
                "" => whole.clone(),
                below => whole.join(below),
            };
            if let Some(file) = file {
                let mut handle = File::create_new(&place).context(unwritable)?;
                let mut pieces = next_file(&mut contents, file.size());
                let (unreadable, mut length, mut flushed) =
                    (|| format!("cannot read {path}"), 0, 0);
                while let Some(piece) = pieces.try_next().await.context(unreadable)? {
                    handle.write_all(&piece).context(unwritable)?;
                    length += piece.len() as u64;
                    if length - flushed >= WRITEBACK_BYTES {
                        // From the start, so that the pages which are on disk by now are used again.
                        mr_files::start_writeback(&handle, 0..length);
                        syncer.start(&place);
                        flushed = length;
                    }
                }
            } else {
                fs::create_dir(&place).context(unwritable)?;
            }
            written.push(place);
        }

        let commit = || -> io::Result<()> {
            match written.len() {
                #[cfg(target_os = "linux")]
                SYNCED_SINGLY.. => rustix::fs::syncfs(File::open(&whole)?)?,
                _ => written.iter().try_for_each(|place| disk::sync(place))?,
            }
            syncer.finish()?;
            // What is replaced ends up in the staging folder, and goes with it.
            let flags = if is_taken { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE };
            renameat_with(CWD, &whole, CWD, &target, flags)?;
            disk::sync(parent)
        };
        commit().context(unwritable)
    }
}
