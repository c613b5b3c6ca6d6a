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
