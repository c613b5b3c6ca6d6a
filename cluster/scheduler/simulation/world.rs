//! The made-up cluster: it obeys the scheduler's commands, and tells it what happens.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use mr_model::NodeId;
use mr_scheduler::{AttemptId, Command, Ending, Event, Scheduler, TICK, TaskId, Time, WorkId};

use crate::{
    job::Job,
    ledger::{Ledger, Run},
};

pub struct World {
    pub rng: Rng,
    pub now: Time,
    /// When everything must be over.
    pub deadline: Time,
    pub scheduler: Scheduler,
    pub jobs: Vec<Job>,
    pub ledger: Ledger,
    pub health: HashMap<NodeId, Health>,
    /// The second part of a key keeps apart what happens at once.
    agenda: BTreeMap<(Time, u64), Happening>,
    planned: u64,
    is_ticking: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Health {
    /// Every task fails there.
    pub is_broken: bool,
    /// Tasks take this many times longer than they should, on top of their time.
    pub slowness: u32,
    paused_until: Time,
    cut_off_until: Time,
}

pub enum Happening {
    Tell(Event),
    /// Its attempts stand still for so long, and then go on as if nothing had happened.
    Pause(NodeId, Time),
    /// It cannot be reached for so long, whether or not the scheduler is told.
    CutOff(NodeId, Time),
    /// Its maps' outputs vanish, and no one is told.
    Wipe(NodeId),
    End(AttemptId),
}

impl World {
    pub fn new(seed: u64) -> Self {
        let (scheduler, jobs, ledger, health, agenda) = Default::default();
        let (rng, now, deadline) = (Rng::with_seed(seed), Time::ZERO, Time::from_secs(3600));
        Self {
            rng,
            now,
            deadline,
            scheduler,
            jobs,
            ledger,
            health,
            agenda,
            planned: 0,
            is_ticking: false,
        }
    }

    pub fn plan(&mut self, at: Time, happening: Happening) {
        self.planned += 1;
        self.agenda.insert((at, self.planned), happening);
    }

    pub fn tell(&mut self, at: Time, event: Event) {
        self.plan(at, Happening::Tell(event));
    }

    pub fn submit(&mut self, at: Time, job: Job) -> WorkId {
        let id = WorkId(self.jobs.len() as u64);
        self.tell(at, Event::Submitted(id, job.demand.clone()));
        self.jobs.push(job);
        id
    }

    /// Until the scheduler has nothing left to do.
    pub fn run(&mut self) {
        self.run_until(self.deadline);
        assert!(self.agenda.is_empty() && self.scheduler.is_idle(), "a job never ends");
        assert!(self.ledger.runs.is_empty());
    }

    pub fn run_until(&mut self, end: Time) {
        while let Some(next) = self.agenda.first_entry().filter(|next| next.key().0 <= end) {
            let ((at, _), happening) = next.remove_entry();
            self.now = at;
            self.happen(happening);
            if !self.is_ticking && !self.scheduler.is_idle() {
                self.is_ticking = true;
                // A busy leader is late.
                let delay = TICK * self.rng.u32(1..=3);
                self.tell(self.now + delay, Event::Tick);
            }
        }
    }

    /// The part of the maps, which all read as much, that read from their own node.
    pub fn locality(&self) -> f64 {
        let maps: usize = self.jobs.iter().map(|job| job.demand.maps).sum();
        self.jobs.iter().map(Job::local_maps).sum::<usize>() as f64 / maps as f64
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::Tell(event) => {
                match &event {
                    Event::NodeUp(node, has) => {
                        _ = self.ledger.capacities.insert(*node, has.clone())
                    }
                    Event::NodeDown(node) => {
                        self.ledger.capacities.remove(node);
                        self.jobs.iter_mut().for_each(|job| job.lose_outputs_on(*node, true));
                    }
                    Event::SetShare(tenant, share) => {
                        _ = self.ledger.shares.insert(*tenant, *share)
                    }
                    Event::Tick => self.is_ticking = false,
                    _ => {}
                }
                let withdrawn = if let Event::Withdrawn(work) = event { Some(work) } else { None };
                self.handle(event, None);
                withdrawn.inspect(|&work| self.check_stopped(work));
            }
            Happening::Pause(node, time) => {
                self.health.entry(node).or_default().paused_until = self.now + time
            }
            Happening::CutOff(node, time) => {
                self.health.entry(node).or_default().cut_off_until = self.now + time
            }
            Happening::Wipe(node) => {
                self.jobs.iter_mut().for_each(|job| job.lose_outputs_on(node, false))
            }
            Happening::End(attempt) => self.end(attempt),
        }
    }

