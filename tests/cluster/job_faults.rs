//! Failures in the middle of a job, none of which changes its answer.

use std::{fs, os::unix::fs::FileExt};

use rustix::process::Signal;

use super::{Cluster, caught::text};
use crate::support::{kill, samples::counts, wait_until};

/// Returns its log.
#[track_caller]
fn ends_well(cluster: &Cluster, job: &str) -> String {
    let report = cluster.mr("job wait --json").arg(job).succeeds().json();
    assert_eq!(report["counters"]["lines"], 20_001);
    cluster.mr("fs cat mr:/out").succeeds().has_rows(counts(text().lines()));
    cluster.mr("job logs").arg(job).succeeds().text().into()
}

#[test]
fn a_task_that_fails_halfway_starts_over_on_another_node() {
    let cluster = Cluster::new(3);
    let (job, caught) = cluster.catch("slow_map", "");
    caught.signal_workers(Signal::KILL);
    assert!(ends_well(&cluster, &job).contains("a worker died"));
}

#[test]
fn attempts_run_out() {
    let cluster = Cluster::new(1);
    let (job, caught) = cluster.catch("slow_map", "--max-attempts 1");
    caught.signal_workers(Signal::KILL);
    cluster.mr("job wait").arg(&job).fails(1, ["a worker died"]);
    cluster.mr("fs ls mr:/out").fails(1, ["does not exist"]);
}

#[test]
fn a_straggler_is_overtaken_by_its_backup() {
    let cluster = Cluster::with(3, "slots = 1");
    let (job, caught) = cluster.catch("slow_map", "");
    wait_until("a backup has won", || {
        let attempts = cluster.attempts(&job);
        attempts.iter().any(|attempt| attempt["backup"] == true && attempt["state"] == "succeeded")
    });
    drop(caught);
    ends_well(&cluster, &job);
}

#[test]
fn a_node_that_wakes_after_its_task_was_redone_adds_nothing() {
    let cluster = Cluster::new(3);
    let (job, caught) = cluster.catch("slow_map", "");
    let paused = caught.node.clone();
    kill(paused.pid, Signal::STOP);
    drop(caught);
    wait_until("it has been redone", || {
        cluster.mr("job status").arg(&job).succeeds().text().contains("reduce")
    });
    kill(paused.pid, Signal::CONT);
    ends_well(&cluster, &job);
    wait_until("it is back", || cluster.nodes().len() == 3);
    cluster.wait_until_sound();
}

#[test]
fn maps_with_random_keys_lose_their_output_after_reducers_have_read_it() {
    let cluster = Cluster::with(3, "slots = 1");
    let (job, caught) = cluster.catch("slow_reduce", "--reducers 6");
    caught.node.kill();
    drop(caught);
    ends_well(&cluster, &job);
}

#[test]
fn a_map_whose_output_is_deleted_emptied_or_flipped_runs_again() {
    for damage in 0..3 {
        let cluster = Cluster::with(2, "slots = 1");
        // Until then only the maps before the slow one have run.
        cluster.mr("tenant set admin --slots 1").succeeds();
        let (job, caught) = cluster.catch("slow_map", "--reducers 2");
        let spills = cluster.nodes().into_iter().flat_map(|node| node.files("scratch"));
        let is_spill = |path: &std::path::PathBuf| {
            !path.parent().unwrap().ends_with("scratch") && fs::metadata(path).unwrap().len() > 0
        };
        for path in spills.filter(is_spill) {
            let file = fs::File::options().write(true).open(&path).unwrap();
            match damage {
                0 => fs::remove_file(&path).unwrap(),
                1 => file.set_len(0).unwrap(),
                _ => file.write_all_at(&[fs::read(&path).unwrap()[100] ^ 1], 100).unwrap(),
            }
        }
        drop(caught);
        assert!(ends_well(&cluster, &job).contains("again"), "damage {damage}");
    }
}

#[test]
fn an_output_that_changes_before_it_is_stored_is_written_again() {
    let cluster = Cluster::with(1, "slots = 1");
    let (job, caught) = cluster.catch("slow_second_step", "");
    let node = &caught.node;
    for path in
        node.files("scratch").iter().filter(|path| !path.parent().unwrap().ends_with("scratch"))
    {
        fs::File::options().write(true).open(path).unwrap().write_all_at(b"x", 1 << 20).unwrap();
    }
    drop(caught);
    assert!(ends_well(&cluster, &job).contains("is not as it was written"));
}

#[test]
fn a_log_is_followed_to_the_jobs_end() {
    let cluster = Cluster::new(1);
    let (job, caught) = cluster.catch("slow_second_step", "");
    let following = cluster.mr("job logs --follow").arg(&job).start();
    drop(caught);
    let followed = following.finish().exited(0);
    assert_eq!(cluster.json("job ls")["jobs"][0]["state"], "succeeded");
    followed.prints(ends_well(&cluster, &job));
}

#[test]
fn an_input_that_is_deleted_is_read_whole() {
    let cluster = Cluster::with(1, "slots = 1");
    let (job, caught) = cluster.catch("slow_map", "");
    cluster.mr("fs rm mr:/in").succeeds();
    drop(caught);
    ends_well(&cluster, &job);
}

#[test]
fn a_job_goes_on_from_its_last_step_without_its_leader_or_after_a_restart() {
    for kills_all in [false, true] {
        let cluster = Cluster::new(3);
        let nodes = cluster.nodes();
        let (job, caught) = cluster.catch("slow_second_step", "");
        nodes.iter().filter(|node| kills_all || node.is_leader).for_each(|node| node.kill());
        drop(caught);
        if kills_all {
            cluster.revive();
        }
        assert_eq!(ends_well(&cluster, &job).matches("first step").count(), 1);
        let stages = cluster.json(&format!("job status {job}"))["stages"].clone();
        assert!(stages.as_array().unwrap().iter().all(|stage| stage["step"] == 2), "{stages}");
    }
}
