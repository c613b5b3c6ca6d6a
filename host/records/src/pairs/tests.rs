use mr_plan::{Heading, InputFormat, Kind, ReadPlan};

use super::{PairsEncoder, frame};
use crate::{
    Batch, Blob,
    read::testing::{plan, read, sweep},
    write::Encoder,
};

const KINDS: [Kind; 2] = [Kind::Text, Kind::Int];

/// Version 1, as written for the rows `("a", 1)` and `("", -2)`.
const GOLDEN: &[u8] = include_bytes!("version-1.pairs");

fn file(rows: &[(&str, i64)]) -> Vec<u8> {
    let headings = [("word", Kind::Text), ("n", Kind::Int)]
        .map(|(name, kind)| Heading { name: name.into(), kind });
    let (mut out, mut batch) = (Vec::new(), Batch::new(2));
    let mut encoder = PairsEncoder::new(&headings, &mut out);
    for (word, n) in rows {
        batch.push_field(word.as_bytes());
        batch.push_field(&n.to_le_bytes());
    }
    batch.view().rows().for_each(|row| encoder.row(row, &mut out).unwrap());
    encoder.end(&mut out);
    out
}

#[test]
fn version_1_is_written_and_read_unchanged() {
    assert_eq!(file(&[("a", 1), ("", -2)]), GOLDEN);
    assert_eq!(sweep("f", GOLDEN, &ReadPlan::pairs(&KINDS)).unwrap().text(), ["a|1", "|-2"]);
}

#[test]
fn joined_files_read_as_one_by_column_name() {
    let joined = [file(&[("a\tb\n", 1)]), file(&[]), file(&[("c", 2)])].concat();
    let plan = plan(InputFormat::Pairs, &[("n", Kind::Float), ("word", Kind::Text)]);
    assert_eq!(sweep("f", &joined, &plan).unwrap().text(), ["1|a\tb\n", "2|c"]);
}

#[test]
fn a_stored_number_can_be_marked_as_missing() {
    let mut plan = plan(InputFormat::Pairs, &[("n", Kind::Int)]);
    plan.options.missing.push("-2".into());
    let read = sweep("f", GOLDEN, &plan).unwrap();
    assert_eq!((read.text(), read.missing), (vec!["1"], 1));
}

#[test]
fn any_cut_or_flipped_bit_is_noticed() {
    let plan = ReadPlan::pairs(&KINDS);
    let fails = |bytes: &[u8]| {
        [1, 20, u64::MAX].iter().all(|&size| read(&Blob::of("f", bytes), &plan, size, 1).is_err())
    };
    for at in 0..GOLDEN.len() {
        let mut flipped = GOLDEN.to_vec();
        flipped[at] ^= 1 << (at % 8);
        assert!(fails(&flipped), "flip at {at}");
        assert!(at == 0 || fails(&GOLDEN[..at]), "cut at {at}");
    }
}

#[test]
fn other_kinds_and_newer_versions_are_refused() {
    let failure = sweep("f", GOLDEN, &ReadPlan::pairs(&[Kind::Text, Kind::Float])).unwrap_err();
    assert_eq!(failure.message, "it holds (text, int), but the job reads (text, float)");

    let mut newer = Vec::new();
    frame::push(&mut newer, frame::HEADER, br#"{"version":2,"anything":0}"#);
    let failure = sweep("f", &newer, &ReadPlan::pairs(&KINDS)).unwrap_err();
    assert!(failure.message.contains("version 2"));
}
