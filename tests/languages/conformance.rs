//! What a job gives, whatever its language. Each result is worked out here in another way.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{LANGUAGES, module, submit};
use crate::support::{
    Desk,
    samples::{counts, grouped, lines_of, numbered, prose},
    sorted_lines,
};

/// Enough tasks that a key's values come from several.
const SPREAD: &str = "--split-size 40KB --reducers 3";

/// Checks the rows of a case, in any order, and that every language prints the same bytes.
#[track_caller]
fn gives(desk: &Desk, case: &str, arguments: &str, rows: impl IntoIterator<Item: ToString>) {
    let rows: Vec<_> = rows.into_iter().map(|row| row.to_string()).collect();
    assert!(!rows.is_empty());
    let run = |language| submit(desk, language, case).args(arguments).args(SPREAD).succeeds();
    let first = run(LANGUAGES[0]).has_rows(&rows);
    for language in &LANGUAGES[1..] {
        run(language).has_rows(&rows).prints(&first.stdout);
    }
}

fn write_amounts(desk: &Desk, name: &str, amounts: &[(String, i64)]) {
    desk.write(name, lines_of(amounts, |(key, amount)| format!("{key}\t{amount}")));
}

/// Counts words natively. They end at ASCII whitespace.
pub fn wordcount(desk: &Desk) {
    let text = prose(1, 4000) + &"long ".repeat(100_000) + &"w".repeat(300_000);
    let text = text + "\nno\u{a0}break\u{85}or\x1cother\u{2003}space\x0cbut ASCII's\n";
    desk.write("in", &text);
    gives(desk, "wordcount", "--input in", counts(text.split_ascii_whitespace()));
}

/// Counts words with a combiner and a reducer.
pub fn combine(desk: &Desk) {
    let text = prose(2, 4000);
    desk.write("in", &text);
    gives(desk, "combine", "--input in", counts(text.split_whitespace()));
}

/// Ranks each key's amounts from the largest, with the keys in order across the reducers.
pub fn secondary_sort(desk: &Desk) {
    let amounts = numbered(3, 10_000);
    write_amounts(desk, "in", &amounts);
    let mut expected = String::new();
    for (key, mut amounts) in grouped(amounts) {
        amounts.sort_by(|a, b| b.cmp(a));
        expected += &lines_of((1..).zip(amounts), |(place, n)| format!("{key}\t{place}\t{n}"));
    }
    for language in LANGUAGES {
        let run = submit(desk, language, "secondary_sort").args("--input in").args(SPREAD);
        run.succeeds().prints(&expected);
    }
}

/// Gives each key's total, and how many of its amounts are above their mean. One key has so many
/// that they come in pieces.
pub fn two_passes(desk: &Desk) {
    let mut amounts = numbered(4, 2000);
    amounts.extend((0..100_000).map(|at| ("big".into(), at % 977)));
    amounts.iter_mut().for_each(|(_, amount)| *amount = amount.abs());
    write_amounts(desk, "in", &amounts);
    let rows = grouped(amounts).into_iter().map(|(key, all)| {
        let total: i64 = all.iter().sum();
        let above = all.iter().filter(|&amount| amount * all.len() as i64 > total).count();
        format!("{key}\t{total}\t{above}")
    });
    gives(desk, "two_passes", "--input in", rows);
}

/// An inner join of two named inputs.
pub fn join(desk: &Desk) {
    let side = |rows: i64, step: i64| -> Vec<_> {
        (0..rows).map(|row| (format!("é{}", row * step % 3000), row)).collect()
    };
    let (left, right) = (side(3000, 2), side(9000, 3));
    write_amounts(desk, "left", &left);
    write_amounts(desk, "right", &right);
    let lefts = grouped(left);
    let rows = right.iter().flat_map(|(key, right)| {
        lefts.get(key).into_iter().flatten().map(move |left| format!("{key}\t{left}\t{right}"))
    });
    gives(desk, "join", "--input left=left --input right=right", rows);
}

/// Counts the words that are not in a side file, and sends the others to a named output. A second
/// step keeps the common ones, and adds what the driver learnt: how far each is behind the most
/// common, a counter of the stopped words, and a total of a half for each of the rest.
pub fn driver(desk: &Desk) {
    let (text, stop_words) = (prose(5, 4000), ["a0", "é1", "The0"]);
    desk.write("in", &text);
    desk.write("stop", stop_words.join("\n"));
    let (stopped, kept): (Vec<_>, Vec<_>) =
        text.split_whitespace().partition(|word| stop_words.contains(word));
    let (found, halves) = (stopped.len(), kept.len() as f64 / 2.0);
    let groups = grouped(kept.iter().map(|word| (word, ())));
    let most = groups.values().map(Vec::len).max().unwrap();
    let common = groups.iter().filter(|(_, all)| all.len() >= 5);
    let rows =
        lines_of(common, |(word, all)| format!("{word}\t{}\t{found}\t{halves}", most - all.len()));

    for language in LANGUAGES {
        let run = submit(desk, language, "driver").args(SPREAD);
        let arguments = "--input in --side stop=stop --param least=5 --json --output";
        let outcome = run.args(arguments).arg(language).succeeds();
        let log = format!("the most is {most}\n");
        assert_eq!(outcome.stderr.matches(&log).count(), 1, "{outcome}");
        assert_eq!(outcome.json()["steps"][0]["counters"]["stopped"], found, "{outcome}");
        assert_eq!(sorted_lines(&desk.parts(language).concat()), sorted_lines(&rows), "{language}");
        let named = desk.parts(&format!("{language}/stopped")).concat();
        assert_eq!(named.lines().collect::<Vec<_>>(), stopped, "{language}");
    }
}

