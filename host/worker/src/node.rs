//! The worker's end of the channel.

use std::{
    fs::File,
    os::unix::{net::UnixStream, process::parent_id},
    process,
    sync::{Arc, Mutex, MutexGuard, atomic::Ordering::Relaxed},
    thread,
};

use mr_channel::{FromWorker, Granted, HEARTBEAT, Hello, Purpose};
use mr_plan::{Failure, FileId, FileRef, Report, Result, Window, limits};
use mr_records::Blob;
use mr_shuffle::NewScratch;

use crate::pulse::Pulse;

pub struct Node {
    link: Mutex<Link>,
    pub pulse: Pulse,
}

struct Link {
    socket: UnixStream,
    has_task: bool,
    logged: usize,
}

impl Node {
    pub fn new(socket: UnixStream) -> Self {
        Self {
            link: Mutex::new(Link { socket, has_task: false, logged: 0 }),
            pulse: Pulse::default(),
        }
    }

    /// Says hello and starts the heartbeat, which also ends a busy worker whose node was killed.
    pub fn start(self: &Arc<Self>, hello: Hello) {
        let (node, parent) = (self.clone(), parent_id());
        self.link().send(&FromWorker::Hello(hello));
        thread::spawn(move || {
            while parent_id() == parent {
                thread::sleep(HEARTBEAT);
                let link = node.link();
                if link.has_task && node.pulse.take() {
                    link.send(&FromWorker::Progress { bytes: node.pulse.bytes.load(Relaxed) });
                }
            }
            process::exit(1);
        });
    }

    pub fn run_task(&self, run: impl FnOnce() -> Result<Report>) {
        self.pulse.bytes.store(0, Relaxed);
        let mut link = self.link();
        (link.has_task, link.logged) = (true, 0);
        drop(link);
        let result = run();
        let mut link = self.link();
        link.has_task = false;
        link.send(&FromWorker::Done(result));
    }

    /// For code and for maps' outputs, which come whole.
    pub fn open(&self, file: &FileRef) -> Result<File> {
        Ok(self.request(&FromWorker::Open(file.id, 0..file.len))?.1)
    }

    pub fn blob(self: &Arc<Self>, file: &FileRef) -> Result<Blob> {
        let (node, id) = (self.clone(), file.id);
        let open = move |wanted| {
            node.request(&FromWorker::Open(id, wanted)).map(|(_, handle, window)| (handle, window))
        };
        Ok(Blob::windowed(file.clone(), Box::new(open)))
    }

    pub fn create(&self, purpose: Purpose) -> Result<(FileId, File)> {
        self.request(&FromWorker::Create(purpose)).map(|(id, file, _)| (id, file))
    }

    pub fn scratch(self: &Arc<Self>) -> NewScratch {
        let node = self.clone();
        Arc::new(move || Ok(node.create(Purpose::Scratch)?.1))
    }

    pub fn log(&self, text: &str) {
        let mut link = self.link();
        if link.logged <= limits::LOG_BYTES {
            link.logged += text.len().max(1);
            let is_last = link.logged > limits::LOG_BYTES;
            let text = if is_last { "(the rest of this task's log is dropped)\n" } else { text };
            link.send(&FromWorker::Log(text.into()));
        }
    }

    fn request(&self, request: &FromWorker) -> Result<(FileId, File, Window)> {
        let link = self.link();
        link.send(request);
        let (granted, file): (Granted, _) =
            mr_channel::receive(&link.socket).map_err(Failure::system)?;
        let (id, window) = granted?;
        Ok((id, file.ok_or_else(|| Failure::system("the worker has too many open files"))?, window))
    }

    fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().expect("a panic ends the process")
    }
}

impl Link {
    /// With its node gone a worker has no purpose, and no one to tell.
    fn send(&self, message: &FromWorker) {
        if mr_channel::send(&self.socket, message, None).is_err() {
            process::exit(1);
        }
    }
}
