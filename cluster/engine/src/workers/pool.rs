//! Worker processes, started when they are first needed and kept for further tasks.

use std::{
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    path::PathBuf,
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, MutexGuard, Weak},
    time::{Duration, Instant},
};

use mr_channel::Hello;
use mr_plan::{Context, Failure, Result};

/// The program and arguments that start a worker.
pub type WorkerCommand = (PathBuf, Vec<String>);

/// Huge pages for the buffers that are sorted. And no `rep movsb` for copies, which some AMD
/// processors run at a tenth of their speed unless both ends are aligned alike.
const GLIBC_TUNABLES: &str = "glibc.malloc.hugetlb=1:glibc.cpu.x86_rep_movsb_threshold=0x40000000";

pub struct Pool {
    command: WorkerCommand,
    idle: Mutex<Vec<(Worker, Instant)>>,
    all: Leash,
}

pub struct Worker {
    pub socket: UnixStream,
    pub hello: Option<Hello>,
    process: Arc<Process>,
}

/// Some workers that can be killed together.
#[derive(Default)]
pub struct Leash(Mutex<Held>);

#[derive(Default)]
struct Held {
    processes: Vec<Weak<Process>>,
    is_pulled: bool,
}

struct Process(Mutex<Child>);

impl Pool {
    pub fn new(command: WorkerCommand) -> Self {
        Self { command, idle: Mutex::default(), all: Leash::default() }
    }

    /// One that was killed while it was idle is passed over, or it would cost its task an attempt.
    pub fn take(&self) -> Result<Worker> {
        let mut idle = std::iter::from_fn(|| lock(&self.idle).pop()).map(|(worker, _)| worker);
        idle.find(|worker| worker.process.is_running()).map_or_else(|| self.start(), Ok)
    }

    pub fn start(&self) -> Result<Worker> {
        let (program, arguments) = &self.command;
        let (socket, theirs) = UnixStream::pair()?;
        // In a group of its own, so that Ctrl-C reaches only the node, which then ends it.
        let child = (Command::new(program).args(arguments).env_clear().process_group(0))
            .env("GLIBC_TUNABLES", GLIBC_TUNABLES)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .spawn()
            .context(|| format!("cannot start a worker from {}", program.display()))?;
        let worker = Worker { socket, hello: None, process: Arc::new(Process(Mutex::new(child))) };
        self.all.hold(&worker).map(|()| worker)
    }

    pub fn put_back(&self, worker: Option<Worker>) {
        lock(&self.idle).extend(worker.map(|worker| (worker, Instant::now())));
    }

    pub fn retire_idle(&self, idle: Duration) {
        lock(&self.idle).retain(|(_, since)| since.elapsed() < idle);
    }

    pub fn close(&self) {
        self.all.pull().iter().for_each(|process| _ = process.end());
    }
}

impl Worker {
    /// Kills it unless it has ended, and says how it did.
    pub fn end(&self) -> Option<ExitStatus> {
        self.process.end()
    }
}

impl Leash {
    /// Fails once the leash has been pulled.
    pub fn hold(&self, worker: &Worker) -> Result<()> {
        let mut held = lock(&self.0);
        held.processes.retain(|process| process.strong_count() > 0);
        held.processes.push(Arc::downgrade(&worker.process));
        if held.is_pulled { Err(Failure::interrupted()) } else { Ok(()) }
    }

    /// Returns whether the worker was spared.
    pub fn release(&self, worker: &Worker) -> bool {
        let mut held = lock(&self.0);
        held.processes.retain(|process| process.as_ptr() != Arc::as_ptr(&worker.process));
        !held.is_pulled
    }

    pub fn pull_on_drop(self: &Arc<Self>) -> impl Drop + use<> {
        struct Pull(Arc<Leash>);
        impl Drop for Pull {
            fn drop(&mut self) {
                self.0.pull();
            }
        }
        Pull(self.clone())
    }

    /// Signals all and waits for none, so that they exit side by side.
    fn pull(&self) -> Vec<Arc<Process>> {
        let mut held = lock(&self.0);
        held.is_pulled = true;
        let alive: Vec<_> = held.processes.iter().filter_map(Weak::upgrade).collect();
        alive.iter().for_each(|process| drop(lock(&process.0).kill()));
        alive
    }
}

impl Process {
    fn is_running(&self) -> bool {
        matches!(lock(&self.0).try_wait(), Ok(None))
    }

    fn end(&self) -> Option<ExitStatus> {
        let mut child = lock(&self.0);
        child.kill().and_then(|()| child.wait()).ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it holds a worker")
}
