//! `mr stream`, with the test in the place of the other system's shuffle.

use std::{collections::BTreeMap, path::Path};

use crate::support::{
    Desk, Run, example_module,
    samples::{lines_of, numbered, prose},
    sorted_lines, test_module, wat,
};

fn stream(desk: &Desk, stage: &str, module: &Path, flags: &str) -> Run {
    desk.mr("stream").arg(stage).arg(module).args(flags)
}

/// Three maps and two reducers give what `mr submit` does. Lines are dealt by their key, but not
/// sorted. Returns how many there were.
#[track_caller]
fn agrees_with_submit(module: &Path, flags: &str, input: &str) -> usize {
    let desk = Desk::new();
    let lines: Vec<_> = input.split_inclusive('\n').collect();
    let (mut reducer_of, mut dealt) = (BTreeMap::new(), [String::new(), String::new()]);
    for split in lines.chunks(lines.len().div_ceil(3)) {
        let mapped = stream(&desk, "map", module, flags).stdin(split.concat()).succeeds();
        for line in mapped.text().split_inclusive('\n') {
            let (key, next) = (line.split_once('\t').unwrap().0, reducer_of.len() % 2);
            dealt[*reducer_of.entry(key.to_owned()).or_insert(next)] += line;
        }
    }
    let reduce =
        |lines| stream(&desk, "reduce", module, flags).stdin(lines).succeeds().text().to_owned();
    let streamed = sorted_lines(&dealt.each_ref().map(reduce).concat());
    assert!(!streamed.is_empty());
    desk.mr("submit").arg(module).args(flags).input(input).succeeds().has_rows(streamed);
    dealt.concat().lines().count()
}

#[test]
fn two_stages_give_what_the_whole_job_does() {
    let text = prose(31, 3000);
    let sent = agrees_with_submit(&example_module("wordcount"), "", &text);
    assert!(sent < text.split_ascii_whitespace().count() / 2, "the maps did not aggregate");
    agrees_with_submit(&example_module("sort"), "", &text);
    agrees_with_submit(&example_module("distinct"), "", &text);

    let (features, numbers) = (test_module("features"), numbered(32, 3000));
    let text = lines_of(&numbers, |(key, number)| format!("{key} {number}"));
    for case in ["sum", "extremes", "combiner", "values", "sorted_values"] {
        agrees_with_submit(&features, &format!("--param case={case}"), &text);
    }
    agrees_with_submit(&features, "--param case=float_keys", "0 1.5\n-0 NaN\n1e300 -inf 1.5\n");
}

#[test]
fn settings_apply_to_the_stage_that_they_are_for() {
    let rows =
        lines_of(numbered(33, 500), |(key, number)| format!(r#"{{"k":"{key}","v":{number}}}"#));
    let flags = "--param by=k --param of=v --set format=jsonl --set output-format=jsonl";
    agrees_with_submit(&example_module("stats"), flags, &rows);
}

#[test]
fn rows_of_one_prefix_have_one_key() {
    let desk = Desk::new();
    let map = stream(&desk, "map", &example_module("index"), "--set partition-by=prefix(1)");
    map.stdin("cats\n").succeeds().prints("cat\tstandard%20input 0\n");
}

#[test]
fn a_job_that_asks_for_one_reducer_gets_all_rows_there() {
    let desk = Desk::new();
    let map = |reducers| {
        let mut run = stream(&desk, "map", &example_module("wordcount"), "--set reducers=1");
        run.command.env("mapreduce_job_reduces", reducers);
        run.stdin("b a b\n")
    };
    map("1").succeeds().has_rows(["\ta 1", "\tb 2"]);
    map("2").fails(2, ["asks for reducers=1, but runs with 2", "-numReduceTasks 1"]);
}

#[test]
fn a_sorted_job_is_not_dealt_to_several_reducers_unasked() {
    let desk = Desk::new();
    let map = |flags| stream(&desk, "map", &example_module("sort"), flags).stdin("b\na\n");
    map("").succeeds().has_rows(["\ta", "\tb"]);
    map("--reducers 2").fails(2, ["-numReduceTasks 1", "--set reducers=2"]);
    map("--reducers 2 --set reducers=2").succeeds().has_rows(["a\t", "b\t"]);
}

#[test]
fn each_run_of_a_stage_has_its_own_random_numbers() {
    let desk = Desk::new();
    desk.module(
        "random.wasm",
        &wat::emitting("(i64.store (i32.const 0) (call $random))", 8, &[0, 4, 4, 8], 2),
    );
    let random = |task| {
        let mut run = desk.mr("stream map random.wasm --set output-format=raw");
        run.command.env("mapreduce_task_partition", task);
        run.succeeds().stdout
    };
    assert_eq!(random("1"), random("1"));
    assert_ne!(random("1"), random("2"));

    let unnumbered = |input| {
        desk.mr("stream map random.wasm --set output-format=raw").stdin(input).succeeds().stdout
    };
    assert_eq!(unnumbered("a\n"), unnumbered("a\n"));
    assert_ne!(unnumbered("a\n"), unnumbered("b\n"));
}

#[test]
fn a_job_without_a_shuffle_has_only_a_map_stage() {
    let desk = Desk::new();
    let grep = |stage| {
        stream(&desk, stage, &example_module("grep"), "--param pattern=b").stdin("a\nb c\n")
    };
    grep("map").succeeds().prints("b c\n");
    grep("reduce").fails(2, ["the job has no reduce stage"]);
}

#[test]
fn counters_are_reported_as_hadoop_expects() {
    let desk = Desk::new();
    let map = stream(&desk, "map", &test_module("features"), "--param case=pause");
    assert_eq!(map.stdin("a\nb\n").succeeds().stderr, "reporter:counter:mr,lines,2\n");
}

#[test]
fn what_cannot_be_streamed_is_refused() {
    let desk = Desk::new();
    let case = |stage, case| {
        stream(&desk, stage, &test_module("features"), "--param").arg(format!("case={case}"))
    };
    case("map", "halve").fails(2, ["only a job of one step", "mr submit"]);
    case("map", "index_passing").fails(2, ["picks its rows' reducers"]);
    case("map", "seed").fails(2, ["only a job that reads one input"]);
    case("map", "map_panic").stdin("a\nboom\n").fails(1, ["the fuse was lit", "line 2"]);
    case("reduce", "sum").stdin("plain words here\n").fails(1, ["was not written as `keyed`"]);
}
