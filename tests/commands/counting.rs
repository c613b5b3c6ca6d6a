use super::submit;
use crate::support::{
    Desk,
    samples::{counts, prose},
};

const LANGUAGES: [&str; 4] = ["go", "c", "zig", "assemblyscript"];

#[track_caller]
fn counts_words(desk: &Desk, [map, combine, reduce]: [&str; 3]) {
    let text = prose(21, 20_000);
    let expected = counts(text.split_ascii_whitespace());
    let stages = format!("--map words-{map}.wasm --reduce words-{reduce}.wasm");
    submit(desk, &stages).input(&text).succeeds().has_rows(&expected);

    let flags =
        format!("{stages} --combine words-{combine}.wasm --split-size 200KB --reducers 3 --json");
    let run = submit(desk, &flags).input(&text).succeeds();
    assert!(run.counter("shuffle.records") < run.counter("map.output.records") / 2, "{run}");
    run.has_rows(&expected);
}

pub fn each_language_counts_words(desk: &Desk) {
    LANGUAGES.into_iter().for_each(|language| counts_words(desk, [language; 3]));
    submit(desk, "--map words-c.wasm --reduce words-c.wasm").input("").succeeds().prints("");
}

pub fn languages_mix(desk: &Desk) {
    for first in 0..LANGUAGES.len() {
        counts_words(desk, [0, 1, 2].map(|stage| LANGUAGES[(first + stage) % LANGUAGES.len()]));
    }
}

/// They reach the reducer in pieces.
pub fn one_key_has_very_many_values(desk: &Desk) {
    let text = format!("a\n{}z\n", "many many many\n".repeat(200_000));
    for combiner in ["", "--combine words-c.wasm"] {
        let flags = format!("--map words-c.wasm --reduce words-c.wasm --reducers 1 {combiner}");
        submit(desk, &flags).input(&text).succeeds().prints("a\t1\nmany\t600000\nz\t1\n");
    }
}
