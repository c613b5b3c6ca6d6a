use mr_plan::{Failure, Heading, Kind, Result, WriteOptions};

use super::Encoder;
use crate::{
    Row, print_field,
    read::csv::{may_be_header, may_be_totals, single_byte},
};

/// RFC 4180 with LF line ends. It quotes what needs it, and what the reader would take for layout.
pub struct Csv {
    kinds: Vec<Kind>,
    names: Vec<String>,
    rules: csv_core::Writer,
    escapes_formulas: Option<bool>,
}

impl Csv {
    pub fn new(headings: &[Heading], options: &WriteOptions) -> Result<Self> {
        let separator = options.separator.as_deref().unwrap_or(b",");
        let separator = single_byte("the output separator", separator)?;
        if b"\n\r".contains(&separator) {
            return Err(Failure::usage("for CSV, the output separator cannot be a line end"));
        }
        Ok(Self {
            kinds: Heading::kinds(headings),
            names: headings.iter().map(|heading| heading.name.clone()).collect(),
            rules: csv_core::WriterBuilder::new().delimiter(separator).build(),
            escapes_formulas: options.escapes_formulas,
        })
    }

    /// Names that are not plain are quoted, so that they cannot mislead the search for the header.
    pub fn header(&self, out: &mut Vec<u8>) -> Result<()> {
        for name in &self.names {
            let start = out.len();
            out.extend(name.as_bytes());
            self.escape_formula(start, out)?;
            let is_plain = name.trim() == name && !name.contains([',', ';', '\t', '|', '\u{feff}']);
            self.end_cell(start, name.is_empty() || !is_plain, out);
        }
        end_row(out);
        Ok(())
    }

    /// Keeps a spreadsheet from running the text at `out[start..]`.
    #[inline]
    fn escape_formula(&self, start: usize, out: &mut Vec<u8>) -> Result<()> {
        if let cell @ [b'=' | b'+' | b'-' | b'@', ..] = out[start..].trim_ascii() {
            match self.escapes_formulas {
                Some(true) => out.insert(start, b'\''),
                None if is_formula(cell) => return Err(would_be_run()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Quotes the cell at `out[start..]` where that is needed, and adds a separator.
    #[inline]
    fn end_cell(&self, start: usize, must_quote: bool, out: &mut Vec<u8>) {
        if must_quote || self.rules.should_quote(&out[start..]) {
            let cell = out.split_off(start);
            out.resize(start + 1 + 2 * cell.len(), b'"');
            let (_, _, length) = csv_core::quote(&cell, &mut out[start + 1..], b'"', b'"', true);
            out.truncate(start + 1 + length);
            out.push(b'"');
        }
        out.push(self.rules.get_delimiter());
    }

    /// Whether a row that starts with `cell` might be read as an empty row, a header or totals.
    #[inline]
    fn looks_like_layout(&self, cell: &[u8]) -> bool {
        let bare = cell.trim_prefix("\u{feff}".as_bytes()).trim_ascii();
        bare.is_empty() || may_be_header(bare, &self.names) || may_be_totals(bare)
    }
}

impl Encoder for Csv {
    #[inline]
    fn row(&mut self, row: Row, out: &mut Vec<u8>) -> Result<()> {
        for (index, (&kind, field)) in self.kinds.iter().zip(row.fields()).enumerate() {
            let start = out.len();
            print_field(kind, field, out)?;
            if !kind.is_number() {
                self.escape_formula(start, out)?;
            }
            self.end_cell(start, index == 0 && self.looks_like_layout(&out[start..]), out);
        }
        end_row(out);
        Ok(())
    }
}

/// After a sign or `@`, only a call of a function or a program counts, since names, flags and
/// phone numbers start that way too.
fn is_formula(cell: &[u8]) -> bool {
    let calls_function = || {
        let mut before_brackets = cell.split(|&byte| byte == b'(').rev().skip(1);
        before_brackets.any(|name| name.last().is_some_and(u8::is_ascii_alphanumeric))
            && cell.iter().any(u8::is_ascii_alphabetic)
    };
    match cell[0] {
        b'=' => cell.iter().any(u8::is_ascii_alphanumeric),
        _ => calls_function() || (cell.contains(&b'|') && cell.contains(&b'!')),
    }
}

#[cold]
fn would_be_run() -> Failure {
    Failure::job("a spreadsheet would run this text in CSV output as a formula").hint(
        "give --set escape-formulas=true to put ' before such cells, or =false to write them as they are",
    )
}

fn end_row(out: &mut Vec<u8>) {
    out.pop();
    out.push(b'\n');
}
