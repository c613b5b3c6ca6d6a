use mr_plan::InputFormat;

use super::*;
use crate::{print_row, read::testing::plan};

/// The field as it prints, or else the reason and the hint.
fn read(kind: Kind, cell: Cell, options: &ReadOptions) -> String {
    let plan = ReadPlan { options: options.clone(), ..plan(InputFormat::Csv, &[("v", kind)]) };
    let mut batch = Batch::new(1);
    match CellParser::new(&plan).push(0, cell, &mut batch) {
        Ok(()) => String::from_utf8(print_row(&[kind], batch.view().row(0))).unwrap(),
        Err(Refusal::Missing) => "skipped".into(),
        Err(Refusal::Bad(bad)) => format!("{bad}; {}", bad.hint.as_deref().unwrap_or("")),
    }
}

#[test]
fn cells_take_the_kind_that_is_asked_for() {
    for (kind, cell, expected) in [
        (Kind::Float, Cell::Text(b" +1.5e1 "), "15"),
        (Kind::Float, Cell::Text(b"-inf"), "-inf"),
        (Kind::Float, Cell::Int(3), "3"),
        (Kind::Float, Cell::Json(br#""2.5""#), "2.5"),
        (Kind::Int, Cell::Text(b"+120.00"), "120"),
        (Kind::Int, Cell::Text(b"9007199254740993"), "9007199254740993"),
        (Kind::Int, Cell::Float(-4.0), "-4"),
        (Kind::Text, Cell::Text(b" a "), " a "),
        (Kind::Text, Cell::Json(br#""a\u00e9\"""#), "a\u{e9}\""),
        (Kind::Text, Cell::Json(b"[1, 2]"), "[1, 2]"),
        (Kind::Text, Cell::Null, ""),
        (Kind::Text, Cell::Float32(0.1), "0.1"),
        (Kind::Json, Cell::Float32(f32::INFINITY), r#""Infinity""#),
        (Kind::Json, Cell::Null, "null"),
        (Kind::Json, Cell::Text(b" [1] "), "[1]"),
        (Kind::Json, Cell::Float(f64::NAN), r#""NaN""#),
        (Kind::Msgpack, Cell::Text(br#"{"a": [1, 0.1, null]}"#), r#"{"a":[1,0.1,null]}"#),
    ] {
        assert_eq!(read(kind, cell, &ReadOptions::default()), expected, "{cell:?}");
    }
}

#[test]
fn a_misfit_names_the_column_the_cell_and_the_option() {
    for (kind, cell, reason, hint) in [
        (Kind::Float, Cell::Text(b"1,5"), "holds `1,5`", "give --decimal-comma"),
        (Kind::Int, Cell::Text(b"1,234"), "holds `1,234`", "groups digits"),
        (Kind::Float, Cell::Text(b"1,234.5"), "holds `1,234.5`", "digit groups"),
        (Kind::Float, Cell::Text(b"n/a"), "holds `n/a`", "--missing 'n/a'"),
        (Kind::Float, Cell::Text(b" "), "is empty", "--missing ''"),
        (Kind::Float, Cell::Null, "holds `null`", "--missing 'null'"),
        (Kind::Float, Cell::Text(b"1e999"), "holds `1e999`", ""),
        (Kind::Float, Cell::Json(b"true"), "holds `true`", ""),
        (Kind::Int, Cell::Float(1.5), "holds `1.5`", "as float"),
        (Kind::Int, Cell::Text(b"9223372036854775808"), "holds `9", "as float"),
        (Kind::Json, Cell::Text(b"{\n"), r"holds `{\n`", "not valid JSON"),
    ] {
        let said = read(kind, cell, &ReadOptions::default());
        assert!(said.starts_with(&format!("column `v` {reason}")), "{said}");
        assert!(said.contains(hint), "{said}");
    }
}

#[test]
fn a_decimal_comma_applies_to_text_only_and_rules_out_points() {
    let options = ReadOptions { decimal_comma: true, ..ReadOptions::default() };
    let read = |cell| read(Kind::Float, cell, &options);
    assert_eq!(read(Cell::Text(b"-1,5")), "-1.5");
    assert_eq!(read(Cell::Json(b"1.5")), "1.5");
    assert!(read(Cell::Text(b"1.234")).contains("leave out --decimal-comma"));
    assert!(read(Cell::Text(b"1.234,5")).contains("digit groups"));
}

#[test]
fn marks_skip_numbers_only() {
    let missing = ["", "null", "-999", "NaN", "-99.9"].map(Into::into).into();
    let options = ReadOptions { missing, ..ReadOptions::default() };
    for cell in [Cell::Text(b" "), Cell::Null, Cell::Int(-999), Cell::Float(f64::NAN)] {
        assert_eq!(read(Kind::Float, cell, &options), "skipped");
    }
    assert_eq!(read(Kind::Float, Cell::Float32(-99.9), &options), "skipped");
    assert_eq!(read(Kind::Float, Cell::Float(0.1), &options), "0.1");
    assert_eq!(read(Kind::Text, Cell::Text(b"null"), &options), "null");
}
