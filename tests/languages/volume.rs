//! A guest's memory does not grow with what passes through it. Small inputs hide leaks, and
//! faults in collectors.

use std::{fs::File, io::Write};

use super::submit;
use crate::support::{
    Desk,
    samples::{grouped, lines_of, prose},
};

/// A task that shuffles gives half of this to the guest, which is a quarter of what it reads.
const MEMORY: &str = "--memory 100MB";

fn counts_200_mb_in_one_task(language: &str) {
    let desk = Desk::new();
    // Long lines keep the interpreters quick.
    let text = lines_of(0..1000, |seed| prose(seed, 20).replace('\n', " "));
    let (copies, mut file) = (200_000_000 / text.len() + 1, File::create(desk.path("in")).unwrap());
    (0..copies).for_each(|_| file.write_all(text.as_bytes()).unwrap());

    let words = grouped(text.split_whitespace().map(|word| (word, ())));
    let run = submit(&desk, language, "wordcount").args("--input in --split-size 1GB");
    let rows = words.iter().map(|(word, all)| format!("{word}\t{}", all.len() * copies));
    run.args(MEMORY).succeeds().has_rows(rows);
}

/// One key's values are read twice, in hundreds of pieces.
fn reduces_a_huge_key(language: &str) {
    let desk = Desk::new();
    desk.write("in", "k\t1\nk\t3\n".repeat(1_250_000));
    let run = submit(&desk, language, "two_passes").args("--input in --reducers 1");
    run.args(MEMORY).succeeds().prints("k\t5000000\t1250000\n");
}

/// Thirty steps each write half a megabyte, which is freed once the next has read it.
fn frees_the_rows_of_earlier_rounds(language: &str) {
    let (desk, key) = (Desk::new(), "k".repeat(500));
    desk.write("in", format!("{key}\t{}\n", 1 << 30).repeat(1000));
    let run = submit(&desk, language, "halving").args("--input in --max-scratch 4MB");
    run.succeeds().prints(format!("{key}\t1\n").repeat(1000));
}

macro_rules! in_each_language {
    ($($language:ident)+) => {$(
        #[test]
        fn $language() {
            counts_200_mb_in_one_task(stringify!($language));
            reduces_a_huge_key(stringify!($language));
            frees_the_rows_of_earlier_rounds(stringify!($language));
        }
    )+};
}

in_each_language!(rust c go javascript python);