/// Halves every amount in one step after another, up to the first that finds none above 3.
pub fn halving(desk: &Desk) {
    desk.write("in", "a\t1000\nb\t500\nc\t4\n");
    gives(desk, "halving", "--input in", ["a\t1", "b\t0", "c\t0"]);
}

/// Native folds over columns of a table, with no mapper.
pub fn stats(desk: &Desk) {
    desk.write("in.csv", "price,city,n\n1.5,Oslo,3\n-2,\"Le Mans\",4\n7.25,Oslo,-8\n");
    let rows = ["Le Mans\t1\t4\t-2\t-2\t4", "Oslo\t2\t-5\t1.5\t7.25\t-2.5"];
    gives(desk, "stats", "--input in.csv", rows);
}

/// Publishes columns of an input that has settings of its own.
pub fn semicolons(desk: &Desk) {
    desk.write("in", "n;city\n1;a,b\n2;c,d\n");
    gives(desk, "semicolons", "--input in", ["a,b\t1", "c,d\t2"]);
}

/// Logs each line, gives its place, and sends it to a folder named by its first letter. Then the
/// task says how many lines it saw.
pub fn origins(desk: &Desk) {
    desk.write("in", "ant\nbee\nape\n");
    for language in LANGUAGES {
        let run = submit(desk, language, "origins").args("--input in --output").arg(language);
        run.succeeds().says(["saw ant\n", "saw bee\n", "saw ape\n"]);
        let rows = desk.parts(language).concat();
        let ends = ["in\t0", "in\t4", "in\t8", "lines\t3"];
        assert_eq!(rows.lines().count(), ends.len(), "{language}: {rows}");
        assert!(rows.lines().zip(ends).all(|(row, end)| row.ends_with(end)), "{language}: {rows}");
        assert_eq!(desk.parts(&format!("{language}/initial/a")), ["ant\nape\n"], "{language}");
        assert_eq!(desk.parts(&format!("{language}/initial/b")), ["bee\n"], "{language}");
    }
}

/// Three tasks with no input give their place and the job's seed.
pub fn generate(desk: &Desk) {
    let seed = (1_u64 << 62) + 1;
    gives(desk, "generate", &format!("--seed {seed}"), (0..3).map(|at| format!("{at}\t3\t{seed}")));
}

/// Three tasks give a number that the driver drew, then one from each of the language's own
/// generators.
pub fn dice(desk: &Desk) {
    for language in LANGUAGES {
        let roll = |seed| submit(desk, language, "dice").args("--seed").arg(seed).succeeds();
        let first = roll("1");
        let rows: Vec<Vec<_>> = first.text().lines().map(|row| row.split('\t').collect()).collect();
        for field in 0..rows[0].len() {
            let distinct: BTreeSet<_> = rows.iter().map(|row| row[field]).collect();
            assert_eq!(distinct.len(), if field == 0 { 1 } else { 3 }, "{first}");
        }
        roll("1").prints(&first.stdout);
        assert_ne!(roll("2").stdout, first.stdout, "{language}");
    }
}

/// Lines pass through a mapper as text, whatever their bytes.
pub fn echo(desk: &Desk) {
    let rng = &mut Rng::with_seed(6);
    let whole = ["a", "%41", " ", "\0", "é", "€", "𝄞", "\u{10080}", "\u{feff}"].map(str::as_bytes);
    let broken: [&[u8]; 6] = [b"\x80", b"\xc3", b"\xe2\x82", b"\xc0\x80", b"\xed\xb2\x80", b"\xff"];
    let pieces = [&whole[..], &broken].concat();
    // The start says that this is text.
    let mut text = "plain\n".repeat(20_000).into_bytes();
    for _ in 0..3000 {
        (0..rng.usize(..6)).for_each(|_| text.extend(*rng.choice(&pieces).unwrap()));
        text.extend(b"\n");
    }
    desk.write("in", &text);
    for language in LANGUAGES {
        submit(desk, language, "echo").args("--input in --split-size 4KB").succeeds().prints(&text);
    }
}

/// Each document of JSON passes through a mapper, under a key of two bytes.
pub fn documents(desk: &Desk) {
    let documents = [
        r#"{"a":[1,2.5,null,true],"b":"<é\n𝄞>"}"#,
        r#"{"c":{}}"#,
        r#"{"ids":[1234567890123456789,-9007199254740993,"1234567890123456789"]}"#,
    ];
    desk.write("in.jsonl", documents.join("\n"));
    let rows = lines_of(documents, |value| format!(r#"{{"key":"AP8=","value":{value}}}"#));
    for language in LANGUAGES {
        let run = submit(desk, language, "documents").args("--input in.jsonl");
        run.args("--output-format jsonl").succeeds().prints(&rows);
    }
}

/// The job describes itself, so wrong parameters are refused before it runs.
pub fn parameters(desk: &Desk) {
    let describe = |language| module(desk.mr("inspect --json"), language).succeeds();
    let expected = describe(LANGUAGES[0]).shows(["How often a word must occur."]).json();
    for language in LANGUAGES {
        let found = describe(language).json();
        assert_eq!(found["about"], "Runs a case of the conformance suite.", "{language}");
        assert_eq!(found["parameters"], expected["parameters"], "{language}");
        module(desk.mr("submit"), language).fails(2, ["case"]);
        submit(desk, language, "generate").args("--param least=few").fails(2, ["least", "few"]);
    }
}
