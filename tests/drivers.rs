//! Jobs of several steps, side data, seeds and settings.

use crate::support::{Desk, samples::prose};

const NUMBERS: &str = "u 10\nv 1\nu -3\nu 2\n";

#[test]
fn set_up_and_clean_up_run_once_in_each_task_even_without_rows() {
    let desk = Desk::new();
    let run = |input, flags| desk.case("task_loops").input(input).args(flags).succeeds();
    run("a\nb\nc\n", "").prints("1\t3\n");
    run("a\nb\nc\n", "--split-size 2").prints("3\t3\n");
    run("", "--reducers 2").has_rows(["0\t0", "1\t0"]);
}

#[test]
fn branches_share_a_step_that_runs_once() {
    let desk = Desk::new();
    let run = desk.case("branch").input(NUMBERS).args("--output out --json").succeeds();
    assert_eq!(desk.parts("out").concat(), NUMBERS.replace(' ', "\t"));
    assert_eq!(desk.parts("out/sums"), ["u\t9\nv\t1\n"]);
    assert_eq!(desk.parts("out/counts"), ["u\t3\nv\t1\n"]);
    assert_eq!(run.json()["steps"][0]["built_in"]["map.input.records"], 4);
}

#[test]
fn a_loop_stops_on_a_counter() {
    let desk = Desk::new();
    let run = desk.case("halve").input("a 100\nb 64\nc 3\n").arg("--json").succeeds();
    assert_eq!(run.json()["counters"]["large"], 5 + 5);
    run.prints("a\t1\nb\t1\nc\t0\n");
}

#[test]
fn a_later_step_can_use_what_the_driver_collected() {
    let desk = Desk::new();
    let run = desk.case("collect").input(NUMBERS).args("--split-size 5").succeeds();
    run.prints("u\t0\nv\t-9\nu\t-13\nu\t-8\n");
}

#[test]
fn a_steps_data_is_freed_once_it_has_been_read() {
    let (desk, text) = (Desk::new(), prose(4, 100_000) + "boom\n");
    desk.write("in", &text);
    let mut job = desk.case("long_chain").args("--input in").start();
    job.wait_for("paused");
    let sizes = desk.scratch_files().into_iter().map(|file| file.metadata().unwrap().len());
    let copies = sizes.sum::<u64>() / text.len() as u64;
    assert!((1..5).contains(&copies), "{copies} copies of the input, after eleven steps");
    job.finish().exited(0).prints(text);
}

#[test]
fn each_input_can_have_its_own_settings() {
    let desk = Desk::new();
    desk.write("a", "k\t1\n");
    desk.write("b", b"k;\xe9|k;3");
    let join = || desk.example("join").args("--input left=a --input right=b");
    let run =
        join().args("--set right.separator=; --set right.delimiter=| --set right.encoding=latin1");
    run.succeeds().has_rows(["k\t1\té", "k\t1\t3"]);
    join().args("--set rihgt.separator=;").fails(2, ["did you mean `right`?"]);
}

#[test]
fn each_step_can_have_its_own_settings() {
    let desk = Desk::new();
    let flags = "--output out --reducers 2 --set sums.reducers=3 --set 3.output-format=csv";
    desk.case("branch").input(NUMBERS).args(flags).succeeds();
    assert_eq!(desk.list("out/sums"), ["part-00000", "part-00001", "part-00002"]);
    assert_eq!(desk.list("out/counts"), ["part-00000.csv", "part-00001.csv"]);
}

#[test]
fn missing_and_unread_inputs_are_wrong_usage() {
    let desk = Desk::new();
    desk.write("a", "");
    desk.example("sort").fails(2, ["needs an input", "--input PATH"]);
    let join = |inputs| desk.example("join").args("--input left=a").args(inputs);
    join("--input rihgt=a").fails(2, ["needs the input `right`", "`rihgt` was given"]);
    join("--input right=a --input a").fails(2, ["does not read an input without a name"]);
}

#[test]
fn a_side_file_is_read_by_name() {
    let desk = Desk::new();
    desk.write("words", "p\nq\n");
    desk.case("side_lines").args("--side text=words").succeeds().prints("p\nq\n");
    desk.case("side_lines").args("--side test=words").fails(2, ["--side text=PATH", "`test`"]);
    desk.case("side_lines").args("--side text=gone").fails(1, ["cannot read gone"]);
}

#[test]
fn tasks_have_seeds_of_their_own_that_follow_from_the_jobs() {
    let desk = Desk::new();
    let numbers = |seed| {
        let run = desk.case("seed").args(&format!("--seed {seed}")).succeeds();
        let number = |(task, row): (usize, &str)| {
            row.strip_prefix(&format!("{task}\t{seed}\t")).unwrap().to_owned()
        };
        run.text().lines().enumerate().map(number).collect::<Vec<_>>()
    };
    assert_eq!(numbers(7), numbers(7));
    assert_eq!(std::collections::BTreeSet::from_iter([numbers(7), numbers(8)].concat()).len(), 6);
}

#[test]
fn the_driver_logs_once_though_every_task_replays_it() {
    let run = Desk::new().case("log").args("--quiet --slots 1").succeeds();
    assert_eq!(run.stderr, "from the driver\nfrom task 0\nfrom task 1\n");
}
