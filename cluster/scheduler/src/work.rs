//! The tasks of one piece of work.

use std::{collections::BTreeSet, time::Duration};

use mr_model::{NodeId, TenantId};

use crate::{
    Attempt, AttemptId, Demand, Ending, MAX_MISMATCHES, Reason, Time,
    nodes::{Nodes, Rack},
    queue::Queue,
    task::{State, Task},
};

/// An attempt straggles once it has taken twice the usual time, and this much more.
const STRAGGLING: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Work {
    pub tenant: TenantId,
    pub memory: u64,
    /// Attempts that have not been stopped.
    pub running: usize,
    /// Since when tasks that need less memory have gone ahead of its own.
    pub passed_over_since: Option<Time>,
    max_attempts: u8,
    maps: usize,
    tasks: Vec<Task>,
    /// The maps, and the reducers.
    stages: [Stage; 2],
    mismatches: u8,
}

/// What else the end of an attempt means.
#[derive(Default)]
pub struct Aftermath {
    /// Attempts that have become pointless.
    pub void: Vec<AttemptId>,
    /// The node of a map whose output has just turned out to be lost.
    pub lost_on: Option<NodeId>,
}

#[derive(Debug, Default)]
struct Stage {
    queue: Queue,
    /// Waiting tasks that have failed. They go before the queue.
    retries: BTreeSet<usize>,
    waiting: usize,
    unfinished: usize,
    successes: u32,
    time_of_successes: Duration,
}

impl Work {
    pub fn new(
        Demand { tenant, memory, max_attempts, maps, places }: Demand,
        nodes: &Nodes,
    ) -> Self {
        let mut stages = <[Stage; 2]>::default();
        for (index, places) in places.iter().enumerate() {
            let stage = &mut stages[usize::from(index >= maps)];
            stage.queue.push(index, places, nodes);
            stage.waiting += 1;
            stage.unfinished += 1;
        }
        let (tasks, passed_over_since) = (places.into_iter().map(Task::new).collect(), None);
        Self {
            tenant,
            memory,
            running: 0,
            passed_over_since,
            max_attempts,
            maps,
            tasks,
            stages,
            mismatches: 0,
        }
    }

    /// How many tasks could start.
    pub fn ready(&self) -> usize {
        self.stages[self.current_stage()].waiting
    }

    /// Maps that were lost do not matter once every reducer is done.
    pub fn is_finished(&self) -> bool {
        self.stages[usize::from(self.has_reducers())].unfinished == 0
    }

    /// The task that this node should get, if any.
    pub fn choose(
        &mut self,
        place @ (node, _): (NodeId, Rack),
        nodes: &Nodes,
        starved_since: Time,
        now: Time,
    ) -> Option<usize> {
        self.retry_for(node, nodes, now).or_else(|| {
            let queue = &mut self.stages[self.current_stage()].queue;
            queue.take(place, starved_since, now, |index| {
                self.tasks[index].state == State::Waiting && self.tasks[index].failed_on.is_empty()
            })
        })
    }

    /// Once it has given up on locality.
    pub fn has_task_for(&self, node: NodeId, nodes: &Nodes, now: Time) -> bool {
        let stage = &self.stages[self.current_stage()];
        stage.waiting > stage.retries.len() || self.retry_for(node, nodes, now).is_some()
    }

    pub fn start(&mut self, index: usize, attempt: AttemptId, nodes: &Nodes) {
        let state = match self.tasks[index].state {
            State::Running(first, _) => State::Running(first, Some(attempt)),
            _ => State::Running(attempt, None),
        };
        self.set(index, state, nodes);
        self.passed_over_since = None;
    }

    /// Whether a task that has run for so long should get a backup.
    pub fn straggles(&self, index: usize, elapsed: Duration) -> bool {
        let stage = &self.stages[self.stage_of(index)];
        let usual = || stage.time_of_successes.checked_div(stage.successes);
        elapsed > STRAGGLING
            && usual().is_some_and(|usual| elapsed > 2 * usual + STRAGGLING)
            && matches!(self.tasks[index].state, State::Running(_, None))
            && self.stage_of(index) == self.current_stage()
    }

    pub fn has_failed_on(&self, index: usize, node: NodeId) -> bool {
        self.tasks[index].failed_on.contains(&node)
    }

