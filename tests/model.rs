//! The engine against plain code, over random inputs, splits, memory budgets and reducers.

use fastrand::Rng;

use crate::support::{
    Desk, Outcome, Run,
    samples::{counts, grouped, lines_of, numbered, prose},
};

const SEEDS: u64 = 16;

/// Calls `check` with each seed, a number of lines, and a way to run a job under random settings.
/// A failure shows the command, and with it the seed. Returns how many spills there were.
fn for_each_seed(check: impl Fn(u64, usize, &dyn Fn(Run, &str) -> Outcome) -> Outcome) -> u64 {
    let trial = |seed| {
        let lines = if seed < 3 { seed as usize } else { Rng::with_seed(seed).usize(..6000) };
        let run = |job: Run, input: &str| {
            job.input(input).args(&settings(seed, input.len())).arg("--json").succeeds()
        };
        check(seed, lines, &run).counter("spills")
    };
    (0..SEEDS).map(trial).sum()
}

fn settings(seed: u64, bytes: usize) -> String {
    let rng = &mut Rng::with_seed(!seed);
    let split = bytes / rng.usize(1..20) + rng.usize(1..9);
    let memory = rng.usize(1024..2048) << rng.u32(..10);
    let (reducers, slots, runs) = (rng.u32(1..9), rng.u32(1..4), rng.u32(..4));
    format!(
        "--seed {seed} --split-size {split} --reducers {reducers} --slots {slots} \
         --set shuffle-memory={memory} --set combine-runs={runs}"
    )
}

/// Checks a scenario that reads `key number` and gives a row for each key.
fn by_key(case: &str, value: fn(Vec<i64>) -> String) -> u64 {
    let desk = Desk::new();
    for_each_seed(|seed, lines, run| {
        let rows = numbered(seed, lines);
        let input = lines_of(&rows, |(key, number)| format!("{key} {number}"));
        let row = |(key, numbers)| format!("{key}\t{}", value(numbers));
        run(desk.case(case), &input).has_rows(grouped(rows).into_iter().map(row))
    })
}

#[test]
fn word_counts() {
    let desk = Desk::new();
    for_each_seed(|seed, lines, run| {
        let text = prose(seed, lines);
        run(desk.example("wordcount"), &text).has_rows(counts(text.split_ascii_whitespace()))
    });
}

#[test]
fn sorted_lines_of_any_bytes() {
    let desk = Desk::new();
    let spills = for_each_seed(|seed, lines, run| {
        let rng = &mut Rng::with_seed(seed);
        let mut line = || {
            let shared = "=".repeat(rng.choice([0, 7, 11, 40]).unwrap());
            let letters =
                (0..rng.usize(..14)).map(|_| rng.choice(['\0', '\x01', 'a', 'ÿ']).unwrap());
            shared + &String::from_iter(letters)
        };
        let mut lines: Vec<_> = (0..lines).map(|_| line()).collect();
        let input = lines_of(&lines, String::clone);
        lines.sort();
        run(desk.example("sort"), &input).prints(lines_of(&lines, String::clone))
    });
    assert!(spills > 0);
}

#[test]
fn values_in_input_order() {
    assert!(by_key("values", |numbers| serde_json::to_string(&numbers).unwrap()) > 0);
}

#[test]
fn sorted_values() {
    by_key("sorted_values", |mut numbers| {
        numbers.sort();
        serde_json::to_string(&numbers).unwrap()
    });
}

#[test]
fn combined_sums() {
    by_key("combiner", |numbers| numbers.iter().sum::<i64>().to_string());
}

#[test]
fn native_folds() {
    by_key("folds", |numbers| {
        let (count, sum, first) = (numbers.len(), numbers.iter().sum::<i64>(), numbers[0]);
        let texts = || numbers.iter().map(i64::to_string);
        let (least, greatest) = (texts().min().unwrap(), texts().max().unwrap());
        format!("{count}\t{sum}\t{}\t{first}\t{least}\t{greatest}", sum as f64 / count as f64)
    });
}

#[test]
fn descending_keys_and_values() {
    let desk = Desk::new();
    for_each_seed(|seed, lines, run| {
        let mut rows = numbered(seed, lines);
        let input = lines_of(&rows, |(key, number)| format!("{key} {number}"));
        rows.sort();
        let expected = lines_of(rows.iter().rev(), |(key, number)| format!("{key}\t{number}"));
        run(desk.case("descending"), &input).prints(expected)
    });
}

#[test]
fn steps_that_read_steps() {
    let desk = Desk::new();
    for_each_seed(|seed, lines, run| {
        let rows = numbered(seed, lines);
        let input = lines_of(&rows, |(key, number)| format!("{key} {number}"));
        let groups = grouped(rows.iter().map(|(key, number)| (key, number)));
        let sum = |key| groups[key].iter().copied().sum::<i64>();
        let expected = lines_of(&rows, |(key, number)| format!("{key}\t{number}\t{}", sum(key)));
        run(desk.case("broadcast"), &input).prints(expected)
    });
}
