use super::{Command::*, *};

const WORK: WorkId = WorkId(7);
const NODE: NodeId = NodeId(1);
const RETRY: Ending = Ending::Failed { may_retry: true };

pub fn capacity(rack: u64, slots: u64) -> Capacity {
    Capacity { rack: rack.to_string(), slots, memory: slots, is_confined: true }
}

pub fn demand(tenant: u64, maps: usize, reducers: usize) -> Demand {
    let places = vec![Vec::new(); maps + reducers];
    Demand { tenant: TenantId(tenant), memory: 1, max_attempts: 4, maps, places }
}

fn submit(slots: u64, maps: usize, reducers: usize) -> (Scheduler, Vec<Command>) {
    let mut scheduler = Scheduler::default();
    scheduler.tell(Event::NodeUp(NODE, capacity(0, slots)));
    let commands = scheduler.tell(Event::Submitted(WORK, demand(0, maps, reducers)));
    (scheduler, commands)
}

fn start(attempt: u64, index: usize) -> Command {
    start_on(NODE.0, attempt, index)
}

fn start_on(node: u64, attempt: u64, index: usize) -> Command {
    let task = TaskId { work: WORK, index };
    Start { attempt: AttemptId(attempt), task, node: NodeId(node), is_backup: false }
}

fn accept(index: usize) -> Command {
    Accept(TaskId { work: WORK, index })
}

impl Scheduler {
    fn tell(&mut self, event: Event) -> Vec<Command> {
        self.handle(event, self.now)
    }

    fn after(&mut self, milliseconds: u64) -> Vec<Command> {
        self.handle(Event::Tick, self.now + Duration::from_millis(milliseconds))
    }

    fn ends(&mut self, attempt: u64, ending: Ending) -> Vec<Command> {
        self.tell(Event::Ended(AttemptId(attempt), ending))
    }

    fn succeeds(&mut self, attempt: u64, digest: u64) -> Vec<Command> {
        self.ends(attempt, Ending::Succeeded { digest })
    }
}

#[test]
fn a_node_takes_its_own_tasks_then_its_racks_then_any() {
    let mut scheduler = Scheduler::default();
    for (node, rack, slots) in [(1, 0, 3), (2, 0, 1), (3, 1, 1)] {
        scheduler.tell(Event::NodeUp(NodeId(node), capacity(rack, slots)));
    }
    let places = [3, 3, 2, 2, 1].map(|node| vec![NodeId(node)]).into();
    let commands = scheduler.tell(Event::Submitted(WORK, Demand { places, ..demand(0, 5, 0) }));
    assert_eq!(commands, [start_on(1, 0, 4), start_on(2, 1, 2), start_on(3, 2, 0)]);
    assert_eq!(scheduler.why_waiting(WORK), Some(Wait::BetterNode));
    assert_eq!(scheduler.after(200), [start_on(1, 3, 3)]);
    assert_eq!(scheduler.after(200), [start_on(1, 4, 1)]);
}

#[test]
fn a_retry_goes_to_another_node_and_a_node_that_keeps_failing_is_set_aside() {
    let (mut scheduler, _) = submit(1, 9, 0);
    assert_eq!(scheduler.tell(Event::NodeUp(NodeId(2), capacity(0, 1))), [start_on(2, 1, 1)]);
    assert_eq!(scheduler.ends(0, RETRY), [start(2, 2)]);
    assert_eq!(scheduler.succeeds(1, 0), [accept(1), start_on(2, 3, 0)]);
    assert_eq!(scheduler.ends(2, RETRY), [start(4, 3)]);
    assert_eq!(scheduler.ends(4, RETRY), []);
}

#[test]
fn a_lost_node_costs_its_attempts_and_its_maps_outputs_but_no_retry() {
    let (mut scheduler, _) = submit(1, 2, 1);
    scheduler.succeeds(0, 5);
    assert_eq!(scheduler.tell(Event::NodeDown(NODE)), [Stop(AttemptId(1))]);
    assert_eq!(scheduler.why_waiting(WORK), Some(Wait::NoNode));
    let commands = scheduler.tell(Event::NodeUp(NodeId(2), capacity(0, 2)));
    assert_eq!(commands, [start_on(2, 2, 1), start_on(2, 3, 0)]);
}

