//! Runs tasks in worker processes, for one tenant, on files that its caller provides.

mod cache;
mod pool;
mod session;
mod space;

use std::{
    fs::File,
    io::{Read, Write},
    ops::Range,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

pub use mr_channel::Purpose;
use mr_plan::{Failure, FileId, FileRef, Report, Result, Task, Window, limits, show_size};

use self::{
    cache::CompileCache,
    pool::{Leash, Pool},
    session::Session,
};
pub use self::{pool::WorkerCommand, space::Space};
use crate::{Sign, tasks::wrong_report};

/// Set in the id of a module's native code, which each node makes for itself.
const CODE: u64 = 1 << 63;

/// The files of one attempt. Its methods may block.
pub trait TaskFiles: Send + Sync {
    /// A descriptor that is good for at least the first byte of `wanted`, if the file has that.
    fn open(&self, file: FileId, wanted: Range<u64>) -> Result<(File, Window)>;

    fn create(&self, purpose: Purpose) -> Result<(FileId, File)>;

    /// Looks at how large a file from [`TaskFiles::create`] has grown, and fails if that is too much.
    fn measure(&self, file: FileId) -> Result<()>;

    fn remove(&self, file: FileId);

    /// The same for equal content, and for nothing else.
    fn fingerprint(&self, file: FileId) -> Result<blake3::Hash>;

    /// Fails if the file is no longer what it was when the job began.
    fn check_unchanged(&self, _file: FileId) -> Result<()> {
        Ok(())
    }
}

pub struct Workers {
    pool: Pool,
    cache: CompileCache,
    /// Held while compiling, so that tasks which start together compile their module once.
    compiling: Mutex<()>,
}

/// What one attempt's sessions share.
struct Attempt<'a> {
    workers: &'a Workers,
    files: &'a dyn TaskFiles,
    leash: &'a Leash,
}

/// The module that this is the code of, or else the file itself.
pub fn source_of(file: FileId) -> FileId {
    FileId(file.0 & !CODE)
}

/// For files whose ids are not all given out in one place.
pub fn random_file_id() -> FileId {
    source_of(FileId(mr_model::random_id()))
}

impl Workers {
    pub fn new(command: WorkerCommand, cache: PathBuf) -> Arc<Self> {
        let (pool, cache) = (Pool::new(command), CompileCache::new(cache));
        Arc::new(Self { pool, cache, compiling: Mutex::new(()) })
    }

    /// Dropping the future kills the worker. `timeout` is how long it may go without progress.
    pub async fn run(
        self: &Arc<Self>,
        task: Task,
        files: Arc<dyn TaskFiles>,
        timeout: Duration,
        mut signs: impl FnMut(Sign) + Send + 'static,
    ) -> Result<Report> {
        let (workers, leash) = (self.clone(), Arc::new(Leash::default()));
        let _pull = leash.pull_on_drop();
        let run = move || {
            let attempt = Attempt { workers: &workers, files: &*files, leash: &leash };
            let mut session = Session::new(&attempt, workers.pool.take()?, timeout)?;
            // A worker that has failed may be in any state, and ends with its session.
            let report = match task {
                Task::Compile { module } => {
                    Report::Compiled(attempt.code_of(module, &session.hello()?.compiler)?)
                }
                task => session.run(&task, &mut signs)?,
            };
            workers.pool.put_back(session.into_worker());
            Ok(report)
        };
        tokio::task::spawn_blocking(run).await.map_err(Failure::system)?
    }

    /// Whether workers can shut themselves in on this machine. It blocks.
    pub fn are_confined(&self) -> Result<bool> {
        Ok(session::greet(&mut self.pool.take()?)?.is_confined)
    }

    /// Ends those that have had no task for this long.
    pub fn retire_idle(&self, idle: Duration) {
        self.pool.retire_idle(idle);
    }

    /// Ends every worker, whatever it is doing.
    pub fn close(&self) {
        self.pool.close();
    }
}

impl Attempt<'_> {
    /// Compiles the module unless the cache has it, and gives the name that tasks know its code by.
    fn code_of(&self, module: FileRef, compiler: &str) -> Result<FileRef> {
        let entry = self.cache_entry(module.id, compiler)?;
        if !self.workers.cache.has(&entry) {
            self.compile(&module, &entry)?;
        }
        Ok(FileRef { id: FileId(module.id.0 | CODE), ..module })
    }

    /// A private copy, so that a worker cannot change what others will load.
    fn open_code(&self, code: &FileRef, compiler: &str) -> Result<File> {
        let module = FileRef { id: source_of(code.id), ..code.clone() };
        let entry = self.cache_entry(module.id, compiler)?;
        let code =
            self.workers.cache.load(&entry).map_or_else(|| self.compile(&module, &entry), Ok)?;
        let (id, mut file) = self.files.create(Purpose::Scratch)?;
        self.files.remove(id);
        file.write_all(&code)?;
        Ok(file)
    }

    fn cache_entry(&self, module: FileId, compiler: &str) -> Result<String> {
        Ok(format!("{}-{compiler}", self.files.fingerprint(module)?))
    }

    /// In a worker that has run no guest, and will run none.
    fn compile(&self, module: &FileRef, entry: &str) -> Result<Vec<u8>> {
        if module.len > limits::MODULE_BYTES {
            let limit = show_size(limits::MODULE_BYTES);
            return Err(Failure::job(format!("a module may be {limit}"))
                .hint("give the .wasm file that building the job produced"));
        }
        let Workers { pool, cache, compiling } = self.workers;
        let _alone = compiling.lock();
        if let Some(code) = cache.load(entry) {
            return Ok(code);
        }
        let mut session = Session::new(self, pool.start()?, limits::COMPILE_TIME)?;
        let task = Task::Compile { module: module.clone() };
        let Report::Compiled(compiled) = session.run(&task, &mut drop)? else {
            return Err(wrong_report());
        };
        let mut code = Vec::new();
        let opened = self.files.open(compiled.id, 0..compiled.len);
        self.files.remove(compiled.id);
        opened?.0.read_to_end(&mut code)?;
        let code =
            cache::checked(code).ok_or_else(|| Failure::system("a scratch file is damaged"))?;
        // A cache that cannot be written only makes the next run slower.
        let _ = cache.save(entry, &code);
        Ok(code)
    }
}
