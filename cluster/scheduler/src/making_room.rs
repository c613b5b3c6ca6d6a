//! Makes room for work that would otherwise wait without end.
//!
//! A node that is *held* starts only the tasks of one work, so that what is freed there adds up
//! instead of being taken again. Holds are decided afresh at every tick.

use std::{collections::BTreeMap, time::Duration};

use mr_model::{NodeId, TenantId};

use crate::{
    Attempt, AttemptId, Scheduler, WorkId, fairness::Standing, nodes::Node, queue::LOCALITY_WAIT,
};

const PREEMPT_AFTER: Duration = LOCALITY_WAIT.saturating_add(Duration::from_millis(100));
/// How long smaller tasks may go ahead of a work that runs nothing.
const DRAIN_AFTER: Duration = Duration::from_secs(5);

/// A node as it will be once its stopped attempts have ended and its promised tasks have started.
#[derive(Clone)]
struct Prospect {
    node: Node,
    /// Those that go on, the youngest last.
    attempts: Vec<(AttemptId, Attempt)>,
}

/// Slots that each tenant has beyond its due.
type Spare = BTreeMap<TenantId, u64>;

impl Scheduler {
    /// Starts or ends each tenant's wait for its due.
    pub(crate) fn note_debts(&mut self, standings: &[Standing]) {
        for one in standings {
            let since = &mut self.tenants.get_mut(&one.tenant).expect("it stands").owed_since;
            *since = (one.owed > 0 && one.is_ready).then(|| since.unwrap_or(self.now));
        }
    }

    pub(crate) fn make_room(&mut self, standings: &[Standing]) {
        self.holds.clear();
        let mut spare: Spare = standings.iter().map(|one| (one.tenant, one.spare)).collect();
        for going in self.running.values().filter(|attempt| attempt.is_stopped) {
            spare.entry(going.tenant).and_modify(|spare| *spare = spare.saturating_sub(going.size));
        }
        let drain = self.drain();
        for one in standings {
            let since = self.tenants[&one.tenant].owed_since;
            if since.is_some_and(|since| self.now >= since + PREEMPT_AFTER) {
                self.preempt(one, &mut spare, drain.filter(|_| !one.is_pressing));
            }
        }
        if let Some((node, id)) =
            drain.filter(|(_, id)| !self.holds.values().any(|holder| holder == id))
        {
            self.holds.entry(node).or_insert(id);
        }
    }

    /// Stops the youngest attempts of those that have too much.
    fn preempt(&mut self, one: &Standing, spare: &mut Spare, drain: Option<(NodeId, WorkId)>) {
        let (tenant, mut owed) = (one.tenant, one.owed);
        let mut is_first = self.tenants[&tenant].held == 0;
        let mut prospects = self.prospects();
        for id in self.line_of(tenant) {
            let work = &self.works[&id];
            let (memory, size) = (work.memory, self.nodes.size_of(work.memory));
            let mut tasks = self.startable(work).min((owed / size).max(is_first.into()));
            if tasks == 0 {
                continue;
            }
            // Room that is there, or on its way, costs nothing and so is counted first.
            let free = prospects.keys().map(|&node| (node, false));
            let by_age = self.running.values().rev().map(|attempt| (attempt.node, true));
            let is_drained = |node| drain.is_some_and(|drain| drain.0 == node && drain.1 != id);
            let suits = |&(node, _): &_| self.suits(id, node) && !is_drained(node);
            for (node, may_stop) in free.chain(by_age).filter(suits).collect::<Vec<_>>() {
                let Some(prospect) = prospects.get_mut(&node) else { continue };
                let is_urgent = one.is_pressing && is_first;
                if may_stop && tasks > 0 {
                    let victims = prospect.evict(tenant, memory, spare, is_urgent);
                    if is_urgent && !victims.is_empty() {
                        self.tenants.get_mut(&tenant).expect("it stands").take_turn();
                    }
                    victims.into_iter().for_each(|victim| self.stop(victim));
                }
                while tasks > 0 && prospect.node.has_room(tenant, memory) {
                    prospect.node.occupy(memory);
                    self.holds.entry(node).or_insert(id);
                    (tasks, owed, is_first) = (tasks - 1, owed.saturating_sub(size), false);
                }
            }
        }
    }

    /// The work that has been passed over for too long, and the node to let run empty for it.
    fn drain(&self) -> Option<(NodeId, WorkId)> {
        let needy =
            self.works.iter().filter(|(_, work)| work.running == 0 && self.startable(work) > 0);
        let longest = needy.filter_map(|(&id, work)| Some((work.passed_over_since?, id))).min();
        let (_, id) = longest.filter(|&(since, _)| self.now >= since + DRAIN_AFTER)?;
        let nodes = self.nodes.all().filter(|&(node, _)| self.suits(id, node));
        let (emptiest, _) = nodes.max_by_key(|&(id, node)| (node.free_memory(), id))?;
        Some((emptiest, id))
    }

    /// Whether it would start a task there, given room.
    fn suits(&self, id: WorkId, node: NodeId) -> bool {
        let work = &self.works[&id];
        !self.holds.contains_key(&node)
            && self.may_use(work.tenant, work.memory, node)
            && work.has_task_for(node, &self.nodes, self.now)
    }

    fn prospects(&self) -> BTreeMap<NodeId, Prospect> {
        let prospect = |(id, &node)| (id, Prospect { node, attempts: Vec::new() });
        let mut prospects: BTreeMap<_, _> = self.nodes.all().map(prospect).collect();
        for (&id, &attempt) in &self.running {
            match prospects.get_mut(&attempt.node) {
                Some(prospect) if attempt.is_stopped => prospect.node.release(attempt.memory),
                Some(prospect) => prospect.attempts.push((id, attempt)),
                None => {}
            }
        }
        prospects
    }
}

impl Prospect {
    /// The attempts to stop so that one more task fits: none unless that is enough. Only an urgent
    /// task may leave another tenant with less than its due.
    fn evict(
        &mut self,
        tenant: TenantId,
        memory: u64,
        spare: &mut Spare,
        is_urgent: bool,
    ) -> Vec<AttemptId> {
        let (mut node, mut left, mut victims) = (self.node, spare.clone(), Vec::new());
        for (id, attempt) in self.attempts.iter().rev() {
            let left = left.entry(attempt.tenant).or_default();
            if !node.has_room(tenant, memory) && *left >= if is_urgent { 1 } else { attempt.size } {
                *left = left.saturating_sub(attempt.size);
                node.release(attempt.memory);
                victims.push(*id);
            }
        }
        if !node.has_room(tenant, memory) {
            return Vec::new();
        }
        (self.node, *spare) = (node, left);
        self.attempts.retain(|(id, _)| !victims.contains(id));
        victims
    }
}
