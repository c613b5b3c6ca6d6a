//! What an author sees when a job fails: the row, and the language's own account of where.

use super::{LANGUAGES, submit};
use crate::support::Desk;

/// A mapper refuses a row: by returning an error, raising an exception, or `mr_reject`.
/// Its message quotes bytes that are not UTF-8.
pub fn bad_row(desk: &Desk) {
    desk.write("in", b"a\t1\nb\tm\xc3\xa4ny\xff\na\t3\n");
    for language in LANGUAGES {
        let run = || submit(desk, language, "two_passes").args("--input in");
        run().fails(1, ["not a number: mäny", "line 2", "--max-bad-rows"]);
        run().args("--max-bad-rows 1").succeeds().prints("a\t4\t1\n");
    }
}

pub fn crashing_mapper(desk: &Desk) {
    desk.write("in", "a\t1\n".repeat(500) + "culprit\tboom\nb\t2\n");
    for (language, frame) in [
        ("rust", "panicked at"),
        ("c", "parse_amount"),
        ("go", "main.parseAmount\n"),
        ("javascript", "at parseAmount (job.js:"),
        ("python", "raise RuntimeError(\"it went boom\")"),
    ] {
        let run = submit(desk, language, "two_passes").args("--input in");
        run.fails(1, ["it went boom", "line 501", "culprit", frame]);
    }
}

pub fn crashing_reducer(desk: &Desk) {
    desk.write("in", "a\t1\nculprit\t-5\nz\t2\n");
    for (language, frame) in [
        ("rust", "panicked at"),
        ("c", "count_above"),
        ("go", "job/job.go:"),
        ("javascript", "at countAbove (job.js:"),
        ("python", "File \"job.py\", line"),
    ] {
        let run = submit(desk, language, "two_passes").args("--input in");
        run.fails(1, ["it is in debt", "culprit", frame]);
    }
}

/// A number is given where text was declared, which Rust would not compile. It is no bad row.
pub fn wrong_kind(desk: &Desk) {
    desk.write("in", "word\n");
    for (language, says) in [
        ("c", "is int, but is declared as text"),
        ("go", "give [int], not [text]"),
        ("javascript", "the number 1, but is declared as text"),
        ("python", "holds 1, but is declared as str"),
    ] {
        submit(desk, language, "wrong_kind").args("--input in --max-bad-rows 9").fails(1, [says]);
    }
}

/// Its rows would otherwise be lost, or be repeated by every task.
pub fn emitting_driver(desk: &Desk) {
    desk.write("in", "word\n");
    for language in ["c", "go", "javascript", "python"] {
        let run = submit(desk, language, "emitting_driver").args("--input in --output out");
        run.fails(1, ["only a mapper or reducer can"]);
    }
}

/// A mapper returns one row in place of a list of them. It is no bad row.
pub fn bare_row(desk: &Desk) {
    desk.write("in", "word\n");
    for language in ["javascript", "python"] {
        let run = submit(desk, language, "bare_row").args("--input in --max-bad-rows 9");
        run.fails(1, ["yield rows or return a"]);
    }
}

/// Python keeps rows until it has a batch, by when a `bytearray` would hold a later row.
pub fn reused_buffer(desk: &Desk) {
    desk.write("in", "first\nsecond\n");
    let run = submit(desk, "python", "reused_buffer").args("--input in");
    run.fails(1, ["holds bytearray", "declared as bytes"]);
}

/// Python imports a module in a task, which has no files.
pub fn late_import(desk: &Desk) {
    desk.write("in", "word\n");
    let run = submit(desk, "python", "late_import").args("--input in");
    run.fails(1, ["ModuleNotFoundError", "'difflib'", "line 1"]);
}
