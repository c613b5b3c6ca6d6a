//! The tasks of one piece of work.

use std::{collections::BTreeMap, time::Duration};

use mr_model::{NodeId, TenantId};

use crate::{
    Attempt, AttemptId, Demand, Ending, MAX_MISMATCHES, Reason, Time,
    nodes::{Nodes, Rack},
    queue::Queue,
};

/// How long a task waits for a node that it has not failed on, if there is one.
const RETRY_WAIT: Duration = Duration::from_secs(10);
/// An attempt straggles once it has taken twice the usual time, and this much more.
const STRAGGLING: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Work {
    pub tenant: TenantId,
    pub memory: u64,
    /// Attempts that have not been stopped.
    pub running: usize,
    max_attempts: u8,
    maps: usize,
    tasks: Vec<Task>,
    /// The maps, and the reducers.
    stages: [Stage; 2],
    mismatches: u8,
}

#[derive(Debug, Default)]
struct Stage {
    queue: Queue,
    /// Tasks that have failed: on which nodes, and when last. They are not in the queue.
    failed: BTreeMap<usize, (Vec<NodeId>, Time)>,
    waiting: usize,
    unfinished: usize,
    successes: u32,
    time_of_successes: Duration,
}

#[derive(Debug)]
struct Task {
    state: State,
    places: Box<[NodeId]>,
    failures: u8,
    /// Of the output that reducers may have read.
    digest: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    Waiting,
    /// With its backup.
    Running(AttemptId, Option<AttemptId>),
    /// Attempts from `seen_by` on were started after it.
    Done { node: NodeId, seen_by: AttemptId },
}

impl Work {
    pub fn new(Demand { tenant, memory, max_attempts, maps, places }: Demand, nodes: &Nodes) -> Self {
        let mut stages = <[Stage; 2]>::default();
        let task = |(index, places): (usize, Vec<NodeId>)| {
            let stage = &mut stages[usize::from(index >= maps)];
            stage.queue.push(index, &places, nodes);
            stage.waiting += 1;
            stage.unfinished += 1;
            Task { state: State::Waiting, places: places.into(), failures: 0, digest: None }
        };
        let tasks = places.into_iter().enumerate().map(task).collect();
        Self { tenant, memory, running: 0, max_attempts, maps, tasks, stages, mismatches: 0 }
    }

    /// How many tasks could start.
    pub fn ready(&self) -> usize {
        self.stages[self.current_stage()].waiting
    }

    /// Maps that were lost do not matter once every reducer is done.
    pub fn is_finished(&self) -> bool {
        self.stages[usize::from(self.tasks.len() > self.maps)].unfinished == 0
    }

    /// The task that this node should get, if any.
    pub fn choose(
        &mut self,
        place @ (node, _): (NodeId, Rack),
        nodes: &Nodes,
        starved_since: Time,
        now: Time,
    ) -> Option<usize> {
        let Stage { queue, failed, .. } = &mut self.stages[self.current_stage()];
        let is_waiting = |index: usize| self.tasks[index].state == State::Waiting;
        let may_retry = |(failed_on, at): &(Vec<NodeId>, Time)| {
            !failed_on.contains(&node) || failed_on.len() >= nodes.usable || now >= *at + RETRY_WAIT
        };
        let retry = failed.iter().find(|(index, failure)| is_waiting(**index) && may_retry(failure));
        retry.map(|(index, _)| *index).or_else(|| {
            queue.take(place, starved_since, now, |index| {
                is_waiting(index) && !failed.contains_key(&index)
            })
        })
    }

    pub fn start(&mut self, index: usize, attempt: AttemptId, nodes: &Nodes) {
        let state = match self.tasks[index].state {
            State::Running(first, _) => State::Running(first, Some(attempt)),
            _ => State::Running(attempt, None),
        };
        self.set(index, state, nodes);
    }

    /// Whether a task that has run for so long should get a backup on `node`.
    pub fn wants_backup(&self, index: usize, elapsed: Duration, node: NodeId) -> bool {
        let stage = &self.stages[self.stage_of(index)];
        let usual = stage.time_of_successes.checked_div(stage.successes);
        matches!(self.tasks[index].state, State::Running(_, None))
            && self.stage_of(index) == self.current_stage()
            && usual.is_some_and(|usual| elapsed > 2 * usual + STRAGGLING)
            && stage.failed.get(&index).is_none_or(|(failed_on, _)| !failed_on.contains(&node))
    }

