//! What holds for every format: encodings, compression, empty files and limits.

use std::os::unix::fs::FileExt;

use mr_plan::{
    Compression, FileId, FileRef, InputFormat, Kind, OutputFormat, Probed, ReadPlan, WriteOptions,
    limits,
};

use super::{
    Rows, open, probe,
    testing::{assert_fails, compressed, plan, read, sweep, utf16, written},
};
use crate::{BATCH_TARGET, Batch, Blob};

const COLUMNS: [(&str, Kind); 2] = [("k", Kind::Text), ("v", Kind::Int)];

fn lines() -> ReadPlan {
    plan(InputFormat::Lines, &[])
}

/// The row `("a", 1)`, this many times.
fn table(format: OutputFormat, count: usize) -> Vec<u8> {
    let rows =
        Batch { bytes: b"a\x01\0\0\0\0\0\0\0".into(), spans: [0, 1, 1, 9].repeat(count), width: 2 };
    written(&WriteOptions { format, ..WriteOptions::default() }, &COLUMNS, &rows).unwrap()
}

#[test]
fn utf_16_reads_as_utf_8_does() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let content = utf16("\u{10a}\r\n\u{1f600}\n", to_bytes);
        assert_eq!(sweep("f", &content, &lines()).unwrap().text(), ["\u{10a}", "\u{1f600}"]);
    }
}

#[test]
fn other_encodings_pass_unchanged_unless_they_are_named() {
    let (content, mut plan) = (b"d\xe9\nd\xe8\n", lines());
    assert_eq!(sweep("f", content, &plan).unwrap().rows, [b"d\xe9", b"d\xe8"]);
    plan.options.encoding = Some("latin1".into());
    assert_eq!(sweep("f", content, &plan).unwrap().text(), ["dé", "dè"]);
    plan.options.encoding = Some("klingon".into());
    assert_fails(sweep("f", content, &plan), "unknown encoding `klingon`");
}

#[test]
fn converted_text_may_be_longer_than_any_buffer() {
    let text = "é€\u{1f600}\n".repeat(BATCH_TARGET);
    let blob = Blob::of("f", &utf16(&text, u16::to_be_bytes));
    assert!(read(&blob, &lines(), 1, 1000).unwrap().text().into_iter().eq(text.lines()));
}

#[test]
fn what_an_encoding_lacks_is_an_error_with_its_line() {
    let (whole, mut plan) = (utf16("a\nb", u16::to_le_bytes), lines());
    assert_fails(sweep("f", &whole[..whole.len() - 1], &plan), "f: line 2 is not valid UTF-16LE");
    plan.options.encoding = Some("shift_jis".into());
    assert_fails(sweep("f", b"a\n\nd\xe9\n", &plan), "f: line 3 is not valid Shift_JIS");
}

#[test]
fn every_member_of_joined_compressed_files_is_read() {
    for &codec in Compression::ALL {
        let joined = [&b"p\nq"[..], b"", b"\nr\n"].map(|part| compressed(codec, part)).concat();
        for name in ["stdin".into(), format!("A{}", codec.extension().to_uppercase())] {
            assert_eq!(sweep(&name, &joined, &lines()).unwrap().text(), ["p", "q", "r"]);
        }
    }
}

#[test]
fn a_compressed_file_cut_anywhere_is_an_error_that_names_it() {
    for &codec in Compression::ALL {
        let (content, name) = (compressed(codec, &b"k,v\na,1\n".repeat(9)), codec.extension());
        for length in 1..content.len() {
            for plan in [lines(), plan(InputFormat::Table, &COLUMNS)] {
                let result = read(&Blob::of(name, &content[..length]), &plan, 1, 1);
                assert_fails(result, &format!("{name}: its {codec} data is damaged or cut short"));
            }
        }
    }
}

#[test]
fn an_empty_file_has_no_rows() {
    let has_rows_of_its_own = [InputFormat::Files, InputFormat::Ranges];
    for &format in InputFormat::ALL.iter().filter(|format| !has_rows_of_its_own.contains(format)) {
        for (name, content) in
            [("f", &[][..]), ("f.gz", &[]), ("f.gz", &compressed(Compression::Gzip, b""))]
        {
            assert_eq!(sweep(name, content, &plan(format, &COLUMNS)).unwrap(), <_>::default());
        }
    }
}

