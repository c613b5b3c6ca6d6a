//! Gives free slots to tasks.

use mr_model::{NodeId, TenantId};

use crate::{
    Attempt, AttemptId, Command, Scheduler, TaskId, Wait, WorkId, fairness::Standing, nodes::Node,
};

impl Scheduler {
    /// `None` if it has no task that is ready.
    pub fn why_waiting(&self, id: WorkId) -> Option<Wait> {
        let work = self.works.get(&id).filter(|work| work.ready() > 0)?;
        let (tenant, memory) = (work.tenant, work.memory);
        let has_room = |memory| self.nodes.free().any(|(_, node)| node.has_room(tenant, memory));
        Some(match self.tenants[&tenant].limit(memory) {
            _ if !self.nodes.any_could_run(tenant, memory) => Wait::NoNode,
            Some(quota) => Wait::Quota(quota),
            _ if has_room(memory) => Wait::BetterNode,
            _ if has_room(0) => Wait::FreeMemory,
            _ => Wait::FreeSlot,
        })
    }

    /// Gives each node one task before any gets a second, which spreads the load.
    pub(crate) fn fill_slots(&mut self, standings: &mut Vec<Standing>) {
        let mut has_started = true;
        while std::mem::take(&mut has_started) && standings.iter().any(|one| one.is_ready) {
            for node in self.nodes.free().map(|(id, _)| id).collect::<Vec<_>>() {
                has_started |= self.offer(node, standings);
            }
        }
    }

    /// Whether a task has started there.
    pub(crate) fn offer(&mut self, node: NodeId, standings: &mut Vec<Standing>) -> bool {
        let Some(task) = self.choose(node, standings) else { return false };
        self.start(task, node, false);
        *standings = self.standings();
        true
    }

    /// Uses only slots that no one else wants.
    pub(crate) fn back_up_stragglers(&mut self, standings: &[Standing]) {
        if standings.iter().any(|one| one.is_ready || one.owed > 0) {
            return;
        }
        let straggles = |attempt: &&Attempt| {
            let Attempt { task, started, is_stopped, .. } = **attempt;
            !is_stopped && self.works[&task.work].straggles(task.index, self.now - started)
        };
        let stragglers: Vec<_> = self.running.values().filter(straggles).copied().collect();
        for Attempt { task, tenant, node: busy, memory, .. } in stragglers {
            let suits = |&node: &NodeId| {
                node != busy
                    && !self.works[&task.work].has_failed_on(task.index, node)
                    && !self.tenants[&tenant].has_set_aside(node, self.now)
                    && self.may_start(tenant, memory, node)
            };
            let node = self.nodes.free().map(|(id, _)| id).find(suits);
            node.into_iter().for_each(|node| self.start(task, node, true));
        }
    }

    /// Its works that have a task ready. A small job does not wait for a large one to end.
    pub(crate) fn line_of(&self, tenant: TenantId) -> Vec<WorkId> {
        let mut works = self.tenants[&tenant].works.clone();
        works.retain(|work| self.works[work].ready() > 0);
        works.sort_by_cached_key(|work| self.works[work].running);
        works
    }

    /// Given room. Nodes that are set aside will do when there is no other.
    pub(crate) fn may_use(&self, id: TenantId, memory: u64, node: NodeId) -> bool {
        let is_aside = |node| self.tenants[&id].has_set_aside(node, self.now);
        let has_no_other =
            || self.nodes.all().all(|(other, node)| is_aside(other) || !node.could_run(id, memory));
        let is_fit = |node: &Node| node.could_run(id, memory) && node.rests_until <= self.now;
        self.nodes.get(node).is_some_and(is_fit) && (!is_aside(node) || has_no_other())
    }

    fn may_start(&self, tenant: TenantId, memory: u64, node: NodeId) -> bool {
        self.nodes.get(node).is_some_and(|node| node.has_room(tenant, memory))
            && self.tenants[&tenant].allowance(memory) > 0
            && self.may_use(tenant, memory, node)
    }

    fn choose(&mut self, node: NodeId, standings: &[Standing]) -> Option<TaskId> {
        let is_waiting = |id: &WorkId| self.works.get(id).is_some_and(|work| work.ready() > 0);
        if let Some(holder) = self.holds.get(&node).copied().filter(is_waiting) {
            return self.task_of(holder, node);
        }
        // Slots are kept for those that are owed them, but only where they could use them.
        let could_use = |one: &&Standing| self.may_start(one.tenant, one.least_memory, node);
        let kept = standings.iter().filter(|one| one.owed > 0).filter(could_use);
        let is_spare = self.nodes.free_slots > kept.map(|one| one.owed).sum();
        let mut ahead = Vec::new();
        for one in standings.iter().filter(|one| one.is_ready && (is_spare || one.owed > 0)) {
            for id in self.line_of(one.tenant) {
                if let Some(task) = self.task_of(id, node) {
                    ahead.into_iter().for_each(|ahead| self.pass_over(ahead, node));
                    return Some(task);
                }
                ahead.push(id);
            }
        }
        None
    }

    fn task_of(&mut self, id: WorkId, node: NodeId) -> Option<TaskId> {
        let (tenant, memory) = (self.works[&id].tenant, self.works[&id].memory);
        let rack = self.nodes.get(node).filter(|_| self.may_start(tenant, memory, node))?.rack;
        let starved_since = self.tenants[&tenant].starved_since;
        let index =
            self.works.get_mut(&id)?.choose((node, rack), &self.nodes, starved_since, self.now)?;
        Some(TaskId { work: id, index })
    }

    /// A task from further back in the line is about to start there.
    fn pass_over(&mut self, id: WorkId, node: NodeId) {
        let work = self.works.get_mut(&id).expect("it is in the line");
        let (tenant, memory) = (work.tenant, work.memory);
        let is_too_full =
            |node: &Node| node.could_run(tenant, memory) && !node.has_room(tenant, memory);
        if self.nodes.get(node).is_some_and(is_too_full) {
            work.passed_over_since.get_or_insert(self.now);
        }
    }

    fn start(&mut self, task: TaskId, node: NodeId, is_backup: bool) {
        let id = AttemptId(self.next_attempt);
        self.next_attempt += 1;
        let work = self.works.get_mut(&task.work).expect("it has been chosen");
        work.start(task.index, id, &self.nodes);
        let (tenant, memory, started) = (work.tenant, work.memory, self.now);
        let size = self.nodes.size_of(memory);
        let attempt = Attempt { task, tenant, node, memory, size, started, is_stopped: false };
        self.nodes.change(node, |node| node.occupy(memory));
        self.tenants.get_mut(&tenant).expect("it has work").occupy(&attempt);
        self.running.insert(id, attempt);
        self.holds.remove(&node);
        self.commands.push(Command::Start { attempt: id, task, node, is_backup });
    }
}
