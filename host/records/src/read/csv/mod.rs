//! CSV and TSV. A chunk of the file becomes the batch's bytes, and text fields are spans in it.

mod cut;
mod dialect;
mod header;
mod index;
#[cfg(test)]
mod tests;

use std::ops::Range;

use mr_plan::{Failure, Kind, Place, ReadPlan, Result, limits};

pub use self::{cut::cut, dialect::single_byte, header::Header};
use self::{
    dialect::QUOTE,
    index::{Content, Index, Record},
};
use super::{
    Reader, Rows,
    cells::{Cell, CellParser, Refusal},
    chunks::Chunks,
    columns::is_alike,
};
use crate::{Batch, Blob, print::excerpt};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Csv {
    chunks: Chunks,
    index: Index,
    header: Header,
    parser: CellParser,
    /// Whether a repeated header would pass for data.
    reads_text_only: bool,
}

impl Csv {
    pub fn open(blob: &Blob, range: Range<u64>, plan: &ReadPlan, header: Header) -> Result<Self> {
        let mut chunks = Chunks::open(blob, range, &plan.options)?;
        chunks.skip_to(header.data_start)?;
        let is_text = |kind| matches!(kind, Kind::Text | Kind::Bytes);
        let reads_text_only = plan.kinds().into_iter().all(is_text);
        let (index, parser) = (Index::default(), CellParser::new(plan));
        Ok(Self { chunks, index, header, parser, reads_text_only })
    }

    fn next_chunk(&mut self, text: &mut Vec<u8>, target: usize) -> Result<Option<u64>> {
        let Self { chunks, index, header, .. } = self;
        let next = chunks.next(text, target, |text, end| index.build(&header.dialect, text, end));
        let is_stuck = next.as_ref().map_or(text.len() > limits::RECORD_BYTES, Option::is_none);
        match index.open_quote {
            Some(at) if is_stuck => Err(unclosed_quote().at(chunks.at(at))),
            _ => next,
        }
    }

    #[inline(always)]
    fn push_cells(&self, record: Record, batch: &mut Batch) -> Result<(), Refusal> {
        if record.width() != self.header.names.len() || self.index.is_flawed(record) {
            return Err(self.misshapen(record, &batch.bytes).into());
        }
        if self.reads_text_only && self.repeated_names(record, &batch.bytes).is_some() {
            return Err(Failure::job("this row repeats the header")
                .hint("give joined files as separate inputs; if it is data, quote its first cell")
                .into());
        }
        for (column, pick) in self.header.picks.iter().enumerate() {
            match Content::of(&batch.bytes, record.cell(pick.cell), pick.trims) {
                Content::Span(span)
                    if span.is_empty()
                        && !self.parser.kind(column).is_number()
                        && may_be_totals(&batch.bytes[record.cell(0)]) =>
                {
                    return Err(Failure::job("this row looks like a total of the others")
                        .hint("remove it; if it is data, quote its first cell")
                        .into());
                }
                Content::Span(span) => self.parser.push_span(column, span, batch)?,
                Content::Unescaped(text) => self.parser.push(column, Cell::Text(&text), batch)?,
            }
        }
        Ok(())
    }

    /// Files that were joined with `cat` bring their headers, which are no bad rows.
    #[cold]
    fn refuse(&self, record: Record, at: u64, refusal: Refusal, rows: &mut Rows) -> Result<()> {
        let text = &rows.batch.bytes;
        match self.repeated_names(record, text).filter(|_| !self.reads_text_only) {
            None => rows.refuse(at, refusal, text[record.span()].to_vec()),
            Some(names) if names.iter().zip(&self.header.names).all(|(a, b)| is_alike(a, b)) => {}
            Some(_) => {
                return Err(Failure::job("the header comes again, in another order")
                    .hint("give joined files as separate inputs")
                    .at(self.chunks.file.at(Place::Text(at))));
            }
        }
        Ok(())
    }

    /// The record's cells, if they are the header's names in any order.
    #[inline]
    fn repeated_names(&self, record: Record, text: &[u8]) -> Option<Vec<String>> {
        let names = &self.header.names;
        let content = |mut cell: Range<usize>| {
            if text[cell.clone()].starts_with(BYTE_ORDER_MARK) {
                cell.start += BYTE_ORDER_MARK.len();
            }
            Content::of(text, cell, true).bytes(text)
        };
        if self.header.is_absent || !may_be_header(&content(record.cell(0)), names) {
            return None;
        }
        let cells: Vec<String> =
            record.cells().map(|cell| String::from_utf8_lossy(&content(cell)).into()).collect();
        let is_marked_as_data = self.reads_text_only
            && text[record.span().start] == QUOTE
            && !self.header.starts_with_quote;
        let has = |name: &String| cells.iter().any(|cell| is_alike(name, cell));
        (cells.len() == names.len() && !is_marked_as_data && names.iter().all(has)).then_some(cells)
    }

    #[cold]
    fn misshapen(&self, record: Record, text: &[u8]) -> Failure {
        let dialect = &self.header.dialect;
        let separator = excerpt(&[dialect.separator]);
        if self.index.is_flawed(record) {
            return Failure::job("a quoted cell goes on after its closing quote").hint(
                match dialect.separator {
                    b'\t' => "--format tsv reads such quotes as text",
                    _ => "put the whole cell in quotes, and double the quotes in it",
                },
            );
        }
        let (found, expected) = (record.width(), self.header.names.len());
        let cells = if found == 1 { "cell" } else { "cells" };
        let failure =
            Failure::job(format!("this row has {found} {cells}, but the header has {expected}"));
        match dialect.quoting {
            false if text[record.span()].contains(&QUOTE) => {
                failure.hint("--format csv reads tabs and line breaks between quotes as text")
            }
            true if expected == 1 && dialect.separator == b',' => failure.hint(
                "put quotes around a cell that holds `,`, or for numbers give --decimal-comma",
            ),
            true if found > expected => failure.hint(format!(
                "put quotes around a cell that holds `{separator}`, or give another --separator"
            )),
            _ => failure,
        }
    }
}

impl Reader for Csv {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        let Some(base) = self.next_chunk(&mut rows.batch.bytes, rows.target)? else {
            return Ok(false);
        };
        rows.start_at(Place::Text, base);
        for record in self.index.records() {
            if self.header.dialect.is_blank(&rows.batch.bytes[record.span()]) {
                continue;
            }
            let at = base + record.span().start as u64;
            if let Err(refusal) = rows.push_row(at, |batch| self.push_cells(record, batch)) {
                self.refuse(record, at, refusal, rows)?;
            }
        }
        Ok(true)
    }
}

/// Whether a row that starts with `cell` has to be compared with the header.
#[inline]
pub fn may_be_header(cell: &[u8], names: &[String]) -> bool {
    names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(cell))
}

/// Whether a row that starts with `cell`, and leaves a wanted text empty, is a spreadsheet's totals.
#[inline]
pub fn may_be_totals(cell: &[u8]) -> bool {
    let cell = cell.trim_ascii();
    let label = cell.trim_suffix(b":");
    let labels = ["total", "totals", "grand total", "subtotal"];
    labels.iter().any(|known| label.eq_ignore_ascii_case(known.as_bytes()))
}

fn unclosed_quote() -> Failure {
    Failure::job("the quote that opens here is never closed")
        .hint("close it, or if the file is TSV with no quoting, give --format tsv")
}
