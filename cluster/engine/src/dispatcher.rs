//! The shell around the scheduler: it starts the attempts that it is told to, and keeps results.
//! One dispatcher serves all the jobs of a cluster.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use dashmap::DashMap;
use mr_model::{Fate, NodeId, TenantId};
use mr_plan::{Cause, Failure, Report, Result, Task, limits};
use mr_scheduler::{AttemptId, Command, Demand, Ending, Event, Reason, Scheduler, TaskId, WorkId};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
    task::{self, AbortHandle, JoinSet},
    time::{MissedTickBehavior, interval},
};

use crate::{Chronicle, Site, work::Work};

/// It works until its last handle is dropped, which ends every attempt.
#[derive(Clone)]
pub struct Dispatcher {
    messages: mpsc::UnboundedSender<Message>,
    /// A permit for each task that a tenant may have planned at once.
    room: Arc<DashMap<TenantId, Arc<Semaphore>>>,
}

/// Hands one job's work to a dispatcher.
#[derive(Clone)]
pub struct Tasks {
    pub dispatcher: Dispatcher,
    pub site: Arc<dyn Site>,
    pub chronicle: Arc<Chronicle>,
    pub tenant: TenantId,
    pub memory: u64,
    pub timeout: Duration,
    pub max_attempts: u8,
}

enum Message {
    Event(Event),
    Work(Box<Assignment>),
}

struct Assignment {
    work: Work,
    owner: Owner,
    reply: oneshot::Sender<Result<Vec<Report>>>,
}

/// [`Tasks`] without the handle, which would keep the dispatcher alive.
#[derive(Clone)]
struct Owner {
    site: Arc<dyn Site>,
    chronicle: Arc<Chronicle>,
    timeout: Duration,
    demand: Demand,
}

struct Running {
    task: TaskId,
    abort: AbortHandle,
    entry: Option<usize>,
    site: Arc<dyn Site>,
    chronicle: Arc<Chronicle>,
}

struct Shell {
    scheduler: Scheduler,
    started: Instant,
    works: HashMap<WorkId, Assignment>,
    attempts: HashMap<AttemptId, Running>,
    running: JoinSet<Result<Report>>,
    ids: HashMap<task::Id, AttemptId>,
}

impl Dispatcher {
    /// On the current runtime.
    pub fn start() -> Self {
        let (sender, messages) = mpsc::unbounded_channel();
        let (scheduler, works, attempts, running, ids) = Default::default();
        let shell = Shell { scheduler, started: Instant::now(), works, attempts, running, ids };
        tokio::spawn(shell.run(messages));
        Self { messages: sender, room: Arc::default() }
    }

    /// For news of nodes and tenants.
    pub fn tell(&self, event: Event) {
        let _ = self.messages.send(Message::Event(event));
    }
}

impl Tasks {
    /// One report for each task, in order. Dropping the future withdraws the work.
    pub(crate) async fn run(&self, work: Work) -> Result<Vec<Report>> {
        let Self { dispatcher, site, chronicle, tenant, memory, timeout, max_attempts } =
            self.clone();
        let demand =
            Demand { tenant, memory, max_attempts, maps: work.maps(), places: work.places(&*site) };
        let (reply, result) = oneshot::channel();
        let owner = Owner { site, chronicle, timeout, demand };
        let _ =
            dispatcher.messages.send(Message::Work(Box::new(Assignment { work, owner, reply })));
        result.await.map_err(|_| Failure::interrupted())?
    }

    /// Waits until the tenant's other steps leave room to plan this many tasks.
    pub(crate) async fn make_room(&self, tasks: u64) -> OwnedSemaphorePermit {
        const MOST: u32 = limits::MAPPERS + limits::REDUCERS;
        let new = || Arc::new(Semaphore::new(MOST as usize));
        let room = self.dispatcher.room.entry(self.tenant).or_insert_with(new).clone();
        room.acquire_many_owned(tasks.min(MOST.into()) as u32).await.expect("it is never closed")
    }

    pub(crate) async fn run_one(&self, task: Task) -> Result<Report> {
        Ok(self.run(Work::of(vec![task])).await?.remove(0))
    }
}

/// A worker that answers a task with another kind of report is broken.
pub fn wrong_report() -> Failure {
    Failure::system("a worker answered a task that it was not given")
}

