//! The tasks of one piece of work.

use std::collections::BTreeSet;

use crate::{AttemptId, Command, Ending, MAX_ATTEMPTS, MAX_MISMATCHES, Reason, TaskId, WorkId};

#[derive(Debug)]
pub struct Work {
    id: WorkId,
    maps: usize,
    tasks: Vec<Task>,
    waiting: BTreeSet<usize>,
    /// How many maps, and how many reducers, are not done.
    unfinished: [usize; 2],
    mismatches: u8,
}

#[derive(Debug, Clone, Default)]
struct Task {
    state: State,
    failures: u8,
    /// Of the output that reducers may have read.
    digest: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Waiting,
    Running(AttemptId),
    /// Attempts from `seen_by` on were started after it.
    Done {
        seen_by: AttemptId,
    },
}

impl Work {
    pub fn new(id: WorkId, maps: usize, reducers: usize) -> Self {
        let tasks = vec![Task::default(); maps + reducers];
        let waiting = (0..tasks.len()).collect();
        Self { id, maps, tasks, waiting, unfinished: [maps, reducers], mismatches: 0 }
    }

    /// Gives `attempt` to a task that can start, if there is one.
    pub fn start_next(&mut self, attempt: AttemptId) -> Option<usize> {
        let index = *self.waiting.first()?;
        let is_ready = index < self.maps || self.unfinished[0] == 0;
        is_ready.then(|| {
            self.set(index, State::Running(attempt));
            index
        })
    }

    pub fn end(
        &mut self,
        index: usize,
        attempt: AttemptId,
        ending: Ending,
        next_attempt: AttemptId,
        commands: &mut Vec<Command>,
    ) -> Result<(), Reason> {
        if self.tasks[index].state != State::Running(attempt) {
            return Ok(());
        }
        self.set(index, State::Waiting);
        match ending {
            Ending::Succeeded { digest } => {
                let earlier = self.tasks[index].digest.replace(digest);
                if index < self.maps && earlier.is_some_and(|earlier| earlier != digest) {
                    self.restart_reducers(commands)?;
                }
                self.set(index, State::Done { seen_by: next_attempt });
                commands.push(Command::Accept(TaskId { work: self.id, index }));
                Ok(())
            }
            Ending::Failed { may_retry: true } => self.charge(index),
            Ending::Failed { may_retry: false } => Err(Reason::Fatal),
            Ending::LostInput { map } => match self.tasks[map].state {
                State::Done { seen_by } if attempt >= seen_by => {
                    self.set(map, State::Waiting);
                    self.charge(map)
                }
                // Another reducer has reported that copy already.
                _ => Ok(()),
            },
        }
    }

    pub fn is_finished(&self) -> bool {
        self.unfinished == [0, 0]
    }

    /// Those that are running.
    pub fn attempts(&self) -> impl Iterator<Item = AttemptId> {
        self.tasks.iter().filter_map(|task| match task.state {
            State::Running(attempt) => Some(attempt),
            _ => None,
        })
    }

    /// Reducers that read different runs of one map could drop or repeat its records.
    fn restart_reducers(&mut self, commands: &mut Vec<Command>) -> Result<(), Reason> {
        self.mismatches += 1;
        if self.mismatches == MAX_MISMATCHES {
            return Err(Reason::NotRepeatable);
        }
        for reducer in self.maps..self.tasks.len() {
            if let State::Running(attempt) = self.tasks[reducer].state {
                commands.push(Command::Stop(attempt));
            }
            self.set(reducer, State::Waiting);
        }
        Ok(())
    }

    fn charge(&mut self, index: usize) -> Result<(), Reason> {
        self.tasks[index].failures += 1;
        if self.tasks[index].failures == MAX_ATTEMPTS { Err(Reason::OutOfAttempts) } else { Ok(()) }
    }

    fn set(&mut self, index: usize, state: State) {
        let is_done = |state| usize::from(matches!(state, State::Done { .. }));
        let before = std::mem::replace(&mut self.tasks[index].state, state);
        let unfinished = &mut self.unfinished[usize::from(index >= self.maps)];
        *unfinished = *unfinished + is_done(before) - is_done(state);
        if state == State::Waiting {
            self.waiting.insert(index);
        } else {
            self.waiting.remove(&index);
        }
    }
}
