//! The site that is this machine: worker processes, files read in place, and a scratch folder.
//!
//! After kill -9 nothing is visible: the workers notice and exit, and the next run removes the
//! scratch folder and any half-written result.

mod cache;
mod files;
mod inputs;
mod output;
mod pool;
mod scratch;
mod session;

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use mr_plan::{Failure, FileRef, Part, Report, Result, Task};
use mr_scheduler::NodeId;

use self::{cache::CompileCache, files::Files, pool::Pool, session::Session};
pub use self::{inputs::Found, output::Existing};
use crate::{Site, Watch};

pub struct LocalConfig {
    /// The program and arguments that start a worker.
    pub worker: (PathBuf, Vec<String>),
    pub slots: usize,
    pub scratch: PathBuf,
    pub cache: PathBuf,
}

#[derive(Clone)]
pub struct LocalSite(Arc<Inner>);

struct Inner {
    slots: usize,
    pool: Pool,
    files: Files,
    cache: CompileCache,
}

impl LocalSite {
    pub fn new(LocalConfig { worker, slots, scratch, cache }: LocalConfig) -> Result<Self> {
        let (pool, files, cache) =
            (Pool::new(worker), Files::new(&scratch)?, CompileCache::new(cache));
        Ok(Self(Arc::new(Inner { slots, pool, files, cache })))
    }

    /// The files of an input: a file, a folder, a pattern, or `-` for standard input.
    pub fn find(&self, path: &Path) -> Result<Found> {
        inputs::find(&self.0.files, path)
    }

    /// One file, such as a module.
    pub fn file(&self, path: &Path) -> Result<FileRef> {
        inputs::single(&self.0.files, path)
    }

    /// Claims the folder for the result. Call it once the job's inputs have been found.
    pub fn claim_output(&self, folder: &Path, existing: Existing) -> Result<()> {
        self.0.files.claim_output(folder, existing)
    }

    /// Syncs the parts and these further files, and makes them appear as the claimed folder.
    pub fn commit(&self, parts: &[Part], extras: &[(&str, &[u8])]) -> Result<()> {
        self.0.files.commit(parts, extras)
    }

    /// Opens a file that a task wrote.
    pub fn open(&self, file: &FileRef) -> Result<File> {
        self.0.files.open(file.id)
    }

    /// Ends every worker and removes all that was not committed, whatever is still running.
    pub fn close(&self) {
        self.0.pool.close();
        self.0.files.close();
    }
}

impl Site for LocalSite {
    fn nodes(&self) -> Vec<(NodeId, usize)> {
        vec![(NodeId(0), self.0.slots)]
    }

    async fn run(&self, _: NodeId, task: Task, watch: Watch) -> Result<Report> {
        let worker = self.0.pool.take()?;
        let killer = worker.kill_on_drop();
        let site = self.0.clone();
        let talk = move || {
            let mut session = Session::new(worker, &site.files, watch);
            let result = match &task {
                Task::Compile { module } => site.cache.compile(&mut session, &site.files, module),
                task => session.run(task),
            };
            (session.finish(), result)
        };
        let (worker, result) = tokio::task::spawn_blocking(talk).await.map_err(Failure::system)?;
        // A worker that has failed may be in any state.
        if result.is_ok() {
            killer.spare();
            self.0.pool.put_back(worker);
        }
        result
    }

    fn free(&self, file: &FileRef) {
        self.0.files.remove(file.id);
    }
}