    pub fn end(
        &mut self,
        id: AttemptId,
        attempt: &Attempt,
        ending: Ending,
        next_attempt: AttemptId,
        nodes: &Nodes,
        now: Time,
    ) -> Result<Aftermath, Reason> {
        let (index, node) = (attempt.task.index, attempt.node);
        let mut aftermath = Aftermath::default();
        match ending {
            Ending::Succeeded { digest } => {
                aftermath.void.extend(self.tasks[index].state.attempts().filter(|&of| of != id));
                let earlier = self.tasks[index].digest.replace(digest);
                if index < self.maps && earlier.is_some_and(|earlier| earlier != digest) {
                    aftermath.void.extend(self.restart_reducers(nodes)?);
                }
                self.set(index, State::Done { node, seen_by: next_attempt }, nodes);
                let stage = &mut self.stages[self.stage_of(index)];
                stage.successes += 1;
                stage.time_of_successes += now - attempt.started;
            }
            Ending::Failed { may_retry: false } => return Err(Reason::Fatal),
            Ending::Failed { may_retry: true } => {
                self.tasks[index].fail(node, now);
                // While its twin runs, the task has not failed.
                if self.tasks[index].state.attempts().count() == 1 {
                    self.charge(index)?;
                }
            }
            // Unless another reducer has reported that copy already.
            Ending::LostInput { map } => {
                if let State::Done { node: source, seen_by } = self.tasks[map].state
                    && id >= seen_by
                {
                    self.tasks[index].fail(node, now);
                    self.tasks[map].fail(source, now);
                    self.charge(map)?;
                    self.set(map, State::Waiting, nodes);
                    aftermath.lost_on = Some(source);
                }
            }
            Ending::Unreachable => {}
        }
        self.withdraw(index, id, nodes);
        Ok(aftermath)
    }

    /// The attempt will give no result.
    pub fn withdraw(&mut self, index: usize, attempt: AttemptId, nodes: &Nodes) {
        let state = self.tasks[index].state;
        if state.attempts().any(|own| own == attempt) {
            let other = state.attempts().find(|&own| own != attempt);
            self.set(
                index,
                other.map_or(State::Waiting, |other| State::Running(other, None)),
                nodes,
            );
        }
    }

    /// Only what is shuffled stays on the node that made it.
    pub fn lose_outputs_on(&mut self, lost: NodeId, nodes: &Nodes) {
        for map in 0..if self.has_reducers() { self.maps } else { 0 } {
            if matches!(self.tasks[map].state, State::Done { node, .. } if node == lost) {
                self.set(map, State::Waiting, nodes);
            }
        }
    }

    fn retry_for(&self, node: NodeId, nodes: &Nodes, now: Time) -> Option<usize> {
        self.stages[self.current_stage()].retries.iter().copied().find(|&index| {
            let capable = nodes.all().filter(|(_, node)| node.could_run(self.tenant, self.memory));
            self.tasks[index].may_retry_on(node, capable.map(|(id, _)| id), self.max_attempts, now)
        })
    }

    fn charge(&mut self, index: usize) -> Result<(), Reason> {
        self.tasks[index].charges += 1;
        if self.tasks[index].charges < self.max_attempts {
            Ok(())
        } else {
            Err(Reason::OutOfAttempts)
        }
    }

    /// Reducers that read different runs of one map could drop or repeat its records.
    fn restart_reducers(&mut self, nodes: &Nodes) -> Result<Vec<AttemptId>, Reason> {
        // With none to restart it costs nothing, however many maps of a lost node differ.
        if self.stages[1].waiting == self.tasks.len() - self.maps {
            return Ok(Vec::new());
        }
        self.mismatches += 1;
        if self.mismatches == MAX_MISMATCHES {
            return Err(Reason::NotRepeatable);
        }
        let void = self.tasks[self.maps..].iter().flat_map(|task| task.state.attempts()).collect();
        (self.maps..self.tasks.len()).for_each(|reducer| self.set(reducer, State::Waiting, nodes));
        Ok(void)
    }

    fn set(&mut self, index: usize, state: State, nodes: &Nodes) {
        let (stage, task) = (&mut self.stages[self.stage_of(index)], &mut self.tasks[index]);
        let before = std::mem::replace(&mut task.state, state);
        let is_done = |state| usize::from(matches!(state, State::Done { .. }));
        let is_waiting = |state| usize::from(state == State::Waiting);
        stage.unfinished = stage.unfinished + is_done(before) - is_done(state);
        stage.waiting = stage.waiting + is_waiting(state) - is_waiting(before);
        self.running = self.running + state.attempts().count() - before.attempts().count();
        match state {
            State::Waiting if !task.failed_on.is_empty() => _ = stage.retries.insert(index),
            State::Waiting if before != state => stage.queue.push(index, &task.places, nodes),
            _ => _ = stage.retries.remove(&index),
        }
    }

    fn has_reducers(&self) -> bool {
        self.tasks.len() > self.maps
    }

    fn stage_of(&self, index: usize) -> usize {
        usize::from(index >= self.maps)
    }

    fn current_stage(&self) -> usize {
        usize::from(self.stages[0].unfinished == 0)
    }
}
