use std::collections::BTreeSet;

use fastrand::Rng;

use super::{WAYS, gives};
use crate::support::{
    Desk,
    samples::{grouped, lines_of, numbered, prose},
    sorted_lines,
};

pub fn grep(desk: &Desk) {
    type Matches = fn(&&str) -> bool;
    let text = prose(1, 800);
    desk.write("in", text.replace('\n', "\r\n"));
    let patterns: [(_, Matches); 6] = [
        ("stand1", |line| line.contains("stand1")),
        ("(?i)^the", |line| line.starts_with("The")),
        (r"\Aé", |line| line.starts_with('é')),
        (r"0\t$", |line| line.ends_with("0\t")),
        ("^$", |line| line.is_empty()),
        (r"\s\s", |line| line.contains("  ")),
    ];
    for (pattern, matches) in patterns {
        let expected = lines_of(text.lines().filter(matches), String::from);
        assert!(!expected.is_empty());
        for way in WAYS {
            let run = desk.example("grep").args(&format!("--input in --param pattern={pattern}"));
            run.args(way).succeeds().prints(&expected);
        }
    }
    for (pattern, rest) in [(r"\r$", "ab\n"), ("a.b", "ab\n"), ("a.b", "")] {
        desk.write("returns", format!("a\rb\r\n{rest}"));
        let run = desk.example("grep").args(r"--input returns --delimiter \n --output-format csv");
        run.args(&format!("--param pattern={pattern}")).succeeds().shows(["\"a\rb\r\""]);
    }
}

pub fn distinct(desk: &Desk) {
    let rows = numbered(2, 2000);
    let csv = format!("word,n\n{}", lines_of(&rows, |(word, n)| format!("{word},{}", n % 2)));
    desk.write("in", &csv);
    gives(desk, "distinct", "--input in", BTreeSet::from_iter(csv.lines()));
    gives(desk, "distinct", "--input in --param column=word", grouped(rows).keys());
}

pub fn sort(desk: &Desk) {
    let text = prose(3, 1000);
    desk.write("in", &text);
    for way in WAYS {
        desk.example("sort").args("--input in --output out --overwrite").args(way).succeeds();
        assert!(desk.parts("out").concat().lines().eq(sorted_lines(&text)));
    }
}

pub fn shuffle(desk: &Desk) {
    desk.write("in", lines_of(0..2000, |number| number.to_string()));
    let order = |flags| {
        let run = desk.example("shuffle").args("--input in").args(flags).succeeds();
        run.has_rows(0..2000).text().lines().map(|line| line.parse().unwrap()).collect::<Vec<u32>>()
    };
    let first = order(WAYS[0]);
    assert!(first == order(WAYS[1]) && first != order("--seed 1"));
    let rises = first.windows(2).filter(|pair| pair[0] < pair[1]).count();
    assert!((900..1100).contains(&rises), "{rises} of 1999 neighbours rise");
}

pub fn binning(desk: &Desk) {
    let line = |number: u32| match number % 4 {
        0 => ("unmatched".into(), format!("event {number}")),
        day => (format!("bin/2024-01-0{day}"), format!("event {number} on 2024-01-0{day}")),
    };
    desk.write("in", lines_of((0..500).map(line), |(_, line)| line));
    for way in WAYS {
        desk.example("binning").args("--input in --output out --overwrite").args(way).succeeds();
        assert_eq!(desk.list("out/bin").len(), 3);
        for (folder, lines) in grouped((0..500).map(line)) {
            assert!(desk.parts(&format!("out/{folder}")).concat().lines().eq(lines), "{folder}");
        }
    }
}

pub fn visits(desk: &Desk) {
    let rng = &mut Rng::with_seed(4);
    let requests: Vec<_> = (0..400).map(|_| (rng.u8(..5), rng.u32(..86_400))).collect();
    let clock = |time: u32| format!("{:02}:{:02}:{:02}", time / 3600, time / 60 % 60, time % 60);
    let line = |&(client, time): &(u8, u32)| {
        format!("c{client} - - [09/Mar/2024:{} +0000] \"GET /{time} HTTP/1.1\" 200 5", clock(time))
    };
    desk.write("in", lines_of(&requests, line));
    let mut rows = Vec::new();
    for (client, mut times) in grouped(requests) {
        times.sort();
        for visit in times.chunk_by(|a, b| b - a <= 1800) {
            let (start, end, count) = (visit[0], visit[visit.len() - 1], visit.len());
            let (began, seconds) = (clock(start), end - start);
            rows.push(format!(
                "c{client}\t2024-03-09T{began}Z\t{seconds}\t{count}\t/{start}\t/{end}"
            ));
        }
    }
    gives(desk, "visits", "--input in", rows);
}
