//! Worker processes, started when they are first needed and kept for further tasks.

use std::{
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    path::PathBuf,
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, MutexGuard, Weak},
};

use mr_plan::{Context, Failure, Result};

pub struct Pool {
    command: (PathBuf, Vec<String>),
    /// `None` once closed.
    workers: Mutex<Option<Workers>>,
}

#[derive(Default)]
struct Workers {
    idle: Vec<Worker>,
    all: Vec<Weak<Process>>,
}

pub struct Worker {
    pub socket: UnixStream,
    /// From its hello.
    pub compiler: Option<String>,
    process: Arc<Process>,
}

pub struct Killer(Option<Arc<Process>>);

struct Process(Mutex<Child>);

impl Pool {
    pub fn new(command: (PathBuf, Vec<String>)) -> Self {
        Self { command, workers: Mutex::new(Some(Workers::default())) }
    }

    pub fn take(&self) -> Result<Worker> {
        let mut workers = self.lock();
        let workers = workers.as_mut().ok_or_else(Failure::interrupted)?;
        if let Some(worker) = workers.idle.pop() {
            return Ok(worker);
        }
        let (program, arguments) = &self.command;
        let (socket, theirs) = UnixStream::pair()?;
        // In a group of its own, so that Ctrl-C reaches only the node, which then ends it.
        let child = (Command::new(program).args(arguments).env_clear().process_group(0))
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .spawn()
            .context(|| format!("cannot start a worker from {}", program.display()))?;
        let process = Arc::new(Process(Mutex::new(child)));
        workers.all.push(Arc::downgrade(&process));
        Ok(Worker { socket, compiler: None, process })
    }

    pub fn put_back(&self, worker: Worker) {
        if let Some(workers) = &mut *self.lock() {
            workers.idle.push(worker);
        }
    }

    pub fn close(&self) {
        let Some(workers) = self.lock().take() else { return };
        let alive: Vec<_> = workers.all.iter().filter_map(Weak::upgrade).collect();
        // All are signalled before any is waited for, so that they exit side by side.
        alive.iter().for_each(|process| drop(process.lock().kill()));
        alive.iter().for_each(|process| _ = process.end());
    }

    fn lock(&self) -> MutexGuard<'_, Option<Workers>> {
        self.workers.lock().expect("nothing panics while it holds the pool")
    }
}

impl Worker {
    pub fn kill_on_drop(&self) -> Killer {
        Killer(Some(self.process.clone()))
    }

    /// Kills it unless it has ended, and says how it did.
    pub fn end(&self) -> Option<ExitStatus> {
        self.process.end()
    }
}

impl Killer {
    pub fn spare(mut self) {
        self.0 = None;
    }
}

impl Drop for Killer {
    fn drop(&mut self) {
        self.0.as_deref().map(Process::end);
    }
}

impl Process {
    fn end(&self) -> Option<ExitStatus> {
        let mut child = self.lock();
        child.kill().and_then(|()| child.wait()).ok()
    }

    fn lock(&self) -> MutexGuard<'_, Child> {
        self.0.lock().expect("nothing panics while it holds a process")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}
