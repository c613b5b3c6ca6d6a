//! The node's side of the conversation with a worker about one task.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io,
    time::{Duration, Instant},
};

use mr_channel::{FromWorker, Granted, HEARTBEAT, Hello};
use mr_plan::{Failure, FileId, FileRef, Report, Result, Task, Window, limits};

use super::{Attempt, TaskFiles, pool::Worker, source_of};
use crate::Sign;

pub struct Session<'a> {
    attempt: &'a Attempt<'a>,
    worker: Worker,
    timeout: Duration,
}

/// The files that a task has created. Those that its report does not claim are removed.
struct Created<'a> {
    files: &'a dyn TaskFiles,
    ids: HashSet<FileId>,
    measure_at: Instant,
}

impl<'a> Session<'a> {
    pub fn new(attempt: &'a Attempt, worker: Worker, timeout: Duration) -> Result<Self> {
        attempt.leash.hold(&worker)?;
        Ok(Self { attempt, worker, timeout })
    }

    pub fn hello(&mut self) -> Result<Hello> {
        greet(&mut self.worker)
    }

    pub fn run(&mut self, task: &Task, signs: &mut dyn FnMut(Sign)) -> Result<Report> {
        let files = self.attempt.files;
        let allowed: HashMap<_, _> = task.files().into_iter().map(|file| (file.id, file)).collect();
        let mut created = Created { files, ids: HashSet::new(), measure_at: Instant::now() };
        let result = self.converse(task, &allowed, &mut created, signs);
        // A change to an input explains any other failure, and spoils any success.
        allowed.keys().try_for_each(|&file| files.check_unchanged(source_of(file)))?;
        let report = result.map_err(Failure::shortened)?;
        report.vet(task)?;
        if !report.files().all(|file| created.ids.contains(&file.id)) {
            return Err(overreach());
        }
        report.files().try_for_each(|file| files.measure(file.id))?;
        report.files().for_each(|file| _ = created.ids.remove(&file.id));
        Ok(report)
    }

    /// `None` if it has been killed meanwhile.
    pub fn into_worker(self) -> Option<Worker> {
        self.attempt.leash.release(&self.worker).then_some(self.worker)
    }

    fn converse(
        &mut self,
        task: &Task,
        allowed: &HashMap<FileId, &FileRef>,
        created: &mut Created,
        signs: &mut dyn FnMut(Sign),
    ) -> Result<Report> {
        let (compiler, files) = (self.hello()?.compiler, self.attempt.files);
        mr_channel::send(&self.worker.socket, task, None).map_err(|_| died(&self.worker))?;
        // Word of progress may be a heartbeat late.
        let patience = self.timeout.min(Duration::from_secs(u32::MAX.into())) + 2 * HEARTBEAT;
        let mut deadline = Instant::now() + patience;
        loop {
            let message = receive(&self.worker, deadline).map_err(|error| match error.kind() {
                io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => self.stalled(task),
                _ => died(&self.worker),
            })?;
            let received = Instant::now();
            match message {
                FromWorker::Open(id, wanted) => {
                    let file = allowed.get(&id).ok_or_else(overreach)?;
                    let opened = match source_of(id) == id {
                        true => files.open(id, wanted),
                        false => (self.attempt.open_code(file, &compiler))
                            .map(|code| (code, Window::WHOLE)),
                    };
                    self.grant(opened.map(|(handle, window)| (id, handle, window)))?;
                }
                FromWorker::Create(_) if created.ids.len() > 2 * limits::OUTPUTS => {
                    return Err(overreach());
                }
                FromWorker::Create(purpose) => {
                    let new = files.create(purpose);
                    created.ids.extend(new.iter().map(|(id, _)| id));
                    self.grant(new.map(|(id, handle)| (id, handle, Window::WHOLE)))?;
                }
                FromWorker::Progress { bytes } => {
                    created.measure()?;
                    signs(Sign::Progress(bytes));
                    deadline = received + patience;
                }
                FromWorker::Log(text) => signs(Sign::Log(text)),
                FromWorker::Done(result) => return result,
                FromWorker::Hello(_) => return Err(overreach()),
            }
            // A slow network or terminal is not the guest's fault.
            deadline += received.elapsed();
        }
    }

    fn grant(&self, file: Result<(FileId, File, Window)>) -> Result<()> {
        let (granted, handle): (Granted, _) = match file {
            Ok((id, handle, window)) => (Ok((id, window)), Some(handle)),
            Err(failure) => (Err(failure), None),
        };
        let sent = mr_channel::send(&self.worker.socket, &granted, handle.as_ref());
        sent.map_err(|_| died(&self.worker))
    }

    fn stalled(&self, task: &Task) -> Failure {
        let time = humantime::format_duration(self.timeout);
        match task {
            Task::Compile { .. } => Failure::job(format!("it takes more than {time} to compile")),
            _ => Failure::job(format!("the job made no progress for {time}, and was stopped")).hint(
                "look for a loop that does not end; if it is only slow, raise --task-timeout or let it report progress",
            ),
        }
    }
}

impl Created<'_> {
    /// Takes a tenth of the time at most, however many files there are.
    fn measure(&mut self) -> Result<()> {
        let started = Instant::now();
        if started >= self.measure_at {
            self.ids.iter().try_for_each(|&file| self.files.measure(file))?;
            self.measure_at = started + 10 * started.elapsed();
        }
        Ok(())
    }
}

impl Drop for Created<'_> {
    fn drop(&mut self) {
        self.ids.iter().for_each(|&file| self.files.remove(file));
    }
}

pub fn greet(worker: &mut Worker) -> Result<Hello> {
    const START_TIME: Duration = Duration::from_secs(60);
    if worker.hello.is_none() {
        let Ok(FromWorker::Hello(hello)) = receive(worker, Instant::now() + START_TIME) else {
            return Err(died(worker));
        };
        worker.hello = Some(hello);
    }
    Ok(worker.hello.clone().expect("set above"))
}

/// A message that is already there is taken even after the deadline, since this process may have
/// been the one that stood still.
fn receive(worker: &Worker, deadline: Instant) -> io::Result<FromWorker> {
    let left = deadline.saturating_duration_since(Instant::now());
    worker.socket.set_read_timeout(Some(left.max(Duration::from_micros(1))))?;
    Ok(mr_channel::receive(&worker.socket)?.0)
}

fn died(worker: &Worker) -> Failure {
    let status = worker.end().map_or(String::new(), |status| format!(" ({status})"));
    Failure::system(format!("a worker died{status}"))
        .hint("if the machine ran out of memory, lower --memory or --slots")
}

fn overreach() -> Failure {
    Failure::system("a worker asked for something that is not its task's")
}
