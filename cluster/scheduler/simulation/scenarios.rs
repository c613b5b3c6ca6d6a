use std::panic;

use mr_model::{NodeId, TenantId};
use mr_scheduler::{Capacity, Event, Reason, Share, Time};

use crate::{
    job::Job,
    schedules::{SEEDS, cluster, demand, faulty, large},
    world::{Happening, World},
};

const HOUR: f64 = 3600.0;

fn seconds(seconds: f64) -> Time {
    Time::from_secs_f64(seconds)
}

impl World {
    /// A job of maps that each take about `time` seconds.
    fn maps(&mut self, at: f64, tenant: u64, maps: usize, memory: u64, time: f64) -> usize {
        self.submit(seconds(at), Job::new(demand(tenant, maps, 0, memory), seconds(time))).0
            as usize
    }

    fn has_finished(&self, job: usize) -> bool {
        matches!(self.jobs[job].verdict, Some((_, Ok(()))))
    }

    fn tasks_of(&self, job: usize) -> usize {
        self.ledger.runs.values().filter(|run| run.task.work.0 == job as u64).count()
    }
}

#[test]
fn every_schedule_of_faults_ends_with_the_right_verdicts() {
    let (mut verdicts, mut backups) = (Vec::new(), 0);
    for seed in SEEDS {
        let run = || {
            let mut world = faulty(seed);
            world.run();
            world
        };
        let world = panic::catch_unwind(run).unwrap_or_else(|_| panic!("with seed {seed}"));
        verdicts.extend(world.jobs.iter().filter_map(|job| Some(job.verdict?.1)));
        backups += world.ledger.backups;
    }
    let count = |verdict| verdicts.iter().filter(|&&other| other == verdict).count();
    assert!(count(Ok(())) > verdicts.len() * 9 / 10 && backups > 1000);
    for reason in [Reason::Fatal, Reason::OutOfAttempts, Reason::NotRepeatable] {
        assert!(count(Err(reason)) > 0, "no schedule leads to {reason:?}");
    }
}

#[test]
fn a_seed_always_gives_the_same_run() {
    let run = |seed| {
        let mut world = faulty(seed);
        world.run();
        (world.ledger.starts, world.jobs.iter().map(|job| job.verdict).collect::<Vec<_>>())
    };
    (0..200).for_each(|seed| assert_eq!(run(seed), run(seed), "with seed {seed}"));
}

#[test]
fn nearly_all_input_is_read_where_it_is() {
    for (nodes, maps, reducers) in
        [(1000, 100_000, 10_000), (100, 1600, 10), (100, 400, 10), (10, 300, 8)]
    {
        let mut world = large(nodes, maps, reducers, 1, 0);
        world.run();
        assert!(world.has_finished(0));
        assert!(world.locality() >= 0.95, "{} of {maps} maps on {nodes} nodes", world.locality());
    }
}

#[test]
fn time_is_shared_by_weight() {
    for (nodes, slots, times) in
        [(1, 1, [1.0, 1.0]), (1, 2, [0.2, 3.0]), (3, 1, [3.0, 0.2]), (5, 8, [1.0, 5.0])]
    {
        let mut world = cluster(nodes, slots);
        world.tell(
            Time::ZERO,
            Event::SetShare(TenantId(1), Share { weight: 3, ..Share::default() }),
        );
        world.maps(0.0, 2, 20_000, 1, times[1]);
        world.maps(0.0, 1, 20_000, 1, times[0]);
        world.run_until(seconds(300.0));
        let spent = |tenant| world.ledger.spent[&TenantId(tenant)].as_secs_f64();
        let (ratio, busy) = (spent(1) / spent(2), (spent(1) + spent(2)) / (nodes * slots) as f64);
        assert!(
            (2.7..3.3).contains(&ratio) && busy > 285.0,
            "{ratio}, {busy} on {nodes} x {slots}"
        );
    }
}

