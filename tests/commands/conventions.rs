//! What Hadoop Streaming has taught commands to expect.

use super::submit;
use crate::support::{Desk, Run, example_module, wat};

/// The mapper obeys these lines; see `sources/go/probe`.
fn probe(desk: &Desk, orders: &str) -> Run {
    submit(desk, "--map probe-go.wasm").input(orders)
}

/// Shows what a reducer gets.
fn shuffle(desk: &Desk, lines: &str) -> Run {
    desk.module("cat.wasm", &wat::command("", "(call $copy (i32.const 0))"));
    desk.mr("submit --map cat.wasm --reduce cat.wasm --reducers 1").input(lines)
}

pub fn lines_are_cut_at_the_separator(desk: &Desk) {
    shuffle(desk, "b\t2\tx\nalone\nb\t1\n\tno key\na\t\n")
        .succeeds()
        .prints("\tno key\na\t\nalone\t\nb\t2\tx\nb\t1\n");
    shuffle(desk, "b::2\na\tz::1\n")
        .args("--field-separator ::")
        .succeeds()
        .prints("a\tz::1\nb::2\n");
    shuffle(desk, "b\t2\nb\t1\n").args("--set sort-values=true").succeeds().prints("b\t1\nb\t2\n");
    desk.mr("submit --map cat.wasm").input("b\na\t\n\nlast").succeeds().prints("b\na\t\n\nlast\n");
}

pub fn keys_have_as_many_fields_as_asked(desk: &Desk) {
    let run = |lines: &str| shuffle(desk, lines).args("--field-separator . --key-fields 2");
    run("b.2.z\nb.1.y.y\nb.2.a\na\n").succeeds().prints("a.\nb.1.y.y\nb.2.z\nb.2.a\n");

    let lines: String =
        (0..40).rev().map(|number| format!("{}.{number:02}.x\n", number % 4)).collect();
    run(&lines).args("--set partition-by=prefix(1) --set reducers=3 --output fields").succeeds();
    let parts = desk.parts("fields");
    assert!(
        parts.iter().all(|part| part.lines().is_sorted()) && parts.concat().len() == lines.len()
    );
    for group in ["0.", "1.", "2.", "3."] {
        let has_group = |part: &&String| part.lines().any(|line| line.starts_with(group));
        assert_eq!(parts.iter().filter(has_group).count(), 1, "{parts:?}");
    }
}

pub fn the_environment_names_parameters_and_the_input(desk: &Desk) {
    probe(desk, "env min_length\nenv mapreduce_task_ismap\nenv mapreduce_job_maps\nenv PATH\n")
        .args("--param min.length=3=4")
        .succeeds()
        .prints("3=4\ntrue\n1\n\n");
    probe(desk, "echo env mapreduce_task_ismap\n")
        .args("--reduce probe-go.wasm")
        .succeeds()
        .prints("false\n");

    // One map reads all three. The second's command ends early, which does not affect the third.
    let order = "env mapreduce_map_input_file\n";
    desk.write("logs/a", order.repeat(2));
    desk.write("logs/b", format!("{order}exit 0\n{}", order.repeat(5000)));
    desk.write("logs/c", order);
    let run = submit(desk, "--map probe-go.wasm --input logs --split-size 1MB").succeeds();
    run.prints("logs/a\nlogs/a\nlogs/b\nlogs/c\n");
}

pub fn side_files_are_read_only(desk: &Desk) {
    desk.write("list.txt", "a the");
    let run = probe(desk, "read stop\nread ./stop\nread list.txt\nwrite stop\nwrite new\nlist .\n");
    run.args("--side stop=list.txt").succeeds().prints(
        "a the <nil>\na the <nil>\n open list.txt: No such file or directory\n\
         open stop: Read-only file system\nopen new: Read-only file system\n[- stop] <nil>\n",
    );
}

pub fn standard_error_has_counters_and_the_log(desk: &Desk) {
    let orders = "stderr reporter:counter:rows,odd,2\nstderr hello\nstderr reporter:status:busy\n\
                  stderr reporter:counter:rows,odd,-5\nstderr reporter:counter:no amount\n";
    let run =
        probe(desk, orders).arg("--json").succeeds().says(["hello\nreporter:counter:no amount\n"]);
    assert_eq!(run.json()["counters"], serde_json::json!({"rows.odd": -3}));
    assert!(!run.stderr.contains("busy"), "{run}");
}

pub fn a_status_other_than_zero_fails_the_job(desk: &Desk) {
    probe(desk, "echo half\nstderr why\nexit 3\n")
        .fails(1, ["why\n", "the map command exited with status 3"]);
    probe(desk, "echo boom\n").args("--reduce probe-go.wasm").fails(
        1,
        ["panic: unknown verb boom", "main.go:", "the reduce command exited with status 2"],
    );
}

pub fn clocks_are_virtual_and_randomness_is_seeded(desk: &Desk) {
    probe(desk, "sleep\n").succeeds().prints("1h0m0s\n");
    let random = |seed| probe(desk, "random\n").arg("--seed").arg(seed).succeeds().stdout;
    assert_eq!(random("1"), random("1"));
    assert_ne!(random("1"), random("2"));
}

pub fn jobs_and_commands_are_not_mixed_up(desk: &Desk) {
    submit(desk, "words-c.wasm").input("").fails(2, ["is a WASI command, not a job", "--map"]);
    let as_reducer = submit(desk, "--map words-c.wasm --reduce").arg(example_module("sort"));
    as_reducer.input("").fails(2, ["--reduce names a job"]);
    desk.example("sort").args("--reduce words-c.wasm").fails(2, ["cannot be used with"]);
    submit(desk, "--map words-c.wasm --combine words-c.wasm").fails(2, ["--reduce"]);
}
