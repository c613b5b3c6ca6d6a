//! The site that is this machine: worker processes, files read in place, and a scratch folder.
//!
//! After kill -9 nothing is visible: the workers notice and exit, and the next run removes the
//! scratch folder and any half-written result.

mod files;
mod inputs;
mod output;
pub mod pattern;
mod scratch;
mod syncer;

use std::{
    fs::File,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use futures_util::{FutureExt, future::BoxFuture};
use mr_model::{Existing, NodeId};
use mr_plan::{FileId, FileRef, Part, Report, Result, Task, Window};

use self::files::Files;
pub use self::{
    inputs::Found,
    output::Staging,
    scratch::{OwnFolder, create_private},
    syncer::Syncer,
};
use crate::{
    Site, Watch,
    workers::{TaskFiles, WorkerCommand, Workers},
};

pub struct LocalConfig {
    pub worker: WorkerCommand,
    pub slots: u64,
    pub scratch: PathBuf,
    /// What tasks' files may take together.
    pub max_scratch: u64,
    pub cache: PathBuf,
}

pub struct LocalSite {
    slots: u64,
    pub workers: Arc<Workers>,
    files: Arc<Files>,
}

/// Holds files that are not on this machine.
pub trait Elsewhere: Send + Sync {
    /// As [`TaskFiles::open`].
    fn open(&self, file: FileId, wanted: Range<u64>) -> Result<(File, Window)>;
}

impl LocalSite {
    pub fn new(
        LocalConfig { worker, slots, scratch, max_scratch, cache }: LocalConfig,
    ) -> Result<Self> {
        let files = Arc::new(Files::new(&scratch, max_scratch)?);
        Ok(Self { slots, workers: Workers::new(worker, cache), files })
    }

    /// The files of an input: a file, a folder, a pattern, or `-` for standard input.
    pub fn find(&self, path: &Path) -> Result<Found> {
        inputs::find(&self.files, path)
    }

    /// One file, such as a module.
    pub fn file(&self, path: &Path) -> Result<FileRef> {
        inputs::single(&self.files, path)
    }

    /// Lets tasks read a file in place. Its id should be from [`random_file_id`](crate::workers::random_file_id).
    pub fn borrow(&self, file: FileId, from: Arc<dyn Elsewhere>) {
        self.files.borrow(file, from);
    }

    /// Claims the folder for the result. Call it once the job's inputs have been found.
    pub fn claim_output(&self, folder: &Path, existing: Existing) -> Result<()> {
        self.files.claim_output(folder, existing)
    }

    /// Syncs the parts and these further files, and makes them appear as the claimed folder.
    pub fn commit(&self, parts: &[Part], extras: &[(&str, &[u8])]) -> Result<()> {
        self.files.commit(parts, extras)
    }

    /// Opens a file that a task wrote.
    pub fn open(&self, file: &FileRef) -> Result<File> {
        Ok(self.files.open(file.id, 0..file.len)?.0)
    }

    /// `None` for a file that is borrowed.
    pub fn path_of(&self, file: FileId) -> Option<PathBuf> {
        self.files.path_of(file)
    }

    /// A folder that goes with the scratch files.
    pub fn new_folder(&self) -> Result<PathBuf> {
        self.files.new_folder()
    }

    /// Ends every worker and removes all that was not committed, whatever is still running.
    pub fn close(&self) {
        self.workers.close();
        self.files.close();
    }

    pub fn files(&self) -> Arc<dyn TaskFiles> {
        self.files.clone()
    }
}

impl Site for LocalSite {
    fn slots(&self) -> u64 {
        self.slots
    }

    fn run(&self, _: NodeId, task: Task, mut watch: Watch) -> BoxFuture<'_, Result<Report>> {
        self.workers.run(task, self.files(), watch.timeout, move |sign| watch.take(sign)).boxed()
    }

    fn free(&self, files: &[FileRef]) {
        files.iter().for_each(|file| self.files.remove(file.id));
    }
}
