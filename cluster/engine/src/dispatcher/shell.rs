//! The shell around the scheduler: it starts the attempts that it is told to, and keeps results.

use std::{collections::HashMap, time::Instant};

use mr_model::{Fate, NodeId};
use mr_plan::{Cause, Failure, Report, Result, Task, limits};
use mr_scheduler::{AttemptId, Command, Demand, Ending, Event, Reason, Scheduler, TaskId, WorkId};
use tokio::{
    sync::mpsc,
    task::{self, AbortHandle, JoinSet},
    time::{MissedTickBehavior, interval},
};

use super::{Message, Owner, Submission};
use crate::{Site, work::Work};

pub(super) struct Shell {
    scheduler: Scheduler,
    started: Instant,
    works: HashMap<WorkId, Submission>,
    attempts: HashMap<AttemptId, Running>,
    running: JoinSet<Result<Report>>,
    ids: HashMap<task::Id, AttemptId>,
}

/// An attempt, which may outlive its work.
struct Running {
    task: TaskId,
    abort: AbortHandle,
    /// Its place in the job's history.
    entry: Option<usize>,
    owner: Owner,
}

impl Shell {
    pub fn new() -> Self {
        let (scheduler, works, attempts, running, ids) = Default::default();
        Self { scheduler, started: Instant::now(), works, attempts, running, ids }
    }

    pub async fn run(mut self, mut messages: mpsc::UnboundedReceiver<Message>) {
        let mut ticks = interval(mr_scheduler::TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        for next_work in (0..).map(WorkId) {
            tokio::select! {
                message = messages.recv() => match message {
                    Some(Message::Event(event)) => _ = self.handle(event, None),
                    Some(Message::Work(submission, demand)) => self.submit(next_work, *submission, demand),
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

    fn submit(&mut self, id: WorkId, mut submission: Submission, mut demand: Demand) {
        let work = &mut submission.work;
        let homes = work.settle_reducers(|| self.scheduler.slots());
        demand.places.extend(homes.iter().map(|&home| vec![home]));
        demand.places.resize(work.maps() + work.reducers(), Vec::new());
        self.works.insert(id, submission);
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
        for (&id, Submission { owner, .. }) in &self.works {
            owner.chronicle.history().waiting =
                self.scheduler.why_waiting(id).map(|why| why.to_string());
        }
    }

    fn end(&mut self, attempt: AttemptId, mut result: Result<Report>) {
        let Running { task, entry, owner: Owner { site, chronicle, .. }, .. } =
            self.attempts.remove(&attempt).expect("it was started");
        if let (Ok(report), Some(Submission { work, .. })) =
            (&result, self.works.get_mut(&task.work))
            && let Err(failure) = work.charge_for(report, &chronicle)
        {
            free(&*site, report);
            result = Err(failure);
        }
        let work = self.works.get(&task.work).map(|submission| &submission.work);
        if let Err(failure) = &mut result {
            failure.task = work.and_then(|work| work.name_of(task.index));
        }
        let ending = ending(&result, work);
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
                    let Some(Submission { work, owner, .. }) = self.works.get_mut(&task.work)
                    else {
                        continue;
                    };
                    let replaced = work.accept(task.index, report, &*owner.site, &owner.chronicle);
                    replaced.inspect(|replaced| free(&*owner.site, replaced));
                }
                Command::Finish(id) => {
                    let Some(Submission { work, owner, reply }) = self.works.remove(&id) else {
                        continue;
                    };
                    let _ = reply.send(Ok(work.close(&owner.chronicle)));
                }
                Command::Fail(id, reason) => {
                    let Some(Submission { mut work, owner, reply }) = self.works.remove(&id) else {
                        continue;
                    };
                    latest_task.inspect(|task| owner.site.keep_failed(work.task(task.index)));
                    work.close(&owner.chronicle);
                    let last = latest.take().and_then(Result::err);
                    let _ = reply.send(Err(explain(reason, last, owner.max_attempts)));
                }
            }
        }
        latest
    }

    fn start(&mut self, attempt: AttemptId, id: TaskId, node: NodeId, is_backup: bool) {
        let Submission { work, owner, .. } =
            self.works.get_mut(&id.work).expect("it was submitted");
        let (task, site) = (work.task(id.index), owner.site.clone());
        let timeout =
            if let Task::Compile { .. } = task { limits::COMPILE_TIME } else { owner.timeout };
        let watch =
            owner.chronicle.watch(timeout, work.begin(id.index, node, is_backup, &owner.chronicle));
        let entry = watch.entry;
        let abort = self.running.spawn(async move { site.run(node, task, watch).await });
        self.ids.insert(abort.id(), attempt);
        self.attempts.insert(attempt, Running { task: id, abort, entry, owner: owner.clone() });
    }
}

/// What the scheduler is told of a result.
fn ending(result: &Result<Report>, work: Option<&Work>) -> Ending {
    match result.as_ref().map_err(|failure| failure.cause) {
        Ok(report) => {
            let shuffled = report.outcome().and_then(|outcome| outcome.shuffled.as_ref());
            Ending::Succeeded { digest: shuffled.map_or(0, |(_, digest)| digest.0) }
        }
        Err(Cause::Lost(file))
            if let Some(map) = work.and_then(|work| work.map_that_wrote(file)) =>
        {
            Ending::LostInput { map }
        }
        Err(Cause::Unreachable) => Ending::Unreachable,
        Err(cause) => Ending::Failed { may_retry: !matches!(cause, Cause::Usage | Cause::Job) },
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
