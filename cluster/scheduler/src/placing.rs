//! Gives free slots to tasks.

use mr_model::{NodeId, TenantId};

use crate::{Attempt, AttemptId, Command, Scheduler, TaskId, Wait, WorkId, fairness::Standing};

impl Scheduler {
    /// `None` if it has no task that is ready.
    pub fn why_waiting(&self, id: WorkId) -> Option<Wait> {
        let work = self.works.get(&id).filter(|work| work.ready() > 0)?;
        let (tenant, memory) = (work.tenant, work.memory);
        Some(match self.tenants[&tenant].limit(memory) {
            _ if !self.nodes.all().any(|(_, node)| node.could_run(tenant, memory)) => Wait::NoNode,
            Some(quota) => Wait::Quota(quota),
            _ if self.nodes.all().any(|(_, node)| node.has_room(tenant, memory)) => Wait::BetterNode,
            _ if self.nodes.all().any(|(_, node)| node.has_room(tenant, 0)) => Wait::FreeMemory,
            _ => Wait::FreeSlot,
        })
    }

    /// Gives each node one task before any gets a second, which spreads the load.
    pub(crate) fn fill_slots(&mut self) {
        let mut standings = self.standings();
        let mut has_started = true;
        while std::mem::take(&mut has_started) && standings.iter().any(|one| one.ready > 0) {
            for node in self.nodes.free() {
                if let Some(task) = self.choose(node, &standings) {
                    self.start(task, node, false);
                    (standings, has_started) = (self.standings(), true);
                }
            }
        }
    }

    /// Uses only slots that no one else wants.
    pub(crate) fn back_up_stragglers(&mut self) {
        let standings = self.standings();
        if self.nodes.usable < 2 || standings.iter().any(|one| one.ready + one.owed > 0) {
            return;
        }
        let running = self.running.values().filter(|attempt| !attempt.is_stopped);
        let mut free = self.nodes.free();
        for Attempt { task, tenant, node: busy, memory, started, .. } in running.copied().collect::<Vec<_>>() {
            let wants = |node| self.works[&task.work].wants_backup(task.index, self.now - started, node);
            let suits = |&node: &NodeId| node != busy && wants(node) && self.may_run(tenant, memory, node);
            if let Some(at) = wants(NodeId::default()).then(|| free.iter().position(suits)).flatten() {
                self.start(task, free.remove(at), true);
            }
        }
    }

    fn choose(&mut self, node: NodeId, standings: &[Standing]) -> Option<TaskId> {
        let place = (node, self.nodes.get(node)?.rack);
        let is_spare = self.nodes.free_slots > standings.iter().map(|one| one.owed).sum();
        for one in standings.iter().filter(|one| one.ready > 0 && (is_spare || one.owed > 0)) {
            let tenant = &self.tenants[&one.tenant];
            let (mut works, starved_since) = (tenant.works.clone(), tenant.starved_since);
            // A tenant's small job does not wait for its large one to end.
            works.sort_by_key(|work| self.works[work].running);
            for id in works {
                let work = &self.works[&id];
                if work.ready() > 0
                    && self.may_run(one.tenant, work.memory, node)
                    && let Some(work) = self.works.get_mut(&id)
                    && let Some(index) = work.choose(place, &self.nodes, starved_since, self.now)
                {
                    return Some(TaskId { work: id, index });
                }
            }
        }
        None
    }

    /// Nodes that are set aside will do when there is no other.
    fn may_run(&self, id: TenantId, memory: u64, node: NodeId) -> bool {
        let tenant = &self.tenants[&id];
        let is_aside = |node| tenant.has_set_aside(node, self.now);
        let has_no_other =
            || self.nodes.all().all(|(other, node)| is_aside(other) || !node.could_run(id, memory));
        tenant.limit(memory).is_none()
            && self.nodes.get(node).is_some_and(|node| node.has_room(id, memory))
            && (!is_aside(node) || has_no_other())
    }

    fn start(&mut self, task: TaskId, node: NodeId, is_backup: bool) {
        let attempt = AttemptId(self.next_attempt);
        self.next_attempt += 1;
        let work = self.works.get_mut(&task.work).expect("it has been chosen");
        work.start(task.index, attempt, &self.nodes);
        let (tenant, memory, started) = (work.tenant, work.memory, self.now);
        self.nodes.occupy(node, memory);
        self.activate(tenant).occupy(memory, started);
        self.running.insert(attempt, Attempt { task, tenant, node, memory, started, is_stopped: false });
        self.commands.push(Command::Start { attempt, task, node, is_backup });
    }
}
