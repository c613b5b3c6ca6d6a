//! Signals, dead workers, and scratch files that are lost or damaged.

use std::{fs, path::Path};

use rustix::process::Signal;

use crate::support::{
    Desk, Running, children, is_alive, kill,
    samples::{counts, prose},
    wait_until,
};

/// A job that has written some parts and now spins, and its workers.
fn spinning(desk: &Desk, flags: &str) -> (Running, Vec<u32>) {
    desk.write("in", "a\nb\nc\nd\nboom\n");
    let mut job =
        desk.case("spin").args("--input in --split-size 2 --output out").args(flags).start();
    job.wait_for("spinning");
    let workers = children(job.id());
    assert!(!workers.is_empty());
    (job, workers)
}

#[test]
fn ctrl_c_and_kill_leave_no_worker_and_no_file() {
    for (signal, status) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let desk = Desk::new();
        let (job, workers) = spinning(&desk, "");
        kill(job.id(), signal);
        job.finish().exited(status).says(["interrupted"]);
        assert!(!workers.into_iter().any(is_alive));
        desk.holds_only(["in"]);
    }
}

#[test]
fn ctrl_c_is_heard_while_standard_input_stays_open() {
    let desk = Desk::new();
    let (reader, _writer) = std::io::pipe().unwrap();
    let mut run = desk.example("sort").args("--input -");
    run.command.stdin(reader);
    let job = run.start();
    wait_until("it copies its input", || !desk.scratch_files().is_empty());
    kill(job.id(), Signal::INT);
    job.finish().exited(130);
    desk.holds_only([]);
}

#[test]
fn after_kill_9_the_workers_exit_and_the_next_run_clears_up() {
    let desk = Desk::new();
    desk.write("out/part-00000", "old\n");
    let (job, workers) = spinning(&desk, "--overwrite");
    kill(job.id(), Signal::KILL);
    wait_until("the workers have exited", || !workers.iter().copied().any(is_alive));
    job.finish();
    assert_eq!(desk.parts("out"), ["old\n"]);
    assert_eq!(desk.scratch().len(), 1);

    desk.example("sort").input("a\n").succeeds();
    desk.holds_only(["in", "out"]);
}

#[test]
fn a_run_leaves_the_scratch_of_a_live_one_alone() {
    let desk = Desk::new();
    let mut first = desk.case("pause").input("a\nboom\n").args("--split-size 1 --slots 1").start();
    first.wait_for("paused");
    desk.example("sort").input("a\n").succeeds();
    first.finish().exited(0).has_rows(["a\t1", "boom\t1"]);
}

/// Lets `disturb` act while the last of several maps is halfway, and checks that it does not show.
fn survives(disturb: impl Fn(&Desk, &Running)) {
    let (desk, text) = (Desk::new(), prose(6, 2000).replace('\t', " ") + "boom\nlast\n");
    desk.write("in", &text);
    let flags = "--input in --split-size 25KB --slots 1 --reducers 1 --output out --json";
    let mut job = desk.case("pause").args(flags).start();
    job.wait_for("paused");
    disturb(&desk, &job);
    let run = job.finish().exited(0).says(["again"]);
    assert_eq!(run.json()["counters"]["lines"], 2002);
    assert!(desk.parts("out").concat().lines().eq(counts(text.lines())));
    desk.holds_only(["in", "out"]);
}

#[test]
fn a_task_whose_worker_dies_starts_again_and_counts_once() {
    survives(|_, job| children(job.id()).into_iter().for_each(|worker| kill(worker, Signal::KILL)));
}

#[test]
fn workers_that_died_while_idle_cost_no_attempt() {
    let desk = Desk::new();
    let input = "a\n".repeat(15) + "boom\n";
    let mut job = desk.case("pause").input(input).args("--split-size 2 --slots 16").start();
    job.wait_for("paused");
    let workers = children(job.id());
    workers.iter().for_each(|&worker| kill(worker, Signal::KILL));
    wait_until("they are dead", || !workers.iter().copied().any(is_alive));
    job.finish().exited(0).has_rows(["a\t15", "boom\t1"]);
}

fn flip(file: &Path) {
    let mut bytes = fs::read(file).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 4;
    fs::write(file, bytes).unwrap();
}

fn empty(file: &Path) {
    fs::write(file, "").unwrap();
}

#[test]
fn damage_to_the_data_between_steps_fails_the_job() {
    for damage in [flip, empty] {
        let desk = Desk::new();
        desk.write("in", format!("boom\n{}", prose(8, 2000)));
        let flags = "--input in --split-size 25KB --slots 1 --output out";
        let mut job = desk.case("long_chain").args(flags).start();
        job.wait_for("paused");
        desk.scratch_files().iter().for_each(|file| damage(file));
        job.finish().exited(1).says(["an earlier step's output", "check the disk"]);
        desk.holds_only(["in"]);
    }
}

#[test]
fn a_map_whose_output_is_lost_or_damaged_runs_again() {
    for damage in [flip, empty, |file: &Path| fs::remove_file(file).unwrap()] {
        survives(|desk, _| {
            // The compiled job is there too, and far larger.
            let is_map = |size| (2000..100_000).contains(&size);
            let mut files = desk.scratch_files().into_iter();
            damage(&files.find(|file| is_map(file.metadata().unwrap().len())).unwrap());
        });
    }
}

#[test]
fn a_disk_that_refuses_a_write_fails_the_job_and_leaves_no_short_file() {
    let desk = Desk::new();
    desk.write("in", prose(7, 300_000));
    let job = desk.example("sort").args("--input in --output out --split-size 1GB");
    job.with_file_limit(4 << 20).fails(1, ["gave up after 4 attempts", "File too large"]);
    desk.holds_only(["in"]);
}
