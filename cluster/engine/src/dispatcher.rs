//! The shell around the scheduler: it starts the attempts that it is told to, and keeps results.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::{
    FutureExt, StreamExt,
    future::{AbortHandle, Abortable, BoxFuture},
    stream::FuturesUnordered,
};
use mr_plan::{Cause, Failure, Report, Result, Task, limits};
use mr_scheduler::{
    AttemptId, Command, Ending, Event, MAX_ATTEMPTS, NodeId, Reason, Scheduler, TaskId, WorkId,
};
use tokio::sync::{mpsc, oneshot};

use crate::{Observer, Site, Watch, work::Work};

/// Hands work to a running dispatcher.
pub struct Tasks(mpsc::UnboundedSender<(Work, Reply)>);

type Reply = oneshot::Sender<Result<Vec<Report>>>;

struct Dispatcher<'a, S> {
    site: &'a S,
    observer: Arc<dyn Observer>,
    timeout: Duration,
    scheduler: Scheduler,
    works: HashMap<WorkId, (Work, Reply)>,
    attempts: HashMap<AttemptId, (TaskId, AbortHandle)>,
    running: FuturesUnordered<BoxFuture<'a, (AttemptId, Result<Report>)>>,
}

/// The dispatcher works while its future is polled, and dropping that ends every attempt.
pub fn dispatch<S: Site>(
    site: &S,
    observer: Arc<dyn Observer>,
    timeout: Duration,
) -> (Tasks, impl Future<Output = ()>) {
    let (sender, submitted) = mpsc::unbounded_channel();
    let (scheduler, works, attempts, running) = Default::default();
    let dispatcher = Dispatcher { site, observer, timeout, scheduler, works, attempts, running };
    (Tasks(sender), dispatcher.run(submitted))
}

impl Tasks {
    /// One report for each task, in order.
    pub async fn run(&self, work: Work) -> Result<Vec<Report>> {
        let (reply, result) = oneshot::channel();
        self.0.send((work, reply)).ok().expect("the dispatcher outlives its handle");
        result.await.expect("the dispatcher answers all work")
    }

    pub async fn run_one(&self, task: Task) -> Result<Report> {
        Ok(self.run(Work::of(vec![task])).await?.remove(0))
    }
}

/// A worker that answers a task with another kind of report is broken.
pub fn wrong_report() -> Failure {
    Failure::system("a worker answered a task that it was not given")
}

impl<'a, S: Site> Dispatcher<'a, S> {
    async fn run(mut self, mut submitted: mpsc::UnboundedReceiver<(Work, Reply)>) {
        for (node, slots) in self.site.nodes() {
            self.handle(Event::NodeJoined { node, slots }, None);
        }
        let mut ids = (0..).map(WorkId);
        loop {
            tokio::select! {
                Some((work, reply)) = submitted.recv() => {
                    let id = ids.next().expect("ids do not run out");
                    let event = Event::Submitted { work: id, maps: work.maps(), reducers: work.reducers() };
                    self.works.insert(id, (work, reply));
                    self.handle(event, None);
                }
                Some((attempt, result)) = self.running.next() => self.end(attempt, result),
                else => return,
            }
        }
    }

    fn end(&mut self, attempt: AttemptId, mut result: Result<Report>) {
        let (task, abort) = self.attempts.remove(&attempt).expect("it was started");
        let work = self.works.get(&task.work).map(|(work, _)| work);
        let ending = match (&mut result, work) {
            (Ok(report), _) => {
                let shuffled = report.outcome().and_then(|outcome| outcome.shuffled.as_ref());
                Ending::Succeeded { digest: shuffled.map_or(0, |(_, digest)| digest.0) }
            }
            (Err(failure), Some(work)) => {
                failure.task = work.name_of(task.index);
                match failure.cause {
                    Cause::Lost(file) if let Some(map) = work.map_that_wrote(file) => {
                        Ending::LostInput { map }
                    }
                    cause => {
                        Ending::Failed { may_retry: !matches!(cause, Cause::Usage | Cause::Job) }
                    }
                }
            }
            (Err(_), None) => Ending::Failed { may_retry: false },
        };
        match self.handle(Event::Ended { attempt, ending }, Some(result)) {
            Some(Ok(unwanted)) => self.free(&unwanted),
            Some(Err(failure)) if !abort.is_aborted() => self.observer.retry(&failure),
            _ => {}
        }
    }

    /// `latest` is the result of the attempt that has ended. It comes back if it was not used.
    fn handle(
        &mut self,
        event: Event,
        mut latest: Option<Result<Report>>,
    ) -> Option<Result<Report>> {
        for command in self.scheduler.handle(event) {
            match command {
                Command::Start { attempt, task, node } => self.start(attempt, task, node),
                Command::Stop(attempt) => self.attempts[&attempt].1.abort(),
                Command::Accept(task) => {
                    let report =
                        latest.take().and_then(Result::ok).expect("only a success is accepted");
                    if let Some(replaced) = self.work(task.work).accept(task.index, report) {
                        self.free(&replaced);
                    }
                }
                Command::Finish(id) => {
                    let (work, reply) = self.works.remove(&id).expect("it was submitted");
                    let _ = reply.send(Ok(work.into_reports()));
                }
                Command::Fail(id, reason) => {
                    let (_, reply) = self.works.remove(&id).expect("it was submitted");
                    let _ = reply.send(Err(explain(reason, latest.take().and_then(Result::err))));
                }
            }
        }
        latest
    }

    fn start(&mut self, attempt: AttemptId, id: TaskId, node: NodeId) {
        let observer = self.observer.clone();
        let (task, share) = self.work(id.work).task(id.index, &*observer);
        let timeout =
            if matches!(task, Task::Compile { .. }) { limits::COMPILE_TIME } else { self.timeout };
        let (abort, registration) = AbortHandle::new_pair();
        let run = self.site.run(node, task, Watch { timeout, observer, share, counted: 0 });
        let stopped = |_| Err(Failure::system("the attempt was stopped"));
        self.attempts.insert(attempt, (id, abort));
        self.running.push(
            Abortable::new(run, registration)
                .map(move |result| (attempt, result.unwrap_or_else(stopped)))
                .boxed(),
        );
    }

    fn work(&mut self, id: WorkId) -> &mut Work {
        &mut self.works.get_mut(&id).expect("it was submitted").0
    }

    fn free(&self, report: &Report) {
        report.files().for_each(|file| self.site.free(file));
    }
}

fn explain(reason: Reason, last: Option<Failure>) -> Failure {
    match (reason, last) {
        (Reason::Fatal, Some(failure)) => failure,
        (Reason::OutOfAttempts, Some(failure)) => {
            failure.context(format!("gave up after {MAX_ATTEMPTS} attempts"))
        }
        _ => Failure::job(
            "maps whose output was lost keep emitting something else when they run again",
        )
        .hint("a mapper may depend only on its input, its parameters and its seed"),
    }
}
