//! A table's cells become fields of the kinds that the mapper asked for.

#[cfg(test)]
mod tests;

use std::{fmt::Display, ops::Range};

use mr_plan::{Column, Failure, Kind, ReadOptions, ReadPlan};

use super::{columns::label, numbers};
use crate::{Batch, json, print::excerpt, print_field};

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
    /// As text, 0.1 stays `0.1`, which it would not once widened.
    Float32(f32),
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

    /// Whether a value in this column may stand for a missing one.
    #[inline]
    pub fn looks_for_marks(&self, column: usize) -> bool {
        self.kind(column).is_number() && !self.options.missing.is_empty()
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
            (Cell::Float32(value), Kind::Float) if self.options.missing.is_empty() => {
                return Ok(f64::from(value).to_bits());
            }
            // A mark such as -99.9 is written as the value prints, not as it widens.
            (Cell::Float32(value), _) => {
                self.check_marks(value.to_string().as_bytes())?;
                return self.number(column, Cell::Float(value.into()));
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
            Cell::Float32(value) => out.extend(value.to_string().as_bytes()),
        }
        Ok(())
    }

    fn json(&self, column: usize, cell: Cell, out: &mut Vec<u8>) -> mr_plan::Result<()> {
        match cell {
            Cell::Null | Cell::Text([]) => out.extend(b"null"),
            Cell::Text(text) => self.json(column, self.checked_json(column, text)?, out)?,
            Cell::Json(value) => out.extend_from_slice(value),
            Cell::Float32(value) if !value.is_finite() => json::push_float(value.into(), out),
            Cell::Int(_) | Cell::Float32(_) => self.text(column, cell, out)?,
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
