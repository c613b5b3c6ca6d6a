//! `mr inspect`, `mr check`, dry runs, counters, progress and wrong usage.

use serde_json::json;

use crate::support::{
    Desk, Terminal, example_module,
    samples::{gzip, prose},
    test_module,
};

const NUMBERS: &str = "u 10\nv 1\nu -3\nu 2\n";

#[test]
fn inspect_lists_inputs_and_parameters() {
    let desk = Desk::new();
    let inspect = |job| desk.mr("inspect").arg(example_module(job));
    inspect("stats").succeeds().shows([
        "Groups a table by one column",
        "  --input PATH  table  BY, OF\n",
        "  of  text  required  The column of numbers to summarise.\n",
    ]);
    inspect("join").succeeds().shows(["--input left=PATH   kv\n", "--input right=PATH  kv\n"]);
    inspect("pi").succeeds().shows(["needs no input", "points  int  optional"]);
    inspect("relational").succeeds().shows(["inputs depend on its parameters", "default \"1\""]);
    inspect("relational").args("--param op=union").succeeds().shows(["--input left=PATH"]);

    let report = inspect("topk").arg("--json").succeeds().json();
    assert_eq!(report["inputs"], json!([{"name": null, "format": "lines", "columns": []}]));
    let help = "How many words to keep.";
    let k = json!({"name": "k", "kind": "int", "help": help, "default": "10", "required": false});
    assert_eq!(report["parameters"], json!([k]));
}

#[test]
fn a_wrong_parameter_fails_before_any_work() {
    let desk = Desk::new();
    let run = |job, flags| desk.example(job).input("a\n").args("--output out").args(flags);
    run("grep", "").fails(2, ["needs the parameter `pattern`", "A regular expression."]);
    run("grep", "--param patern=a").fails(2, ["did you mean `pattern`?"]);
    run("grep", "--param pattern=a --param pattern=b").fails(2, ["given twice"]);
    run("grep", "--param pattern=(").fails(1, ["--param pattern=(", "unclosed group"]);
    run("topk", "--param k=ten").fails(2, ["`k` is `ten`", "--param k=INT"]);
    run("topk", "--param k=-1").fails(1, ["--param k=-1"]);
    desk.holds_only([]);
}

#[test]
fn a_wrong_flag_names_what_would_be_right() {
    let desk = Desk::new();
    let wrong = [
        ("--reducers 0", "from 1 to"),
        ("--split-size big", "such as 64MiB"),
        ("--memory 1KB", "at least 4MB"),
        ("--format cvs", "did you mean `csv`?"),
        ("--output-format xml", "choose from: text"),
        ("--output-format parquet", "--output DIR"),
        ("--compress lzma", "choose from: gzip"),
        ("--set reducer=2", "did you mean `reducers`?"),
        ("--param k", "a name, `=` and a value"),
        ("--overwrite", "--output"),
        ("--input a.txt b.txt", "a pattern needs quotes"),
    ];
    for (flags, says) in wrong {
        desk.example("sort").input("a\n").args(flags).fails(2, [says]);
    }
}

#[test]
fn built_in_counters_follow_the_rows() {
    let run = Desk::new().case("combiner").input(NUMBERS).arg("--json").succeeds();
    let expected = [
        ("map.input.bytes", 18),
        ("map.input.records", 4),
        ("map.output.records", 4),
        ("combine.input.records", 4),
        ("combine.output.records", 2),
        ("shuffle.records", 2),
        ("spills", 0),
        ("reduce.input.keys", 2),
        ("reduce.input.records", 2),
        ("output.records", 2),
        ("output.bytes", 8),
    ];
    assert_eq!(expected.map(|(name, _)| (name, run.counter(name))), expected);
}

#[test]
fn the_summary_shows_the_jobs_own_counters() {
    let desk = Desk::new();
    let count = |flags| desk.example("counters").input("a b\n\n").args(flags).succeeds();
    count("").says(["done in", "  lines  2\n", "  words  2\n"]);
    count("--counters").says(["step 1: 1 task", "map.input.records  2\n"]);
    assert_eq!(count("--json").json()["counters"]["blank"], 1);
    assert_eq!(count("--quiet").stderr, "");
}

#[test]
fn a_terminal_gets_a_bar_with_the_rate_and_the_time_left() {
    let (desk, mut terminal) = (Desk::new(), Terminal::new());
    let mut run = desk.case("spin").input("boom\n");
    run.command.env("TERM", "xterm").stderr(terminal.device.try_clone().unwrap());
    let _job = run.start();
    let shown = terminal.read_until(" left");
    assert!(shown.contains("step 1: map") && shown.contains("of 5 B") && shown.contains("B/s"));
}

#[test]
fn a_dry_run_shows_steps_splits_and_what_cannot_be_split() {
    let desk = Desk::new();
    desk.write("in/a", "boom\n".repeat(4000));
    desk.write("in/b.gz", gzip(&prose(5, 4000)));
    let dry = |case| desk.case(case).args("--input in --split-size 10000 --dry-run --output out");
    dry("map_panic").succeeds().shows([
        "in/a, bytes 10000 to 20000",
        "cannot split in/b.gz",
        "gzip",
    ]);
    dry("branch").succeeds().shows(["step 2 (sums)\n  read step 1", "write the output sums"]);
    dry("halve").succeeds().shows(["what follows depends on the result of step 2"]);
    let report = dry("sum").arg("--json").succeeds().json();
    assert_eq!(report["steps"][0]["sources"][0]["maps"][0], json!([["in/a", 0, 10_000]]));
    desk.holds_only(["in"]);
}

#[test]
fn check_finds_a_result_that_depends_on_how_the_job_is_run() {
    let desk = Desk::new();
    let check = |case| {
        let run = desk.mr("check").arg(test_module("features")).input(NUMBERS);
        run.args(&format!("--param case={case}")).start().finish()
    };
    for sound in ["combiner", "outputs", "collect", "pairs_out"] {
        assert!(!check(sound).exited(0).shows(["same     many splits"]).text().contains("DIFFERS"));
    }
    let report = desk.mr("check --json").arg(test_module("features")).input(NUMBERS);
    assert_eq!(
        report.args("--param case=collect").succeeds().json()["variations"][7]["same"],
        true
    );
    let combiner = check("run_dependent_combiner").exited(1).says(["a combiner runs any number"]);
    combiner.shows(["DIFFERS  the combiner run once", "missing row: u\t9", "extra row: u\t10"]);
    let mapper = check("split_dependent_mapper").exited(1).says(["a mapper's state"]);
    mapper.shows(["DIFFERS  many splits", "same     five reducers"]);
    desk.mr("check").arg(example_module("wordcount")).input("=x @f(x)\n").succeeds();
}
