//! The node's side of the conversation with a worker about one attempt.

use std::{
    collections::HashSet,
    fs::File,
    io,
    time::{Duration, Instant},
};

use mr_channel::{FromWorker, Granted, HEARTBEAT};
use mr_plan::{Failure, FileId, Report, Result, Task};

use super::{files::Files, pool::Worker};
use crate::Watch;

pub struct Session<'a> {
    worker: Worker,
    files: &'a Files,
    watch: Watch,
    /// Files that the attempt created, and that no report has claimed.
    unclaimed: HashSet<FileId>,
}

impl<'a> Session<'a> {
    pub fn new(worker: Worker, files: &'a Files, watch: Watch) -> Self {
        Self { worker, files, watch, unclaimed: HashSet::new() }
    }

    /// Which code this worker can load.
    pub fn compiler(&mut self) -> Result<&str> {
        const START_TIME: Duration = Duration::from_secs(60);
        if self.worker.compiler.is_none() {
            let Ok(FromWorker::Hello { compiler }) = self.receive(Instant::now() + START_TIME)
            else {
                return Err(self.died());
            };
            self.worker.compiler = Some(compiler);
        }
        Ok(self.worker.compiler.as_deref().expect("set above"))
    }

    pub fn run(&mut self, task: &Task) -> Result<Report> {
        self.compiler()?;
        let allowed: HashSet<FileId> = task.files().iter().map(|file| file.id).collect();
        let result = self.converse(task, &allowed);
        // A change to an input explains any other failure, and spoils any success.
        allowed.iter().try_for_each(|&file| self.files.check_unchanged(file))?;
        result.inspect(|report| report.files().for_each(|file| _ = self.unclaimed.remove(&file.id)))
    }

    pub fn finish(self) -> Worker {
        self.unclaimed.iter().for_each(|&file| self.files.remove(file));
        self.worker
    }

    fn converse(&mut self, task: &Task, allowed: &HashSet<FileId>) -> Result<Report> {
        mr_channel::send(&self.worker.socket, task, None).map_err(|_| self.died())?;
        // Word of progress may be a heartbeat late.
        let patience = self.watch.timeout.min(Duration::from_secs(u32::MAX.into())) + 2 * HEARTBEAT;
        let mut deadline = Instant::now() + patience;
        loop {
            let message = self.receive(deadline).map_err(|error| match error.kind() {
                io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => self.stalled(task),
                _ => self.died(),
            })?;
            match message {
                FromWorker::Open(file) if allowed.contains(&file) => {
                    self.grant(self.files.open(file).map(|handle| (file, handle)))?;
                }
                FromWorker::Create(purpose) => {
                    let created = self.files.create(purpose);
                    self.unclaimed.extend(created.iter().map(|(file, _)| file));
                    self.grant(created)?;
                }
                FromWorker::Progress { bytes } => {
                    self.watch.progress(bytes);
                    deadline = Instant::now() + patience;
                }
                FromWorker::Log(text) => {
                    // A slow terminal is not the guest's fault.
                    let started = Instant::now();
                    self.watch.log(&text);
                    deadline += started.elapsed();
                }
                FromWorker::Done(result) => return result,
                FromWorker::Open(_) | FromWorker::Hello { .. } => {
                    return Err(Failure::system(
                        "a worker asked for something that is not its task's",
                    ));
                }
            }
        }
    }

    /// A message that is already there is taken even after the deadline, since this process may
    /// have been the one that stood still.
    fn receive(&self, deadline: Instant) -> io::Result<FromWorker> {
        let left = deadline.saturating_duration_since(Instant::now());
        self.worker.socket.set_read_timeout(Some(left.max(Duration::from_micros(1))))?;
        Ok(mr_channel::receive(&self.worker.socket)?.0)
    }

    fn grant(&self, file: Result<(FileId, File)>) -> Result<()> {
        let (granted, handle): (Granted, _) = match file {
            Ok((id, handle)) => (Ok(id), Some(handle)),
            Err(failure) => (Err(failure), None),
        };
        mr_channel::send(&self.worker.socket, &granted, handle.as_ref()).map_err(|_| self.died())
    }

    fn stalled(&self, task: &Task) -> Failure {
        let time = humantime::format_duration(self.watch.timeout);
        match task {
            Task::Compile { .. } => Failure::job(format!("it takes more than {time} to compile")),
            _ => Failure::job(format!("the job made no progress for {time}, and was stopped")).hint(
                "look for a loop that does not end; if it is only slow, raise --task-timeout or let it report progress",
            ),
        }
    }

    fn died(&self) -> Failure {
        let status = self.worker.end().map_or(String::new(), |status| format!(" ({status})"));
        Failure::system(format!("a worker died{status}"))
            .hint("if the machine ran out of memory, lower --memory or --slots")
    }
}
