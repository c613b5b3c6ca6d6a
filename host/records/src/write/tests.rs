use std::io::Read;

use fastrand::Rng;
use mr_plan::{
    Cause, Compression, InputFormat, Kind,
    OutputFormat::{self, Csv, JsonLines, Pairs, Parquet, Text},
    Probed, Result, WriteOptions,
};

use super::create;
use crate::{
    Batch, Blob, json, print_field,
    read::{
        probe,
        testing::{headings, plan, read, said, written},
    },
};

const KEY_AND_VALUE: [(&str, Kind); 2] = [("k", Kind::Text), ("v", Kind::Text)];

fn options(format: OutputFormat) -> WriteOptions {
    WriteOptions { format, ..WriteOptions::default() }
}

fn batch(width: usize, fields: &[&[u8]]) -> Batch {
    let mut rows = Batch::new(width);
    fields.iter().for_each(|field| rows.push_field(field));
    rows
}

fn one_field(format: OutputFormat, kind: Kind, field: &[u8]) -> Result<String> {
    let content = written(&options(format), &[("v", kind)], &batch(1, &[field]))?;
    Ok(String::from_utf8_lossy_owned(content))
}

/// Favours what formats find hard: their own marks, their columns' names, and extremes.
fn random_field(kind: Kind, rng: &mut Rng) -> Vec<u8> {
    let pieces =
        ["a", "B", "1", " ", ",", ";", "\t", "\"", "\\", "\n", "\r", "\0", "é", "\u{feff}"];
    let text: String = (0..rng.usize(..4)).map(|_| rng.choice(pieces).unwrap()).collect();
    let float = f64::from_bits(rng.u64(..));
    let value = serde_json::json!({ "s": text, "n": [rng.i64(..), rng.f64(), null] });
    let value = rng.choice([&value, &value["s"], &value["n"][2]]).unwrap().to_string();
    match kind {
        Kind::Text => text.into(),
        Kind::Bytes => [text.into_bytes(), vec![rng.u8(..); rng.usize(..2)]].concat(),
        Kind::Int => (rng.i64(..) >> rng.u8(..64)).to_le_bytes().into(),
        Kind::Float => {
            let floats = [float, float, -0.0, 3.0, 1e300, f64::NAN, f64::NEG_INFINITY];
            rng.choice(floats).unwrap().to_le_bytes().into()
        }
        Kind::Json => value.into(),
        Kind::Msgpack => {
            let mut field = Vec::new();
            json::to_msgpack(value.as_bytes(), &mut field).map(|()| field).unwrap()
        }
    }
}

/// Random rows, and how they print.
fn random_rows(columns: &[(&str, Kind)], count: usize, rng: &mut Rng) -> (Batch, Vec<Vec<u8>>) {
    let mut rows = Batch::new(columns.len());
    let mut add_field = |&(_, kind): &(&str, Kind)| {
        let (field, mut printed) = (random_field(kind, rng), Vec::new());
        rows.push_field(&field);
        print_field(kind, &field, &mut printed).map(|()| printed).unwrap()
    };
    let add_row = |_| Vec::from_iter(columns.iter().map(&mut add_field)).join(&b'|');
    let printed = (0..count).map(add_row).collect();
    (rows, printed)
}

#[test]
fn every_table_format_reads_back_what_it_wrote() {
    let mut rng = Rng::with_seed(1);
    for format in [Csv, JsonLines, Parquet, Pairs].repeat(200) {
        let mut names = ["a", "b", " c", "d,\"e\"\n", "é;"];
        rng.shuffle(&mut names);
        let width = rng.usize(1..=names.len());
        let columns = names.map(|name| (name, *rng.choice(Kind::ALL).unwrap()));
        let columns = &columns[..width];
        let (rows, expected) = random_rows(columns, rng.usize(..30), &mut rng);

        let (mut options, mut plan) = (options(format), plan(InputFormat::Table, columns));
        let codecs = [None, None, None, Some(Compression::Gzip), Some(Compression::Zstd)];
        options.compression = rng.choice(codecs).unwrap();
        options.separator =
            rng.choice([None, None, Some("\t"), Some(".")]).unwrap().map(Into::into);
        options.escapes_formulas = Some(false);
        plan.options.separator = options.separator.clone();
        let content = written(&options, columns, &rows).unwrap();
        let read =
            read(&Blob::of("f", &content), &plan, rng.u64(1..200), rng.usize(1..200)).unwrap();
        read.assert_rejects(&[]);
        assert_eq!(read.rows, expected, "{}", content.escape_ascii());
    }
}

#[test]
fn text_reads_back_or_is_refused() {
    let mut rng = Rng::with_seed(2);
    for separator in ["\t", ",", "aa", "<->"].repeat(200) {
        let (rows, expected) = random_rows(&KEY_AND_VALUE, 1, &mut rng);
        let options = WriteOptions { separator: Some(separator.into()), ..options(Text) };
        let mut plan = plan(InputFormat::KeyValue, &[]);
        plan.options.separator = options.separator.clone();
        match written(&options, &KEY_AND_VALUE, &rows) {
            // After an empty line, a byte order mark is data.
            Ok(line) => {
                let read = read(&Blob::of("f", &[b"\n", &line[..]].concat()), &plan, 1, 1);
                assert_eq!(read.unwrap().rows, expected);
            }
            Err(failure) => assert!(said(&failure).contains("--output-format csv, jsonl or pairs")),
        }
    }
}

