//! A table's cells become fields of the kinds that the mapper asked for.

use std::{fmt::Display, ops::Range};

use mr_plan::{Column, Failure, Kind, ReadOptions, ReadPlan};

use super::{columns::label, numbers};
use crate::{Batch, json, print_field};

/// A value as a file holds it.
#[derive(Debug, Clone, Copy)]
pub enum Cell<'a> {
    Null,
    /// Text that a person may have typed, so the options for numbers apply.
    Text(&'a [u8]),
    /// A valid JSON value other than `null`.
    Json(&'a [u8]),
    Int(i64),
    Float(f64),
}

/// Why a row is left out.
#[derive(Debug)]
pub enum Refusal {
    /// The user said to skip rows like it.
    Missing,
    Bad(Failure),
}

pub struct CellParser {
    columns: Vec<Column>,
    options: ReadOptions,
}

impl<'a> Cell<'a> {
    /// The cell for valid JSON with no space around it.
    #[inline]
    pub fn of_json(value: &'a [u8]) -> Self {
        if value == b"null" { Self::Null } else { Self::Json(value) }
    }
}

impl CellParser {
    pub fn new(plan: &ReadPlan) -> Self {
        Self { columns: plan.columns.clone(), options: plan.options.clone() }
    }

    #[inline]
    pub fn kind(&self, column: usize) -> Kind {
        self.columns[column].kind
    }

    /// Adds `cell` to the batch as the mapper's `column`.
    #[inline(always)]
    pub fn push(&self, column: usize, cell: Cell, batch: &mut Batch) -> Result<(), Refusal> {
        let has_no_marks = self.options.missing.is_empty();
        match (self.kind(column), cell) {
            (Kind::Text | Kind::Bytes, Cell::Text(text)) => batch.push_field(text),
            (Kind::Int, Cell::Int(value)) if has_no_marks => batch.push_number(value as u64),
            (Kind::Float, Cell::Float(value)) if has_no_marks => batch.push_number(value.to_bits()),
            (Kind::Text, Cell::Json([b'"', text @ .., b'"'])) if !text.contains(&b'\\') => {
                batch.push_field(text)
            }
            (kind @ (Kind::Int | Kind::Float), Cell::Json(value))
                if has_no_marks && let Some(bits) = numbers::parse_plain(kind, value) =>
            {
                batch.push_number(bits)
            }
            _ => self.convert(column, cell, batch)?,
        }
        Ok(())
    }

    /// The same for text that is among the batch's bytes already, and so needs no copy.
    #[inline(always)]
    pub fn push_span(
        &self,
        column: usize,
        span: Range<usize>,
        batch: &mut Batch,
    ) -> Result<(), Refusal> {
        match self.kind(column) {
            Kind::Text | Kind::Bytes => batch.push_span(span.start, span.end),
            Kind::Int | Kind::Float => {
                batch.push_number(self.number_in(column, &batch.bytes[span])?)
            }
            Kind::Json | Kind::Msgpack => {
                let text = batch.bytes[span].to_vec();
                self.push(column, Cell::Text(&text), batch)?
            }
        }
        Ok(())
    }

    /// The cell for text that claims to be JSON.
    pub fn checked_json<'a>(&self, column: usize, text: &'a [u8]) -> mr_plan::Result<Cell<'a>> {
        json::validated(text).map(Cell::of_json).map_err(|error| self.no_json(column, text, &error))
    }

    /// The failure for a cell that is not what the mapper reads.
    #[cold]
    pub fn misfit(&self, column: usize, cell: &[u8], expected: impl Display) -> Failure {
        let label = label(&self.columns, column);
        Failure::job(match cell {
            [] => format!("{label} is empty, which is not {expected}"),
            _ => format!("{label} holds `{}`, which is not {expected}", excerpt(cell)),
        })
    }

    fn convert(&self, column: usize, cell: Cell, batch: &mut Batch) -> Result<(), Refusal> {
        match self.kind(column) {
            Kind::Int | Kind::Float => batch.push_number(self.number(column, cell)?),
            Kind::Text | Kind::Bytes => batch.write_field(|out| self.text(column, cell, out))?,
            Kind::Json => batch.write_field(|out| self.json(column, cell, out))?,
            Kind::Msgpack => batch.write_field(|out| self.msgpack(column, cell, out))?,
        }
        Ok(())
    }

    #[inline]
    fn number(&self, column: usize, cell: Cell) -> Result<u64, Refusal> {
        let mut printed = Vec::new();
        let plain = match (cell, self.kind(column)) {
            (Cell::Text(text), _) => return self.number_in(column, text),
            (Cell::Int(value), Kind::Float) if self.options.missing.is_empty() => {
                return Ok((value as f64).to_bits());
            }
            (Cell::Json(value), _) if value[0] != b'"' => value,
            (Cell::Json(_), _) => {
                self.text(column, cell, &mut printed)?;
                return self.number_in(column, &printed);
            }
            (Cell::Null, _) => b"null",
            (Cell::Int(_) | Cell::Float(_), _) => {
                self.text(column, cell, &mut printed)?;
                &printed
            }
        };
        self.check_marks(plain)?;
        numbers::parse_plain(self.kind(column), plain).ok_or_else(|| self.no_number(column, plain))
    }

    #[inline(always)]
    fn number_in(&self, column: usize, text: &[u8]) -> Result<u64, Refusal> {
        let text = text.trim_ascii();
        self.check_marks(text)?;
        numbers::parse(self.kind(column), text, self.options.decimal_comma)
            .ok_or_else(|| self.no_number(column, text))
    }

    #[inline(always)]
    fn check_marks(&self, text: &[u8]) -> Result<(), Refusal> {
        let is_mark = |mark: &String| mark.as_bytes().trim_ascii() == text;
        if self.options.missing.iter().any(is_mark) { Err(Refusal::Missing) } else { Ok(()) }
    }

    #[cold]
    fn no_number(&self, column: usize, text: &[u8]) -> Refusal {
        let expected = match self.kind(column) {
            Kind::Int => "a whole number of 64 bits",
            _ => "a number",
        };
        self.misfit(column, text, expected)
            .hint(numbers::hint(&excerpt(text), &self.options))
            .into()
    }

    fn text(&self, column: usize, cell: Cell, out: &mut Vec<u8>) -> mr_plan::Result<()> {
        match cell {
            Cell::Null => {}
            Cell::Text(text) => out.extend_from_slice(text),
            Cell::Json(value) => {
                let text = json::string(value).unwrap_or(Ok(value.into()));
                out.extend_from_slice(&text.map_err(|_| self.misfit(column, value, "Unicode"))?);
            }
            Cell::Int(value) => print_field(Kind::Int, &value.to_le_bytes(), out)?,
            Cell::Float(value) => print_field(Kind::Float, &value.to_le_bytes(), out)?,
        }
        Ok(())
    }

    fn json(&self, column: usize, cell: Cell, out: &mut Vec<u8>) -> mr_plan::Result<()> {
        match cell {
            Cell::Null | Cell::Text([]) => out.extend(b"null"),
            Cell::Text(text) => self.json(column, self.checked_json(column, text)?, out)?,
            Cell::Json(value) => out.extend_from_slice(value),
            Cell::Int(_) => self.text(column, cell, out)?,
            Cell::Float(value) => json::push_float(value, out),
        }
        Ok(())
    }

    fn msgpack(&self, column: usize, cell: Cell, out: &mut Vec<u8>) -> mr_plan::Result<()> {
        let mut value = Vec::new();
        self.json(column, cell, &mut value)?;
        json::to_msgpack(&value, out).map_err(|error| self.no_json(column, &value, &error))
    }

    fn no_json(&self, column: usize, text: &[u8], error: &serde_json::Error) -> Failure {
        self.misfit(column, text, format_args!("valid JSON: {}", json::problem(error)))
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::Bad(failure)
    }
}

/// The start of a cell, fit for one line of a message.
pub fn excerpt(cell: &[u8]) -> String {
    const SHOWN: usize = 80;
    let start = String::from_utf8_lossy(&cell[..cell.len().min(SHOWN)]);
    let mut shown = String::new();
    for c in start.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown + if cell.len() > SHOWN { "..." } else { "" }
}

#[cfg(test)]
mod tests {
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
        let missing = ["", "null", "-999", "NaN"].map(Into::into).into();
        let options = ReadOptions { missing, ..ReadOptions::default() };
        for cell in [Cell::Text(b" "), Cell::Null, Cell::Int(-999), Cell::Float(f64::NAN)] {
            assert_eq!(read(Kind::Float, cell, &options), "skipped");
        }
        assert_eq!(read(Kind::Float, Cell::Float(0.1), &options), "0.1");
        assert_eq!(read(Kind::Text, Cell::Text(b"null"), &options), "null");
    }
}
