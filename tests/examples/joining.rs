use std::collections::BTreeSet;

use super::gives;
use crate::support::{
    Desk,
    samples::{lines_of, numbered},
};

const BOTH: &str = "--input left=left --input right=right";

type Row = (String, i64);

/// Writes the files `left` and `right`, and gives every pair of their rows.
fn all_pairs(desk: &Desk) -> Vec<(Row, Row)> {
    let (left, right) = (numbered(1, 400), numbered(2, 300));
    for (name, rows) in [("left", &left), ("right", &right)] {
        desk.write(name, lines_of(rows, |(key, number)| format!("{key}\t{number}")));
    }
    left.iter().flat_map(|a| right.iter().map(|b| (a.clone(), b.clone()))).collect()
}

fn equal_keys(desk: &Desk) -> Vec<String> {
    let pairs = all_pairs(desk).into_iter().filter(|(a, b)| a.0 == b.0);
    pairs.map(|((key, left), (_, right))| format!("{key}\t{left}\t{right}")).collect()
}

pub fn join(desk: &Desk) {
    gives(desk, "join", BOTH, equal_keys(desk));
}

pub fn mapjoin(desk: &Desk) {
    gives(desk, "mapjoin", "--input left --side right=right", equal_keys(desk));
    desk.write("left", "a\t1\nb<->2\n");
    desk.write("right", "\u{feff}a\tx\r\n\r\nb<->y\r\n");
    gives(desk, "mapjoin", "--input left --side right=right", ["a\t1\tx", "b\t2\ty"]);
    for packed in [&b"\x1f\x8b\x08\0"[..], b"\xff\xfea\0\t\0x\0"] {
        desk.write("right", packed);
        let run = desk.example("mapjoin").args("--input left --side right=right");
        run.fails(1, ["compressed or UTF-16"]);
    }
}

pub fn thetajoin(desk: &Desk) {
    let close = all_pairs(desk).into_iter().filter(|(a, b)| (a.1 - b.1).abs() <= 3);
    let rows = close.map(|((left, x), (right, y))| format!("{left}\t{x}\t{right}\t{y}"));
    gives(desk, "thetajoin", &format!("{BOTH} --param within=3"), rows);
}

pub fn relational(desk: &Desk) {
    let rows = |seed| numbered(seed, 800).into_iter().map(|(word, number)| (word, number % 3));
    let line = |(word, number): Row| format!("{word}\t{number}");
    desk.write("left", lines_of(rows(1), line));
    desk.write("right", lines_of(rows(2), line));
    let check = |arguments: &str, rows: Vec<String>| gives(desk, "relational", arguments, rows);

    let selected = rows(1).filter(|(_, number)| *number == 2).map(line);
    check("--input left --param op=select --param fields=2 --param equals=2", selected.collect());
    let projected = BTreeSet::from_iter(rows(1).map(|(word, number)| format!("{number}\t{word}")));
    check("--input left --param op=project --param fields=2,1", Vec::from_iter(projected));

    let [left, right] = [1, 2].map(|seed| BTreeSet::from_iter(rows(seed).map(line)));
    for (op, set) in [
        ("union", &left | &right),
        ("intersection", &left & &right),
        ("difference", &left - &right),
    ] {
        check(&format!("{BOTH} --param op={op}"), Vec::from_iter(set));
    }
}
