//! Who holds what, checked against capacities and quotas at every start.

use std::collections::{BTreeMap, HashMap};

use mr_model::{NodeId, TenantId};
use mr_scheduler::{AttemptId, Capacity, Demand, Ending, Share, TaskId, Time};

#[derive(Default)]
pub struct Ledger {
    /// Of the nodes that the scheduler believes to be up.
    pub capacities: BTreeMap<NodeId, Capacity>,
    pub shares: HashMap<TenantId, Share>,
    pub runs: BTreeMap<AttemptId, Run>,
    pub starts: u64,
    pub backups: u64,
    pub stops: u64,
    /// Slot time.
    pub spent: HashMap<TenantId, Time>,
    by_node: HashMap<NodeId, Use>,
    by_tenant: HashMap<TenantId, Use>,
    /// The nodes of each task's attempts that have not been stopped.
    live: HashMap<TaskId, Vec<NodeId>>,
}

#[derive(Clone, Copy)]
pub struct Run {
    pub task: TaskId,
    pub node: NodeId,
    pub started: Time,
    /// The maps' outputs as they were when it started.
    pub view: u64,
    /// How it will end, if that is settled.
    pub doom: Option<Ending>,
    pub is_stopped: bool,
}

#[derive(Default)]
struct Use {
    slots: u64,
    memory: u64,
}

impl Ledger {
    pub fn start(&mut self, id: AttemptId, run: Run, demand: &Demand, is_backup: bool) {
        let capacity = self.capacities.get(&run.node).expect("a task went to a node that is down");
        assert!(capacity.is_confined || demand.tenant == TenantId::ADMIN, "a tenant is unconfined");
        let share = self.shares.get(&demand.tenant).copied().unwrap_or_default();
        let node = self.by_node.entry(run.node).or_default();
        node.add(demand.memory, (capacity.slots, capacity.memory), "a node");
        let tenant = self.by_tenant.entry(demand.tenant).or_default();
        tenant.add(demand.memory, (share.slots, share.memory), "a tenant");

        let twins = self.live.entry(run.task).or_default();
        assert_eq!(twins.len(), usize::from(is_backup), "only a backup runs beside an attempt");
        assert!(!twins.contains(&run.node), "a backup shares its straggler's node");
        twins.push(run.node);
        assert!(self.runs.insert(id, run).is_none(), "an attempt's number was used again");
        self.starts += 1;
        self.backups += u64::from(is_backup);
    }

    pub fn stop(&mut self, id: AttemptId) {
        let run = self.runs.get_mut(&id).expect("an attempt was stopped after it ended");
        assert!(!std::mem::replace(&mut run.is_stopped, true), "an attempt was stopped twice");
        let run = *run;
        self.retire(&run);
        self.stops += 1;
    }

    pub fn end(&mut self, id: AttemptId, demand: &Demand, now: Time) {
        let run = self.runs.remove(&id).expect("it runs");
        let uses = [self.by_node.get_mut(&run.node), self.by_tenant.get_mut(&demand.tenant)];
        for used in uses.into_iter().flatten() {
            used.slots -= 1;
            used.memory -= demand.memory;
        }
        *self.spent.entry(demand.tenant).or_default() += now - run.started;
        if !run.is_stopped {
            self.retire(&run);
        }
    }

    fn retire(&mut self, run: &Run) {
        self.live.get_mut(&run.task).expect("it was started").retain(|&node| node != run.node);
    }
}

impl Use {
    fn add(&mut self, memory: u64, (most_slots, most_memory): (u64, u64), whose: &str) {
        self.slots += 1;
        self.memory += memory;
        assert!(self.slots <= most_slots, "{whose} has too many tasks");
        // A limit may have been lowered under tasks that were already running.
        assert!(memory == 0 || self.memory <= most_memory, "{whose} has too much memory in use");
    }
}