#[test]
fn a_straggler_gets_a_backup_and_only_the_winner_counts() {
    let (mut scheduler, _) = submit(2, 2, 0);
    scheduler.tell(Event::NodeUp(NodeId(2), capacity(0, 1)));
    scheduler.succeeds(0, 0);
    assert_eq!(scheduler.after(1000), []);
    let [Start { node: NodeId(2), is_backup: true, .. }] = scheduler.after(1500)[..] else {
        panic!("no backup");
    };
    assert_eq!(scheduler.succeeds(2, 0), [Stop(AttemptId(1)), accept(1), Finish(WORK)]);
    assert_eq!(scheduler.succeeds(1, 0), []);
}

#[test]
fn a_newcomer_takes_a_slot_back_and_keeps_it_between_its_steps() {
    let (mut scheduler, _) = submit(2, 9, 0);
    assert_eq!(scheduler.tell(Event::Submitted(WorkId(8), demand(1, 1, 0))), []);
    assert_eq!(scheduler.why_waiting(WorkId(8)), Some(Wait::FreeSlot));
    assert_eq!(scheduler.after(500), [Stop(AttemptId(1))]);
    let task = TaskId { work: WorkId(8), index: 0 };
    let started = Start { attempt: AttemptId(2), task, node: NODE, is_backup: false };
    assert_eq!(scheduler.ends(1, RETRY), [started]);
    assert_eq!(scheduler.succeeds(2, 0), [Accept(task), Finish(WorkId(8))]);
    assert_eq!(scheduler.after(500), [start(3, 2)]);
}

#[test]
fn quotas_and_walls_hold_tasks_back() {
    let mut scheduler = Scheduler::default();
    scheduler.tell(Event::NodeUp(NODE, Capacity { is_confined: false, ..capacity(0, 4) }));
    scheduler.tell(Event::SetShare(TenantId(1), Share { slots: 1, ..Share::default() }));
    assert_eq!(scheduler.tell(Event::Submitted(WORK, demand(1, 3, 0))), []);
    assert_eq!(scheduler.why_waiting(WORK), Some(Wait::NoNode));
    assert_eq!(scheduler.tell(Event::NodeUp(NODE, capacity(0, 4))), [start(0, 0)]);
    assert_eq!(scheduler.why_waiting(WORK), Some(Wait::Quota(mr_model::Quota::Slots)));
}

#[test]
fn reducers_wait_for_every_map() {
    let (mut scheduler, commands) = submit(2, 3, 1);
    assert_eq!(commands, [start(0, 0), start(1, 1)]);
    assert_eq!(scheduler.succeeds(1, 0), [accept(1), start(2, 2)]);
    assert_eq!(scheduler.succeeds(2, 0), [accept(2)]);
    assert_eq!(scheduler.succeeds(0, 0), [accept(0), start(3, 3)]);
    assert_eq!(scheduler.succeeds(3, 0), [accept(3), Finish(WORK)]);
}

#[test]
fn a_task_is_retried_until_it_is_out_of_attempts() {
    let (mut scheduler, _) = submit(1, 1, 0);
    for attempt in 0..3 {
        assert_eq!(scheduler.ends(attempt, RETRY), [start(attempt + 1, 0)]);
    }
    assert_eq!(scheduler.ends(3, RETRY), [Fail(WORK, Reason::OutOfAttempts)]);
}

#[test]
fn a_fault_of_the_job_is_not_retried_and_stops_the_rest() {
    let (mut scheduler, _) = submit(2, 5, 0);
    let commands = scheduler.ends(0, Ending::Failed { may_retry: false });
    assert_eq!(commands, [Stop(AttemptId(1)), Fail(WORK, Reason::Fatal)]);
}

#[test]
fn a_lost_map_runs_again_once_however_many_report_it() {
    let (mut scheduler, _) = submit(2, 1, 2);
    scheduler.succeeds(0, 5);
    assert_eq!(scheduler.ends(1, Ending::LostInput { map: 0 }), [start(3, 0)]);
    assert_eq!(scheduler.succeeds(3, 5), [accept(0), start(4, 1)]);
    assert_eq!(scheduler.ends(2, Ending::LostInput { map: 0 }), [start(5, 2)]);
}

#[test]
fn a_rerun_that_differs_restarts_every_reducer() {
    let (mut scheduler, _) = submit(3, 1, 3);
    scheduler.succeeds(0, 5);
    scheduler.succeeds(1, 0);
    scheduler.ends(2, Ending::LostInput { map: 0 });
    assert_eq!(scheduler.succeeds(4, 6), [Stop(AttemptId(3)), accept(0), start(5, 2), start(6, 1)]);
    assert_eq!(scheduler.succeeds(3, 0), [start(7, 3)], "too late to be accepted");
}
