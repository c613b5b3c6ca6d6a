use std::collections::BTreeMap;

use super::{Command::*, *};

const WORK: WorkId = WorkId(7);
const NODE: NodeId = NodeId(1);
const RETRY: Ending = Ending::Failed { may_retry: true };

fn submit(slots: usize, maps: usize, reducers: usize) -> (Scheduler, Vec<Command>) {
    let mut scheduler = Scheduler::default();
    scheduler.handle(Event::NodeJoined { node: NODE, slots });
    let commands = scheduler.handle(Event::Submitted { work: WORK, maps, reducers });
    (scheduler, commands)
}

fn start(attempt: u64, index: usize) -> Command {
    Start { attempt: AttemptId(attempt), task: TaskId { work: WORK, index }, node: NODE }
}

fn accept(index: usize) -> Command {
    Accept(TaskId { work: WORK, index })
}

impl Scheduler {
    fn ends(&mut self, attempt: u64, ending: Ending) -> Vec<Command> {
        self.handle(Event::Ended { attempt: AttemptId(attempt), ending })
    }

    fn succeeds(&mut self, attempt: u64, digest: u64) -> Vec<Command> {
        self.ends(attempt, Ending::Succeeded { digest })
    }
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
    assert_eq!(scheduler.succeeds(4, 6), [Stop(AttemptId(3)), accept(0), start(5, 1), start(6, 2)]);
    assert_eq!(scheduler.succeeds(3, 0), [start(7, 3)], "too late to be accepted");
}

#[test]
fn under_random_faults_finished_reducers_saw_the_final_maps() {
    let mut finished = 0;
    for seed in 0..2000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (slots, maps, reducers) = (rng.usize(1..5), rng.usize(1..6), rng.usize(0..5));
        let (mut scheduler, mut commands) = submit(slots, maps, reducers);
        // For a map its digest, and for a reducer the digests that it read.
        let mut results = vec![Vec::new(); maps + reducers];
        let (mut running, mut latest) = (BTreeMap::new(), Vec::new());
        'run: loop {
            for command in commands {
                match command {
                    Start { attempt, task, .. } => {
                        let digest = vec![u64::from(rng.u8(..4) == 0)];
                        let result =
                            if task.index < maps { digest } else { results[..maps].concat() };
                        running.insert(attempt, (task.index, result));
                    }
                    Accept(task) => results[task.index] = latest.clone(),
                    Stop(attempt) => assert!(running.contains_key(&attempt), "seed {seed}"),
                    Fail(..) => break 'run,
                    Finish(_) => {
                        let digests = results[..maps].concat();
                        assert_eq!(digests.len(), maps, "seed {seed}");
                        assert!(results[maps..].iter().all(|read| *read == digests), "seed {seed}");
                        finished += 1;
                        break 'run;
                    }
                }
            }
            assert!((1..=slots).contains(&running.len()), "seed {seed}");
            let attempt = *rng.choice(running.keys()).unwrap();
            let index;
            (index, latest) = running.remove(&attempt).unwrap();
            commands = match rng.u8(..8) {
                0 => scheduler.ends(attempt.0, RETRY),
                1 | 2 if index >= maps => {
                    scheduler.ends(attempt.0, Ending::LostInput { map: rng.usize(..maps) })
                }
                _ => scheduler.succeeds(attempt.0, latest[0]),
            };
        }
    }
    assert!(finished > 1800, "{finished}");
}