#[test]
fn text_holds_tabs_in_the_last_field_only() {
    let text = |fields: &[&[u8]]| written(&options(Text), &KEY_AND_VALUE, &batch(2, fields));
    assert_eq!(text(&[b"p", b"q\tr"]).unwrap(), b"p\tq\tr\n");
    assert_eq!(text(&[b"p\tq", b"r"]).unwrap_err().row.as_ref().unwrap(), b"p\tq\tr");
    assert!(text(&[b"p", b"q\nr"]).is_err());
}

#[test]
fn csv_quotes_what_it_must_and_changes_no_value() {
    let rows = batch(2, &[b"-1+1", b" a ", b"p,q", b"\"\n", b"", b"", b"k", b"v"]);
    let content = written(&options(Csv), &KEY_AND_VALUE, &rows).unwrap();
    assert_eq!(content, b"k,v\n-1+1, a \n\"p,q\",\"\"\"\n\"\n\"\",\n\"k\",v\n");
}

#[test]
fn csv_refuses_a_formula_but_not_text_that_only_starts_like_one() {
    let write =
        |cell: &str| written(&options(Csv), &KEY_AND_VALUE, &batch(2, &[b"key", cell.as_bytes()]));
    for formula in ["=A1", " =1+1", "@SUM(1)", "-1+LOG10(2)", "+cmd|' /C calc'!A0"] {
        assert!(said(&write(formula).unwrap_err()).contains("as a formula"), "{formula}");
    }
    for text in ["==", "=>", "-5", "--help", "@ada hello! (again)", "+1(555) 0100", "f(x)=1"] {
        assert!(write(text).unwrap().ends_with(format!("key,{text}\n").as_bytes()), "{text}");
    }
}

#[test]
fn csv_marks_a_key_called_total_as_data() {
    let content = written(&options(Csv), &KEY_AND_VALUE, &batch(2, &[b"Total", b""])).unwrap();
    assert_eq!(content, b"k,v\n\"Total\",\n");
}

#[test]
fn csv_that_continues_has_no_header() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let sink = Box::new(file.reopen().unwrap());
    let mut writer = create(sink, &options(Csv), &headings(&KEY_AND_VALUE), true).unwrap();
    writer.write(batch(2, &[b"a", b"b"]).view()).unwrap();
    writer.finish().unwrap();
    let mut content = String::new();
    file.read_to_string(&mut content).unwrap();
    assert_eq!(content, "a,b\n");
}

#[test]
fn json_lines_keep_each_value_whole_and_on_one_line() {
    for (kind, field, expected) in [
        (Kind::Bytes, &b"\xff"[..], r#""/w==""#),
        (Kind::Float, &2f64.to_le_bytes(), "2.0"),
        (Kind::Float, &f64::INFINITY.to_le_bytes(), r#""Infinity""#),
        (Kind::Json, b" [1,\n2]\n", "[1, 2]"),
        (Kind::Msgpack, b"\x92\x01\xc0", "[1,null]"),
    ] {
        assert_eq!(one_field(JsonLines, kind, field).unwrap(), format!("{{\"v\":{expected}}}\n"));
    }
}

#[test]
fn what_a_format_cannot_hold_is_an_error() {
    for format in [JsonLines, Parquet] {
        for (kind, field, expected) in [
            (Kind::Text, &b"\xe9"[..], "--output-format csv or pairs"),
            (Kind::Json, b"{", "column `v` is not valid JSON"),
            (Kind::Msgpack, b"\x91\xca\x7f\xc0\0\0", "it holds NaN"),
            (Kind::Msgpack, b"\x01\x02", "bytes follow its value"),
        ] {
            let failure = one_field(format, kind, field).unwrap_err();
            assert!(said(&failure).contains(expected) && failure.row.is_some(), "{failure}");
        }
    }
    let bzip2 = WriteOptions { compression: Some(Compression::Bzip2), ..options(Parquet) };
    assert_eq!(written(&bzip2, &KEY_AND_VALUE, &Batch::new(2)).unwrap_err().cause, Cause::Usage);
}

#[test]
fn parquet_ends_a_row_group_when_its_memory_is_full() {
    let columns = [("v", Kind::Bytes)];
    let rows = Batch { bytes: vec![0; 1 << 20], spans: [0, 1 << 20].repeat(33), width: 1 };
    let blob = Blob::of("f", &written(&options(Parquet), &columns, &rows).unwrap());
    let probed = probe(&blob, 0..blob.file.len, &plan(InputFormat::Parquet, &columns), 1);
    assert!(matches!(probed, Ok(Probed::Splits(splits)) if splits.len() == 3));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_failure_of_the_machine() {
    for &format in OutputFormat::ALL {
        for compression in [None, Some(Compression::Gzip), Some(Compression::Zstd)] {
            let write = || {
                let sink =
                    Box::new(std::fs::File::options().write(true).open("/dev/full").unwrap());
                let options = WriteOptions { compression, ..options(format) };
                let mut writer = create(sink, &options, &headings(&KEY_AND_VALUE), false)?;
                writer.write(batch(2, &[b"a", b"b"]).view())?;
                writer.finish()
            };
            assert_eq!(write().unwrap_err().cause, Cause::System, "{format} {compression:?}");
        }
    }
}