#[test]
fn a_line_longer_than_a_batch_and_a_split_is_one_record() {
    let long = "x".repeat(5 * BATCH_TARGET);
    let content = format!("k,v\n\"{long}\",1\n{long},2\n");
    let read = |plan| read(&Blob::of("f", content.as_bytes()), &plan, 1000, 100).unwrap();
    assert_eq!(read(lines()).text(), Vec::from_iter(content.lines()));
    let rows = read(plan(InputFormat::Csv, &COLUMNS));
    assert_eq!(rows.text(), [format!("{long}|1"), format!("{long}|2")]);
}

#[test]
fn a_record_past_the_limit_is_an_error_with_its_file_and_offset() {
    let (handle, len) = (tempfile::tempfile().unwrap(), limits::RECORD_BYTES as u64 + 100);
    handle.write_all_at(b"k,v\n1,\"", 0).unwrap();
    handle.set_len(len).unwrap();
    let blob = Blob::new(FileRef { id: FileId(0), name: "f".into(), len }, handle);
    let read = |plan| read(&blob, &plan, u64::MAX, BATCH_TARGET);
    assert_fails(read(lines()), "f, byte 4: a record is longer than the limit of 256");
    assert_fails(read(plan(InputFormat::Csv, &COLUMNS)), "f, byte 6: the quote that opens here");
}

#[test]
fn a_file_is_read_as_it_was_at_the_start_or_not_at_all() {
    let with_length = |len| {
        let mut blob = Blob::of("f", b"p\nq\n");
        blob.file.len = len;
        read(&blob, &lines(), 1, 1)
    };
    assert_eq!(with_length(2).unwrap().text(), ["p"]);
    assert_fails(with_length(9), "f: it shrank while the job ran");
}

#[test]
fn a_table_is_known_by_its_content_or_else_its_name_or_else_its_start() {
    let (plan, json) = (plan(InputFormat::Table, &COLUMNS), table(OutputFormat::JsonLines, 1));
    for (name, content) in [
        ("f.csv", table(OutputFormat::Parquet, 1)),
        ("f.parquet.gz", table(OutputFormat::Parquet, 1)),
        ("f.csv", table(OutputFormat::Pairs, 1)),
        ("f", compressed(Compression::Zstd, &table(OutputFormat::Pairs, 1))),
        ("F.TAB.GZ", compressed(Compression::Gzip, b"k\tv\tw\na\t1\t\"\n")),
        ("f.NdJson", json.clone()),
        ("stdin", compressed(Compression::Bzip2, &json)),
        ("stdin", utf16("\n { \"k\":\"a\",\"v\":1}", u16::to_le_bytes)),
        ("f.txt", b"k\tv\na\t1\n".into()),
        ("stdin", b"{x},k,v\n0,a,1\n".into()),
        ("stdin", b"PAR1,k,v\n0,a,1\n".into()),
    ] {
        assert_eq!(sweep(name, &content, &plan).unwrap().text(), ["a|1"], "{name}");
    }
    assert_fails(sweep("f.parquet", b"k,v\na,1\nb,2\n", &plan), "if it is not Parquet");
}

#[test]
fn a_split_can_be_split_again() {
    let content = format!("title\nk,v\n{}", "\"a\n,\",1\n".repeat(50));
    let (blob, plan) = (Blob::of("f", content.as_bytes()), plan(InputFormat::Csv, &COLUMNS));
    let ends = |range, size| match probe(&blob, range, &plan, size).unwrap() {
        Probed::Splits(splits) => Vec::from_iter(splits.iter().map(|split| split.end)),
        Probed::Unsplittable(reason) => panic!("{reason}"),
    };
    assert_eq!(ends(0..blob.file.len, 200), [202, 402, 410]);
    assert_eq!(ends(202..402, 70), [274, 346, 402]);
}

#[test]
fn bad_rows_come_a_batch_at_a_time() {
    use OutputFormat::{Csv, JsonLines, Pairs, Parquet};
    const COUNT: usize = 40_000;
    let plan = plan(InputFormat::Table, &[("k", Kind::Float)]);
    for format in [Csv, JsonLines, Pairs, Parquet] {
        let (blob, mut rows) = (Blob::of("f", &table(format, COUNT)), Rows::new(1));
        let (mut reader, mut counts) = (open(&blob, 0..blob.file.len, &plan).unwrap(), Vec::new());
        while reader.read(&mut rows).unwrap() {
            counts.push(rows.take_rejects(&blob.file).count());
            rows.clear();
        }
        assert_eq!(counts.iter().sum::<usize>(), COUNT, "{format}");
        assert!(counts.iter().all(|&count| count < COUNT / 2), "{format}");
    }
}
