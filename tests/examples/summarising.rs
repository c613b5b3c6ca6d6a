use std::{cmp::Reverse, process::Command};

use super::{WAYS, gives};
use crate::support::{
    Desk, project,
    samples::{grouped, lines_of, numbered, prose},
};

/// Real text, against coreutils.
pub fn wordcount(desk: &Desk) {
    desk.write("in", std::fs::read(project("docs/formats.md")).unwrap());
    let script =
        r#"tr -s ' \t\v\f\r' '\n' <in | sort | uniq -c | awk 'NF == 2 { print $2 "\t" $1 }'"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).env("LC_ALL", "C").current_dir(desk.path(""));
    let counted = String::from_utf8(shell.output().unwrap().stdout).unwrap();
    gives(desk, "wordcount", "--input in", counted.lines());
}

pub fn stats(desk: &Desk) {
    let rows = numbered(1, 2000).into_iter().map(|(city, price)| (city, price as f64 / 4.0));
    let csv = lines_of(rows.clone(), |(city, price)| format!("{price},x,{city}"));
    desk.write("in.csv", format!("price,note,city\n{csv}"));
    let summary = |(city, mut prices): (String, Vec<f64>)| {
        prices.sort_by(f64::total_cmp);
        let (count, sum) = (prices.len(), prices.iter().sum::<f64>());
        format!("{city}\t{count}\t{}\t{}\t{}", prices[0], prices[count - 1], sum / count as f64)
    };
    let arguments = "--input in.csv --param by=city --param of=price";
    gives(desk, "stats", arguments, grouped(rows).into_iter().map(summary));
}

pub fn counters(desk: &Desk) {
    let text = prose(2, 500);
    desk.write("in", &text);
    let rows = [
        "lines\t500".into(),
        format!("blank\t{}", text.lines().filter(|line| line.is_empty()).count()),
        format!("words\t{}", text.split_ascii_whitespace().count()),
        format!("bytes\t{}", text.len() - 500),
    ];
    gives(desk, "counters", "--input in", rows);
}

pub fn index(desk: &Desk) {
    desk.write("in/a", "The cats ran.\nA cat is running, running!\n");
    desk.write("in/b", "Runs of the dogs\n");
    let rows = [
        "cat\tin/a\t[0,14]",
        "dog\tin/b\t[0]",
        "ran\tin/a\t[0]",
        "run\tin/a\t[14]",
        "run\tin/b\t[0]",
    ];
    gives(desk, "index", "--input in", rows);
    let rows = ["of\tin/b\t[0]", "the\tin/b\t[0]"];
    gives(desk, "index", "--input in/b --param stop=runs,Dogs", rows);
}

pub fn topk(desk: &Desk) {
    let text = prose(3, 500);
    desk.write("in", &text);
    let words = grouped(text.split_ascii_whitespace().map(|word| (word, ())));
    let mut ranking: Vec<_> = words.iter().map(|(word, all)| (Reverse(all.len()), word)).collect();
    ranking.sort();
    let best = lines_of(&ranking[..40], |(Reverse(count), word)| format!("{word}\t{count}"));
    for way in WAYS {
        desk.example("topk").args("--input in --param k=40").args(way).succeeds().prints(&best);
    }
}
