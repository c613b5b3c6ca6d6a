//! A JSON value on each line.

mod flat;
mod object;
mod survey;
#[cfg(test)]
mod tests;

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use mr_plan::{Column, Failure, Kind, Place, ReadPlan, Result};

use self::object::Object;
use super::{
    Reader, Rows,
    cells::{Cell, CellParser, Refusal},
    lines::LineBuffer,
};
use crate::{Batch, Blob, json};

pub struct JsonLines {
    lines: LineBuffer,
    parser: CellParser,
    is_whole_line: bool,
    /// The member that each column reads.
    names: Vec<String>,
}

impl JsonLines {
    pub fn open(blob: &Blob, range: Range<u64>, plan: &ReadPlan) -> Result<Self> {
        Ok(Self {
            names: survey::member_names(blob, plan)?,
            lines: LineBuffer::open(blob, range, &plan.options)?,
            parser: CellParser::new(plan),
            is_whole_line: is_whole_line(plan),
        })
    }

    #[inline]
    fn push_line<'a>(
        &self,
        line: &'a [u8],
        object: &mut Object<'a>,
        batch: &mut Batch,
    ) -> Result<(), Refusal> {
        let text = str::from_utf8(line).map_err(|_| {
            Failure::job("this line is not UTF-8").hint("give its --encoding, such as latin1")
        })?;
        if self.is_whole_line {
            let value = json::validated(line).map_err(|error| malformed(line, &error))?;
            return self.parser.push(0, Cell::of_json(value), batch);
        }
        object.parse(text).map_err(|error| malformed(line, &error))?;
        for (column, name) in self.names.iter().enumerate() {
            let cell = object.get(name)?.map_or(Cell::Null, |raw| Cell::of_json(raw.as_bytes()));
            match (self.parser.kind(column), cell) {
                (Kind::Bytes, Cell::Json(value)) => batch.push_field(&self.decode(column, value)?),
                _ => self.parser.push(column, cell, batch)?,
            }
        }
        Ok(())
    }

    fn decode(&self, column: usize, value: &[u8]) -> Result<Vec<u8>> {
        let decoded = json::string(value).and_then(|text| BASE64_STANDARD.decode(text.ok()?).ok());
        decoded.ok_or_else(|| {
            (self.parser.misfit(column, value, "base64"))
                .hint("let the job read the column as text")
        })
    }
}

impl Reader for JsonLines {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        let has_lines = self.lines.advance(rows.target)?;
        rows.start_at(Place::Text, 0);
        let mut object = Object::default();
        for (at, line) in self.lines.iter() {
            if !line.trim_ascii_start().is_empty()
                && let Err(refusal) =
                    rows.push_row(at, |batch| self.push_line(line, &mut object, batch))
            {
                rows.refuse(at, refusal, line.into());
            }
        }
        Ok(has_lines)
    }
}

fn is_whole_line(plan: &ReadPlan) -> bool {
    matches!(plan.columns[..], [Column { name: None, kind: Kind::Json | Kind::Msgpack }])
}

#[cold]
fn malformed(line: &[u8], error: &serde_json::Error) -> Failure {
    let expected = if error.is_data() { "a JSON object" } else { "valid JSON" };
    let failure = Failure::job(format!("this line is not {expected}: {}", json::problem(error)));
    match line.get(error.column().saturating_sub(1)..).unwrap_or_default() {
        _ if error.is_eof() => {
            failure.hint("if values span several lines, convert it with: jq -c .")
        }
        [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] => {
            failure.hint("JSON has no NaN or Infinity: write them in quotes, or as null")
        }
        _ => failure,
    }
}
