//! Decides which task runs where, and when to try again.
//!
//! The scheduler touches no socket, file or clock: [`Event`]s go in and [`Command`]s come out.
//! It knows tasks only by number, and keeps a few words for each. `../simulation` puts it through
//! faults and large clusters.

mod fairness;
mod making_room;
mod messages;
mod nodes;
mod placing;
mod queue;
mod task;
mod tenant;
#[cfg(test)]
mod tests;
mod work;

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use mr_model::{NodeId, TenantId};

pub use crate::messages::*;
use crate::{
    nodes::Nodes,
    tenant::Tenant,
    work::{Aftermath, Work},
};

/// Since any fixed moment.
pub type Time = Duration;

/// How often to send [`Event::Tick`] while there is work.
pub const TICK: Duration = Duration::from_millis(50);
/// How often reruns of maps may differ from the run before.
pub const MAX_MISMATCHES: u8 = 3;
/// How long a node that could not be reached is left alone.
const REST: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
pub struct Scheduler {
    now: Time,
    nodes: Nodes,
    shares: HashMap<TenantId, Share>,
    /// Those that have work, or have just had.
    tenants: BTreeMap<TenantId, Tenant>,
    works: BTreeMap<WorkId, Work>,
    running: BTreeMap<AttemptId, Attempt>,
    /// Nodes that are kept for one work.
    holds: HashMap<NodeId, WorkId>,
    next_attempt: u64,
    commands: Vec<Command>,
}

#[derive(Debug, Clone, Copy)]
struct Attempt {
    task: TaskId,
    tenant: TenantId,
    node: NodeId,
    memory: u64,
    /// How many slots it counts as.
    size: u64,
    started: Time,
    /// It keeps its slot until it ends, but whatever it says then is ignored.
    is_stopped: bool,
}

impl Scheduler {
    pub fn handle(&mut self, event: Event, now: Time) -> Vec<Command> {
        self.advance(now);
        let is_tick = matches!(event, Event::Tick);
        let mut freed = None;
        match event {
            Event::NodeUp(node, capacity) => self.nodes.set(node, capacity),
            Event::NodeDown(node) => self.lose(node),
            Event::SetShare(tenant, share) => {
                self.shares.insert(tenant, share);
                self.tenants.entry(tenant).and_modify(|active| active.share = share);
            }
            Event::Submitted(id, demand) if demand.places.is_empty() => {
                self.commands.push(Command::Finish(id));
            }
            Event::Submitted(id, demand) => {
                self.activate(demand.tenant).works.push(id);
                self.works.insert(id, Work::new(demand, &self.nodes));
            }
            Event::Withdrawn(id) => self.close(id),
            Event::Ended(attempt, ending) => {
                let ready = self.ready();
                freed = self.end(attempt, ending).filter(|_| self.ready() <= ready);
            }
            Event::Tick => {}
        }
        let mut standings = self.standings();
        // If no task has become ready and the slot is filled again, other nodes have nothing new.
        let mut is_refilled = false;
        while freed.is_some_and(|node| self.offer(node, &mut standings)) {
            is_refilled = true;
        }
        if !is_refilled {
            self.fill_slots(&mut standings);
        }
        self.note_debts(&standings);
        if is_tick {
            self.make_room(&standings);
            self.back_up_stragglers(&standings);
        }
        std::mem::take(&mut self.commands)
    }

    /// Whether ticks can be left out.
    pub fn is_idle(&self) -> bool {
        self.tenants.is_empty()
    }

    /// Whether what this attempt says in the end will be ignored.
    pub fn is_stopped(&self, attempt: AttemptId) -> bool {
        self.running.get(&attempt).is_some_and(|attempt| attempt.is_stopped)
    }

    /// The nodes that take tasks, each as often as it has slots: all first slots, then all second.
    pub fn slots(&self) -> Vec<NodeId> {
        self.nodes.slots()
    }

    fn ready(&self) -> usize {
        self.works.values().map(Work::ready).sum()
    }

    /// Returns the node that it ran on.
    fn end(&mut self, id: AttemptId, ending: Ending) -> Option<NodeId> {
        let attempt = self.running.remove(&id)?;
        self.nodes.change(attempt.node, |node| node.release(attempt.memory));
        let tenant = self.tenants.get_mut(&attempt.tenant).expect("it has a running attempt");
        tenant.release(&attempt, self.now);
        if !attempt.is_stopped {
            self.judge(id, &attempt, ending);
        }
        Some(attempt.node)
    }

    fn judge(&mut self, id: AttemptId, attempt: &Attempt, ending: Ending) {
        let (Attempt { task, node, .. }, now) = (*attempt, self.now);
        let tenant = self.tenants.get_mut(&attempt.tenant).expect("it has work");
        let work = self.works.get_mut(&task.work).expect("closing a work stops its attempts");
        let next = AttemptId(self.next_attempt);
        let Aftermath { void, lost_on } =
            match work.end(id, attempt, ending, next, &self.nodes, now) {
                Ok(aftermath) => aftermath,
                Err(reason) => {
                    self.close(task.work);
                    return self.commands.push(Command::Fail(task.work, reason));
                }
            };
        match (ending, lost_on) {
            (Ending::Succeeded { .. }, _) => tenant.forgive(node),
            (Ending::LostInput { .. }, None) => {}
            // Either end may be at fault.
            (_, Some(source)) => {
                tenant.strike(source, now);
                if node != source {
                    tenant.strike(node, now);
                }
                // Or the reducers would start again for each of a broken disk's files in turn.
                if tenant.has_set_aside(source, now) {
                    work.lose_outputs_on(source, &self.nodes);
                }
            }
            (Ending::Failed { .. }, _) => tenant.strike(node, now),
            (Ending::Unreachable, _) => {
                tenant.strike(node, now);
                self.nodes.change(node, |node| node.rests_until = now + REST);
            }
        }
        let is_finished = work.is_finished();
        void.into_iter().for_each(|attempt| self.stop(attempt));
        if let Ending::Succeeded { .. } = ending {
            self.commands.push(Command::Accept(task));
        }
        if is_finished {
            self.close(task.work);
            self.commands.push(Command::Finish(task.work));
        }
    }

    /// What ran there runs again, and so do the maps whose output is there, at no charge.
    fn lose(&mut self, node: NodeId) {
        self.nodes.remove(node);
        self.stop_all(|attempt| attempt.node == node);
        self.works.values_mut().for_each(|work| work.lose_outputs_on(node, &self.nodes));
    }

    fn close(&mut self, id: WorkId) {
        let Some(work) = self.works.remove(&id) else { return };
        let tenant = self.tenants.get_mut(&work.tenant).expect("it has work");
        tenant.works.retain(|other| *other != id);
        tenant.active_at = self.now;
        if work.running > 0 {
            self.stop_all(|attempt| attempt.task.work == id);
        }
    }

    fn stop_all(&mut self, which: impl Fn(&Attempt) -> bool) {
        let doomed: Vec<_> =
            self.running.iter().filter(|(_, attempt)| which(attempt)).map(|(id, _)| *id).collect();
        doomed.into_iter().for_each(|id| self.stop(id));
    }

    fn stop(&mut self, id: AttemptId) {
        let attempt = self.running.get_mut(&id).expect("only what runs is stopped");
        if !std::mem::replace(&mut attempt.is_stopped, true) {
            self.commands.push(Command::Stop(id));
            if let Some(work) = self.works.get_mut(&attempt.task.work) {
                work.withdraw(attempt.task.index, id, &self.nodes);
            }
        }
    }
}
