//! Guests that would make the host keep too much.

use super::command;
use crate::support::{Desk, wat};

pub fn endless_emits(desk: &Desk) {
    for case in ["endless_rows", "endless_spills"] {
        desk.case(case)
            .args("--max-scratch 20MB --memory 32MiB")
            .fails(1, ["more than", "scratch"]);
    }
}

/// Logging is no progress, and only the start of it is kept.
pub fn endless_log(desk: &Desk) {
    let chatter = wat::command(
        "",
        "(loop (call $write (i32.const 2) (i32.const 4096) (i32.const 60000)) (br 0))",
    );
    for run in [desk.case("endless_log"), command(desk, &chatter)] {
        let run = run.args("--task-timeout 1s");
        let outcome = run.fails(1, ["the rest of this task's log is dropped", "no progress"]);
        // A zero byte is shown as five characters.
        assert!(outcome.stderr.len() < 6 << 20, "{} bytes of log", outcome.stderr.len());
    }
}

pub fn endless_counters(desk: &Desk) {
    desk.case("endless_counters").fails(1, ["more than 10000 counters", "emit them as keys"]);
    desk.case("endless_totals").fails(1, ["more than 10000 totals"]);
}

pub fn counters_in_every_task(desk: &Desk) {
    desk.case("counters_in_every_task").fails(1, ["counters", "add up to more than 256.0 MiB"]);
}

pub fn endless_outputs(desk: &Desk) {
    desk.case("endless_outputs")
        .args("--output endless")
        .fails(1, ["more than 100000 named outputs"]);
    assert!(!desk.path("endless").exists());
}

pub fn endless_steps(desk: &Desk) {
    desk.case("endless_steps").args("--output endless").fails(1, ["more than 10000 steps"]);
}

pub fn endless_tasks(desk: &Desk) {
    desk.case("endless_tasks").fails(2, ["more than 1000000 maps"]);
}

pub fn huge_message(desk: &Desk) {
    let outcome = desk.case("huge_message").fails(1, ["long long", "..."]);
    assert!(outcome.stderr.len() < 20_000, "{} bytes of message", outcome.stderr.len());
}

pub fn huge_collection(desk: &Desk) {
    desk.case("huge_collection").fails(1, ["collects more than 256.0 MiB"]);
}
