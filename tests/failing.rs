//! Bad rows, and jobs that panic, spin or eat memory.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Desk, samples::lines_of};

#[test]
fn a_panic_is_traced_to_its_row_and_not_retried() {
    let desk = Desk::new();
    let line = |number| if number == 271_828 { "boom".into() } else { format!("{number:07}") };
    desk.write("big", lines_of(1..400_000, line));
    let run = desk.case("map_panic").args("--input big --split-size 1MB --output out");
    let place = "big, line 271828 (byte 2174616)";
    let run =
        run.fails(1, ["the fuse was lit", place, "row: boom", "trace: features::faults::explode"]);
    assert!(!run.stderr.contains("again"), "{run}");
    desk.holds_only(["big"]);
}

#[test]
fn a_failure_in_a_reducer_names_its_key() {
    let desk = Desk::new();
    let reduce = |case| desk.case(case).input("a\nboom\nc\n");
    reduce("reduce_panic").fails(1, ["the fuse was lit", "row: boom", "reducer 1 of 1"]);
    reduce("reduce_error").args("--max-bad-rows 9").fails(1, ["this is refused", "row: boom"]);
}

#[test]
fn a_failure_in_the_driver_fails_the_job() {
    let desk = Desk::new();
    desk.case("driver_panic").fails(1, ["the fuse was lit", "features::faults::explode"]);
    desk.case("driver_error").args("--output out").fails(1, ["this is refused"]);
    desk.holds_only([]);
}

#[test]
fn a_job_that_spins_is_stopped() {
    let desk = Desk::new();
    let says = ["no progress for 100ms", "raise --task-timeout"];
    desk.case("spin").input("boom\n").args("--task-timeout 100ms --output out").fails(1, says);
    desk.case("driver_spin").args("--task-timeout 100ms").fails(1, says);
    desk.holds_only([]);
}

#[test]
fn a_job_that_eats_memory_or_stack_is_stopped_at_its_row() {
    let desk = Desk::new();
    let run = |case| desk.case(case).input("a\nboom\n").args("--memory 32MiB --output out");
    run("memory_hog").fails(1, ["more memory than the 32.0 MiB", "line 2", "raise --memory"]);
    run("stack_overflow").fails(1, ["overflowed its stack", "line 2", "descend (repeated)"]);
    desk.holds_only([]);
}

#[test]
fn bad_rows_are_counted_across_tasks() {
    let desk = Desk::new();
    desk.write("in", "a\nboom\nb\nboom\n");
    let run = |flags| desk.case("bad_rows").args("--input in --split-size 1").args(flags);
    run("--slots 1").fails(1, ["this is refused", "in, line 2", "--max-bad-rows"]);
    run("--max-bad-rows 1").fails(1, ["this is refused", "in, line 4", "--max-bad-rows"]);
    run("--max-bad-rows 2 --quiet").succeeds().prints("a\nb\n").says(["skipped 2 bad rows"]);
}

#[test]
fn skipped_rows_are_saved_exactly() {
    let desk = Desk::new();
    desk.write("in", b"k 1\nnothing\nk 2\n\xff\n");
    let sum = || desk.case("sum").args("--input in --max-bad-rows 5");
    sum().args("--output out").succeeds().says(["saved in out/_rejects.jsonl"]);
    assert_eq!(desk.parts("out"), ["k\t3\n"]);

    let saved = desk.read("out/_rejects.jsonl");
    let rejects = serde_json::Deserializer::from_slice(&saved).into_iter::<Value>();
    let reason = "expected a key and a number";
    let expected = [
        json!({"file": "in", "line": 2, "reason": reason, "row": "nothing"}),
        json!({"file": "in", "line": 4, "reason": reason, "row_base64": "/w=="}),
    ];
    assert_eq!(rejects.map(Result::unwrap).collect::<Vec<_>>(), expected);

    let report = sum().arg("--json").succeeds().json();
    assert_eq!(fs::read(report["rejects"].as_str().unwrap()).unwrap(), saved);
}

#[test]
fn a_bad_row_cannot_steer_a_terminal() {
    let run = Desk::new().case("sum").input("\x1b[2J\n").fails(1, [r"row: \u{1b}[2J"]);
    assert!(!run.stderr.contains('\x1b'));
}
