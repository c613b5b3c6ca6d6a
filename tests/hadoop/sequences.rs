//! SequenceFiles as `WriteSequences.java` has Hadoop write them.

use super::java;
use crate::support::{Desk, Run, samples::lines_of, wat};

type Value = fn(i64) -> String;

const TYPES: [(&str, Value); 11] = [
    ("boolean", |n| (n % 2 == 0).to_string()),
    ("byte", |n| (n as i8).to_string()),
    ("bytes", |n| format!("é{n}")),
    ("double", |n| (n as f64 / 10.0).to_string()),
    ("float", |n| (n as f32 / 10.0).to_string()),
    ("int", |n| (n * 1_000_003).to_string()),
    ("long", |n| (n * 1_000_000_000_003).to_string()),
    ("null", |_| String::new()),
    ("short", |n| (n * 100).to_string()),
    ("vint", |n| n.pow(3).to_string()),
    ("vlong", |n| (n << (n.abs() % 55)).to_string()),
];

fn text(n: i64) -> String {
    format!("é{}", "ab".repeat(if n == 7 { 40_000 } else { n.unsigned_abs() as usize % 150 }))
}

fn expected(half: i64, value: Value) -> String {
    lines_of(-half..half, |n| format!("{n}\t{}", value(n)))
}

/// A command gets each record as a line of key and value.
fn read(desk: &Desk, file: &str) -> Run {
    desk.mr("submit --map cat.wasm --format sequence --input").arg(file)
}

#[test]
fn every_type_and_codec_is_read_however_it_is_split() {
    let desk = Desk::new();
    java(&desk, "hadoop", "tests.hadoop.WriteSequences").succeeds();
    desk.module("cat.wasm", &wat::command("", "(call $copy (i32.const 0))"));

    for (name, value) in TYPES {
        read(&desk, &format!("types/{name}")).succeeds().prints(expected(300, value));
    }
    read(&desk, "types/other").fails(1, ["org.apache.hadoop.io.MapWritable", "as bytes"]);

    let files: Vec<_> =
        desk.list("packed").into_iter().filter(|name| !name.starts_with('.')).collect();
    assert_eq!(files.len(), 13);
    for file in files.iter().map(|name| format!("packed/{name}")) {
        let bytes = desk.read(&file);
        read(&desk, &file).args("--split-size 1GB").succeeds().prints(expected(3000, text));
        let run =
            read(&desk, &file).args(&format!("--json --split-size {}", bytes.len() / 7)).succeeds();
        assert!(run.json()["steps"][0]["tasks"].as_u64().unwrap() > 1, "{run}");
        run.prints(expected(3000, text));

        desk.write("cut", &bytes[..bytes.len() - 3]);
        read(&desk, "cut").fails(1, ["cut, byte", "damaged or cut short"]);
    }

    // A table is recognised by its content, and a job that reads lines gets the values.
    let stats = desk.example("stats").args("--input types/int --param by=key --param of=value");
    stats.succeeds().has_rows((-300..300).map(|n| format!("{n}\t1\t{0}\t{0}\t{0}", n * 1_000_003)));
    let distinct = || desk.example("distinct").args("--input types/boolean");
    distinct().args("--format sequence").succeeds().has_rows(["false", "true"]);
    distinct().fails(1, ["a Hadoop sequence file", "--format sequence"]);
}