#[test]
fn a_small_job_starts_at_once_whatever_fills_the_cluster() {
    for (their_memory, own_memory) in [(1, 1), (4, 1), (8, 1), (1, 4), (2, 7)] {
        let mut world = cluster(2, 8);
        world.maps(0.0, 1, 100, their_memory, HOUR);
        let small = world.maps(10.0, 2, 1, own_memory, 0.1);
        world.run_until(seconds(11.0));
        assert!(world.has_finished(small), "{own_memory} beside {their_memory}");
        assert_eq!(world.ledger.stops, own_memory.div_ceil(their_memory), "no more than it needs");
    }
}

#[test]
fn a_tenant_of_short_tasks_gets_all_of_its_due() {
    let mut world = cluster(2, 4);
    world.maps(0.0, 1, 7, 1, HOUR);
    let short = world.maps(1.0, 2, 10_000, 1, 0.05);
    world.run_until(seconds(3.0));
    assert_eq!((world.tasks_of(short), world.ledger.stops), (4, 3));
}

#[test]
fn slots_are_not_kept_for_a_tenant_that_cannot_use_them() {
    let mut world = cluster(1, 2);
    let open = Capacity { rack: String::new(), slots: 10, memory: 10, is_confined: false };
    world.tell(Time::ZERO, Event::NodeUp(NodeId(2), open));
    let confined = world.maps(0.0, 1, 100, 1, HOUR);
    world.maps(0.0, 2, 100, 11, HOUR);
    let admins = world.maps(0.0, 0, 100, 1, HOUR);
    world.run_until(seconds(5.0));
    assert_eq!([confined, admins].map(|job| world.tasks_of(job)), [2, 10]);
}

#[test]
fn small_tasks_do_not_starve_a_large_one() {
    for tenant in [1, 2] {
        let mut world = cluster(1, 4);
        world.maps(0.0, 1, 10_000, 1, 1.0);
        let large = world.maps(5.0, tenant, 2, 4, 3.0);
        world.run_until(seconds(40.0));
        assert!(world.has_finished(large), "of tenant {tenant}");
    }
}

#[test]
fn tenants_do_not_stop_each_others_long_tasks_for_ever() {
    let mut world = cluster(1, 1);
    let jobs = [1, 2].map(|tenant| world.maps(0.0, tenant, 1, 1, HOUR));
    world.run_until(seconds(12.0 * HOUR));
    assert!(jobs.iter().all(|&job| world.has_finished(job)));
}

#[test]
fn a_broken_node_does_not_use_up_the_attempts_while_sound_ones_are_busy() {
    let mut world = cluster(2, 1);
    world.health.entry(NodeId(2)).or_default().is_broken = true;
    let job = world.maps(0.0, 1, 2, 1, 600.0);
    world.run();
    assert!(world.has_finished(job));
}

#[test]
fn a_node_that_cannot_be_reached_is_not_tried_in_a_tight_loop() {
    let mut world = cluster(1, 1);
    world.plan(Time::ZERO, Happening::CutOff(NodeId(1), seconds(10.0)));
    let job = world.maps(0.0, 1, 1, 1, 1.0);
    world.run();
    assert!(world.has_finished(job) && world.ledger.starts <= 50, "{}", world.ledger.starts);
}

#[test]
fn the_loss_of_many_outputs_at_once_costs_few_restarts() {
    for is_noticed in [true, false] {
        let (mut world, mut job) = (cluster(3, 4), Job::new(demand(1, 120, 120, 1), seconds(1.0)));
        job.is_repeatable = !is_noticed;
        world.submit(Time::ZERO, job);
        let loss = if is_noticed {
            Happening::Tell(Event::NodeDown(NodeId(2)))
        } else {
            Happening::Wipe(NodeId(2))
        };
        world.plan(seconds(15.0), loss);
        world.run();
        assert!(world.has_finished(0) && world.ledger.starts < 450, "{}", world.ledger.starts);
    }
}
