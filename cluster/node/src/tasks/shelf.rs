//! One run's scratch files on this node: what its tasks write, and mirrors of others' map outputs.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use dashmap::DashMap;
use mr_client::Mirrors;
use mr_engine::workers::Space;
use mr_model::{NodeId, RunId, StoredFile, random_id};
use mr_net::protocol::FetchShuffle;
use mr_plan::{Cause, Context, Failure, FileId, Result};

use crate::Node;

pub struct Shelf {
    pub run: RunId,
    pub folder: PathBuf,
    pub mirrors: Mirrors,
    /// The job's files in the store, as far as tasks here have needed them.
    pub stored: DashMap<FileId, Arc<StoredFile>>,
    pub space: Space,
}

impl Shelf {
    pub fn create(scratch: &Path, run: RunId) -> Result<Self> {
        // Never the folder of an earlier shelf, which may still be being cleared.
        let folder = scratch.join(format!("{}-{:x}", run.job, random_id::<u64>()));
        fs::create_dir(&folder).context(|| format!("cannot create {}", folder.display()))?;
        let mirrors = Mirrors::new(folder.clone());
        Ok(Self { run, folder, mirrors, stored: DashMap::new(), space: Space::default() })
    }

    pub fn path(&self, file: FileId) -> PathBuf {
        self.mirrors.path(file)
    }

    pub fn bytes(&self) -> u64 {
        self.space.total()
    }

    /// Fails if the file has outgrown the disk, or the tenant's quota.
    pub fn measure(&self, node: &Node, file: FileId) -> Result<()> {
        self.space.measure(file, &self.path(file), node.config.keep_free.0)?;
        let tenant = self.run.tenant;
        super::check_scratch(node, tenant, 0)
    }

    pub async fn mirror(
        &self,
        node: &Node,
        holder: NodeId,
        mut wanted: FetchShuffle,
    ) -> Result<()> {
        let Some(first) = wanted.maps.first() else { return Ok(()) };
        let holder =
            node.contact_of(holder).map_err(|gone| Failure::new(Cause::Lost(first.id), gone))?;
        let there = holder.address.ip();
        wanted.may_compress = !there.is_loopback() && there != node.contact.address.ip();
        self.mirrors.fetch(&node.data.peers, holder, &wanted).await?;
        wanted.maps.iter().try_for_each(|map| self.measure(node, map.id))
    }

    pub fn remove(&self, file: FileId) {
        self.space.forget(file);
        self.mirrors.forget(file);
        // What cannot be removed now goes with the folder.
        let _ = fs::remove_file(self.path(file));
    }

    pub fn remove_on_drop(self: &Arc<Self>, files: Vec<FileId>) -> impl Drop + use<> {
        struct Removal(Arc<Shelf>, Vec<FileId>);
        impl Drop for Removal {
            fn drop(&mut self) {
                let (shelf, files) = (self.0.clone(), std::mem::take(&mut self.1));
                tokio::task::spawn_blocking(move || {
                    files.into_iter().for_each(|file| shelf.remove(file))
                });
            }
        }
        Removal(self.clone(), files)
    }

    pub fn clear(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// A task that was still ending may have added a file while it was cleared.
impl Drop for Shelf {
    fn drop(&mut self) {
        self.clear();
    }
}