    /// Returns the attempts that have become pointless.
    pub fn end(
        &mut self,
        id: AttemptId,
        attempt: &Attempt,
        ending: Ending,
        next_attempt: AttemptId,
        nodes: &Nodes,
        now: Time,
    ) -> Result<Vec<AttemptId>, Reason> {
        let (index, node) = (attempt.task.index, attempt.node);
        let Ending::Succeeded { digest } = ending else {
            self.avoid(index, node, now);
            self.withdraw(index, id, nodes);
            return self.blame(id, index, ending, nodes, now).map(|()| Vec::new());
        };
        let mut void: Vec<_> = self.tasks[index].state.attempts().filter(|&of| of != id).collect();
        let earlier = self.tasks[index].digest.replace(digest);
        if index < self.maps && earlier.is_some_and(|earlier| earlier != digest) {
            void.extend(self.restart_reducers(nodes)?);
        }
        self.set(index, State::Done { node, seen_by: next_attempt }, nodes);
        let stage = &mut self.stages[usize::from(index >= self.maps)];
        stage.failed.remove(&index);
        stage.successes += 1;
        stage.time_of_successes += now - attempt.started;
        Ok(void)
    }

    /// The attempt will give no result.
    pub fn withdraw(&mut self, index: usize, attempt: AttemptId, nodes: &Nodes) {
        let state = self.tasks[index].state;
        if state.attempts().any(|own| own == attempt) {
            let other = state.attempts().find(|&own| own != attempt);
            self.set(index, other.map_or(State::Waiting, |other| State::Running(other, None)), nodes);
        }
    }

    /// Only what is shuffled stays on the node that made it.
    pub fn lose_outputs_on(&mut self, lost: NodeId, nodes: &Nodes) {
        for map in 0..if self.tasks.len() > self.maps { self.maps } else { 0 } {
            if matches!(self.tasks[map].state, State::Done { node, .. } if node == lost) {
                self.set(map, State::Waiting, nodes);
            }
        }
    }

    fn blame(
        &mut self,
        attempt: AttemptId,
        index: usize,
        ending: Ending,
        nodes: &Nodes,
        now: Time,
    ) -> Result<(), Reason> {
        let culprit = match ending {
            Ending::Failed { may_retry: true } => index,
            Ending::Failed { may_retry: false } => return Err(Reason::Fatal),
            Ending::LostInput { map } => match self.tasks[map].state {
                State::Done { node, seen_by } if attempt >= seen_by => {
                    self.avoid(map, node, now);
                    self.set(map, State::Waiting, nodes);
                    map
                }
                // Another reducer has reported that copy already.
                _ => return Ok(()),
            },
            Ending::Succeeded { .. } | Ending::Unreachable => return Ok(()),
        };
        self.tasks[culprit].failures += 1;
        let is_spent = self.tasks[culprit].failures >= self.max_attempts;
        if is_spent { Err(Reason::OutOfAttempts) } else { Ok(()) }
    }

    /// Reducers that read different runs of one map could drop or repeat its records.
    fn restart_reducers(&mut self, nodes: &Nodes) -> Result<Vec<AttemptId>, Reason> {
        self.mismatches += 1;
        if self.mismatches == MAX_MISMATCHES {
            return Err(Reason::NotRepeatable);
        }
        let void = self.tasks[self.maps..].iter().flat_map(|task| task.state.attempts()).collect();
        (self.maps..self.tasks.len()).for_each(|reducer| self.set(reducer, State::Waiting, nodes));
        Ok(void)
    }

    fn avoid(&mut self, index: usize, node: NodeId, now: Time) {
        let (failed_on, at) = self.stages[self.stage_of(index)].failed.entry(index).or_default();
        *at = now;
        if !failed_on.contains(&node) {
            failed_on.push(node);
        }
    }

    fn set(&mut self, index: usize, state: State, nodes: &Nodes) {
        let stage = &mut self.stages[self.stage_of(index)];
        let before = std::mem::replace(&mut self.tasks[index].state, state);
        let is_done = |state| usize::from(matches!(state, State::Done { .. }));
        let is_waiting = |state| usize::from(state == State::Waiting);
        stage.unfinished = stage.unfinished + is_done(before) - is_done(state);
        stage.waiting = stage.waiting + is_waiting(state) - is_waiting(before);
        self.running = self.running + state.attempts().count() - before.attempts().count();
        if is_waiting(state) > is_waiting(before) {
            stage.queue.push(index, &self.tasks[index].places, nodes);
        }
    }

    fn stage_of(&self, index: usize) -> usize {
        usize::from(index >= self.maps)
    }

    fn current_stage(&self) -> usize {
        usize::from(self.stages[0].unfinished == 0)
    }
}

impl State {
    fn attempts(self) -> impl Iterator<Item = AttemptId> {
        let both = if let Self::Running(first, backup) = self { [Some(first), backup] } else { [None; 2] };
        both.into_iter().flatten()
    }
}