impl Shell {
    async fn run(mut self, mut messages: mpsc::UnboundedReceiver<Message>) {
        let mut ticks = interval(mr_scheduler::TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        for next_work in (0..).map(WorkId) {
            tokio::select! {
                message = messages.recv() => match message {
                    Some(Message::Event(event)) => _ = self.handle(event, None),
                    Some(Message::Work(assignment)) => self.submit(next_work, *assignment),
                    None => return,
                },
                Some(ended) = self.running.join_next_with_id() => {
                    let (id, result) = ended.unwrap_or_else(|error| (error.id(), Err(Failure::system(error))));
                    let attempt = self.ids.remove(&id).expect("it was started");
                    self.end(attempt, result);
                }
                _ = ticks.tick(), if !self.scheduler.is_idle() => self.tick(),
            }
        }
    }

    fn submit(&mut self, id: WorkId, mut assignment: Assignment) {
        let Assignment { work, owner, .. } = &mut assignment;
        let mut places = std::mem::take(&mut owner.demand.places);
        let homes = work.settle_reducers(|| self.scheduler.slots());
        places.extend(homes.iter().map(|&home| vec![home]));
        places.resize(work.maps() + work.reducers(), Vec::new());
        let demand = Demand { places, ..owner.demand };
        self.works.insert(id, assignment);
        self.handle(Event::Submitted(id, demand), None);
    }

    fn tick(&mut self) {
        for (id, gone) in
            self.works.extract_if(|_, work| work.reply.is_closed()).collect::<Vec<_>>()
        {
            gone.work.close(&gone.owner.chronicle);
            self.handle(Event::Withdrawn(id), None);
        }
        self.handle(Event::Tick, None);
        for (&id, Assignment { owner, .. }) in &self.works {
            owner.chronicle.history().waiting =
                self.scheduler.why_waiting(id).map(|why| why.to_string());
        }
    }

    fn end(&mut self, attempt: AttemptId, mut result: Result<Report>) {
        let Running { task, entry, site, chronicle, .. } =
            self.attempts.remove(&attempt).expect("it was started");
        if let (Ok(report), Some(Assignment { work, .. })) =
            (&result, self.works.get_mut(&task.work))
            && let Err(failure) = work.make_room(report, &chronicle)
        {
            free(&*site, report);
            result = Err(failure);
        }
        let work = self.works.get(&task.work).map(|assignment| &assignment.work);
        let ending = match &mut result {
            Ok(report) => {
                let shuffled = report.outcome().and_then(|outcome| outcome.shuffled.as_ref());
                Ending::Succeeded { digest: shuffled.map_or(0, |(_, digest)| digest.0) }
            }
            Err(failure) => {
                failure.task = work.and_then(|work| work.name_of(task.index));
                match failure.cause {
                    Cause::Lost(file)
                        if let Some(map) = work.and_then(|work| work.map_that_wrote(file)) =>
                    {
                        Ending::LostInput { map }
                    }
                    Cause::Unreachable => Ending::Unreachable,
                    cause => {
                        Ending::Failed { may_retry: !matches!(cause, Cause::Usage | Cause::Job) }
                    }
                }
            }
        };
        let was_stopped = self.scheduler.is_stopped(attempt);
        let fate = match ending {
            _ if was_stopped => Fate::Stopped,
            Ending::Succeeded { .. } => Fate::Succeeded,
            _ => Fate::Failed,
        };
        chronicle.set_fate(entry, fate);
        match self.handle(Event::Ended(attempt, ending), Some((task, result))) {
            Some(Ok(unwanted)) => free(&*site, &unwanted),
            Some(Err(failure)) if !was_stopped => {
                let task = failure.task.as_deref().unwrap_or("a task");
                chronicle.observer.log(&format!("note: trying {task} again: {failure}\n"));
            }
            _ => {}
        }
    }

    /// `ended` is the attempt that has ended. Its result comes back if it was not used.
    fn handle(
        &mut self,
        event: Event,
        ended: Option<(TaskId, Result<Report>)>,
    ) -> Option<Result<Report>> {
        let (latest_task, mut latest) = ended.unzip();
        for command in self.scheduler.handle(event, self.started.elapsed()) {
            match command {
                Command::Start { attempt, task, node, is_backup } => {
                    self.start(attempt, task, node, is_backup);
                }
                Command::Stop(attempt) => self.attempts[&attempt].abort.abort(),
                Command::Accept(task) => {
                    let report = latest.take().and_then(Result::ok).expect("it has succeeded");
                    let Some(Assignment { work, owner, .. }) = self.works.get_mut(&task.work)
                    else {
                        continue;
                    };
                    let replaced = work.accept(task.index, report, &*owner.site, &owner.chronicle);
                    replaced.inspect(|replaced| free(&*owner.site, replaced));
                }
                Command::Finish(id) => {
                    let Some(Assignment { work, owner, reply }) = self.works.remove(&id) else {
                        continue;
                    };
                    let _ = reply.send(Ok(work.close(&owner.chronicle)));
                }
                Command::Fail(id, reason) => {
                    let Some(Assignment { mut work, owner, reply }) = self.works.remove(&id) else {
                        continue;
                    };
                    latest_task.inspect(|task| owner.site.keep_failed(work.task(task.index)));
                    work.close(&owner.chronicle);
                    let last = latest.take().and_then(Result::err);
                    let _ = reply.send(Err(explain(reason, last, owner.demand.max_attempts)));
                }
            }
        }
        latest
    }

    fn start(&mut self, attempt: AttemptId, id: TaskId, node: NodeId, is_backup: bool) {
        let running = |abort, entry, owner: &Owner| {
            let Owner { site, chronicle, .. } = owner.clone();
            Running { task: id, abort, entry, site, chronicle }
        };
        let Assignment { work, owner, .. } =
            self.works.get_mut(&id.work).expect("it was submitted");
        let (task, site) = (work.task(id.index), owner.site.clone());
        let timeout =
            if let Task::Compile { .. } = task { limits::COMPILE_TIME } else { owner.timeout };
        let watch =
            owner.chronicle.watch(timeout, work.begin(id.index, node, is_backup, &owner.chronicle));
        let entry = watch.entry;
        let abort = self.running.spawn(async move { site.run(node, task, watch).await });
        self.ids.insert(abort.id(), attempt);
        self.attempts.insert(attempt, running(abort, entry, owner));
    }
}

fn free(site: &dyn Site, report: &Report) {
    site.free(&report.files().cloned().collect::<Vec<_>>());
}

fn explain(reason: Reason, last: Option<Failure>, attempts: u8) -> Failure {
    match (reason, last) {
        (Reason::OutOfAttempts, Some(failure)) if attempts > 1 => {
            failure.context(format!("gave up after {attempts} attempts"))
        }
        (Reason::Fatal | Reason::OutOfAttempts, Some(failure)) => failure,
        _ => Failure::job(
            "maps whose output was lost keep emitting something else when they run again",
        )
        .hint("a mapper may depend only on its input, its parameters and its seed"),
    }
}