    /// `success` is the attempt that has just succeeded, and its result.
    fn handle(&mut self, event: Event, mut success: Option<(Run, u64)>) {
        for command in self.scheduler.handle(event, self.now) {
            match command {
                Command::Start { attempt, task, node, is_backup } => {
                    self.start(attempt, task, node, is_backup)
                }
                Command::Stop(attempt) => {
                    self.ledger.stop(attempt);
                    let delay = Time::from_millis(self.rng.u64(..80));
                    self.plan(self.now + delay, Happening::End(attempt));
                }
                Command::Accept(task) => {
                    let (run, result) = success.take().expect("it accepted what did not succeed");
                    assert!(run.task == task && !run.is_stopped, "it accepted the wrong attempt");
                    self.jobs[task.work.0 as usize].accept(task.index, run.node, result);
                }
                Command::Finish(work) | Command::Fail(work, _) => {
                    let verdict =
                        if let Command::Fail(_, why) = command { Err(why) } else { Ok(()) };
                    self.jobs[work.0 as usize].end(verdict, self.now);
                    self.check_stopped(work);
                }
            }
        }
    }

    fn start(&mut self, attempt: AttemptId, task: TaskId, node: NodeId, is_backup: bool) {
        let job = &mut self.jobs[task.work.0 as usize];
        let health = self.health.get(&node).copied().unwrap_or_default();
        let lost = job.lost.first().filter(|_| task.index >= job.demand.maps);
        let doom = match lost {
            _ if self.now < health.cut_off_until => Some(Ending::Unreachable),
            _ if health.is_broken => Some(Ending::Failed { may_retry: true }),
            lost => lost.map(|&map| Ending::LostInput { map }),
        };
        let (started, view) = (self.now, job.start(task.index, self.now));
        let run = Run { task, node, started, view, doom, is_stopped: false };
        self.ledger.start(attempt, run, &job.demand, is_backup);
        let time = job.task_time.mul_f64(0.5 + self.rng.f64()) * (1 + health.slowness);
        self.plan(started + doom.map_or(time, |_| Time::from_millis(5)), Happening::End(attempt));
    }

    fn end(&mut self, attempt: AttemptId) {
        let Some(&run) = self.ledger.runs.get(&attempt) else { return };
        let health = self.health.get(&run.node).copied().unwrap_or_default();
        if self.now < health.paused_until {
            return self.plan(health.paused_until, Happening::End(attempt));
        }
        let (job, index) = (&mut self.jobs[run.task.work.0 as usize], run.task.index);
        let is_reducer = index >= job.demand.maps;
        let result = match (is_reducer, job.is_repeatable) {
            (true, _) => run.view,
            (false, true) => Rng::with_seed(index as u64).u64(..),
            (false, false) => self.rng.u64(..),
        };
        // A reducer may have read an output before it was lost.
        let missed = job.lost.last().filter(|_| is_reducer && self.rng.bool());
        let ending = run.doom.unwrap_or_else(|| match missed {
            _ if self.now < health.cut_off_until => Ending::Unreachable,
            _ if job.fatal_task == Some(index) => Ending::Failed { may_retry: false },
            _ if self.rng.f64() < job.flakiness => Ending::Failed { may_retry: true },
            Some(&map) => Ending::LostInput { map },
            None => Ending::Succeeded { digest: result },
        });
        match ending {
            _ if run.is_stopped => {}
            Ending::Failed { .. } => job.blame(index, health.is_broken),
            Ending::LostInput { map } => {
                [map, index].into_iter().for_each(|task| job.blame(task, false))
            }
            _ => {}
        }
        self.ledger.end(attempt, &job.demand, self.now);
        let success = matches!(ending, Ending::Succeeded { .. }).then_some((run, result));
        self.handle(Event::Ended(attempt, ending), success);
    }

    fn check_stopped(&self, work: WorkId) {
        let mut runs = self.ledger.runs.values().filter(|run| run.task.work == work);
        assert!(runs.all(|run| run.is_stopped), "a job has ended, and its tasks go on");
    }
}
