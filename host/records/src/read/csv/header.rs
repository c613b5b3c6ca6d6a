//! Finds a file's header and separator, by looking for the columns that the mapper asked for.

use std::cmp::Reverse;

use mr_plan::{Failure, InputFormat, Kind, Place, ReadPlan, Result};

use super::{
    dialect::{Dialect, single_byte},
    index::{Content, Index, Record},
    unclosed_quote,
};
use crate::{
    Blob,
    read::{
        columns::{find_columns, is_alike},
        numbers, text,
    },
};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many rows may stand above the header.
const TITLE_ROWS: usize = 100;
/// Every split looks for the header, so the first look is a short one.
const LOOK_BYTES: [u64; 2] = [16 << 10, 4 << 20];

pub struct Header {
    pub dialect: Dialect,
    /// The first row's cells, if the file has no header.
    pub names: Vec<String>,
    pub is_absent: bool,
    /// For each column that the mapper reads.
    pub picks: Vec<Pick>,
    pub starts_with_quote: bool,
    /// The offset in the file's text of the first row of data.
    pub data_start: u64,
}

#[derive(Clone, Copy)]
pub struct Pick {
    pub cell: usize,
    /// Spaces around a column's name are layout, so those around its cells are too.
    pub trims: bool,
}

/// The first rows of a file under one separator.
struct Reading<'a> {
    text: &'a [u8],
    dialect: Dialect,
    index: Index,
}

impl Header {
    /// `None` if the file has no rows at all.
    pub fn find(blob: &Blob, format: InputFormat, plan: &ReadPlan) -> Result<Option<Self>> {
        let [short, long] = LOOK_BYTES;
        Self::look(blob, format, plan, short).or_else(|_| Self::look(blob, format, plan, long))
    }

    fn look(blob: &Blob, format: InputFormat, plan: &ReadPlan, size: u64) -> Result<Option<Self>> {
        let is_absent = !is_expected(plan)?;
        let (start, offset) = text::start(blob, size, &plan.options)?;
        let at_end = (start.len() as u64) < size;
        let (declared, text) = match start.as_slice() {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, text @ ..]
                if matches!(text, [b'\r' | b'\n', ..]) =>
            {
                (Some(*separator), text)
            }
            text => (None, text),
        };
        let offset = offset + (start.len() - text.len()) as u64;
        let place = |at: usize| blob.file.at(Place::Text(offset + at as u64));

        let dialects = dialects(format, plan, declared)?;
        let readings: Vec<_> =
            dialects.map(|dialect| Reading::new(text, dialect, at_end)).collect();
        if at_end && readings.iter().any(|reading| reading.is_empty()) {
            return Ok(None);
        }
        let Some((reading, row)) = likeliest(&readings, plan) else {
            return match readings[0].index.open_quote {
                Some(at) => Err(unclosed_quote().at(place(at))),
                None => Err(Failure::job("there is no header near its start")
                    .hint("if it is not CSV, give --format; for other line ends, --delimiter")),
            };
        };
        let names = reading.names(row);
        let cells = find_columns(&plan.columns, &names).map_err(|failure| {
            match reading.index.open_quote.filter(|_| at_end && names.len() == 1) {
                Some(at) => unclosed_quote().at(place(at)),
                None => explain(failure, &text[row.span()], names.len()),
            }
        })?;

        let mut above = reading.rows().take_while(|above| above.span().start < row.span().start);
        if let Some(data) = above.find(|&above| reading.is_data(above, row, &cells, plan)) {
            return Err(Failure::job("this row looks like data, but stands above the header")
                .hint("move the header to the top, or remove the rows above it")
                .at(place(data.span().start)));
        }
        let data_start =
            if is_absent { row.span().start } else { text.len().min(row.span().end + 1) };

        let written = |cell| &text[row.cell(cell)];
        let padded = (0..row.width()).any(|cell| written(cell).starts_with(b" "));
        let trims = |cell| matches!(written(cell), [b' ', ..] | [.., b' ']);
        Ok(Some(Self {
            dialect: Dialect { padded, ..reading.dialect },
            names,
            is_absent,
            picks: cells.into_iter().map(|cell| Pick { cell, trims: trims(cell) }).collect(),
            starts_with_quote: written(0).starts_with(b"\""),
            data_start: offset + data_start as u64,
        }))
    }
}

impl<'a> Reading<'a> {
    fn new(text: &'a [u8], dialect: Dialect, at_end: bool) -> Self {
        let mut index = Index::default();
        index.build(&dialect, text, at_end);
        Self { text, dialect, index }
    }

    fn is_empty(&self) -> bool {
        self.rows().next().is_none() && self.index.open_quote.is_none()
    }

    fn rows(&self) -> impl Iterator<Item = Record<'_>> {
        self.index.records().filter(|row| !self.dialect.is_blank(&self.text[row.span()]))
    }

    fn names(&self, row: Record) -> Vec<String> {
        let content = |cell| Content::of(self.text, cell, true).bytes(self.text);
        row.cells().map(|cell| String::from_utf8_lossy(&content(cell)).into()).collect()
    }

    /// For each number column, whether the row has a number there.
    fn numbers(&self, row: Record, cells: &[usize], plan: &ReadPlan) -> impl Iterator<Item = bool> {
        let names = self.names(row);
        let wanted = plan.columns.iter().zip(cells).filter(|(column, _)| column.kind.is_number());
        wanted.map(move |(_, &cell)| {
            numbers::parse(Kind::Float, names[cell].as_bytes(), plan.options.decimal_comma)
                .is_some()
        })
    }

    /// A title fills fewer cells than the header, or has no numbers where they belong.
    fn is_data(&self, row: Record, header: Record, cells: &[usize], plan: &ReadPlan) -> bool {
        row.width() == header.width()
            && filled(&self.names(row)) >= filled(&self.names(header))
            && self.numbers(row, cells, plan).all(|is_number| is_number)
    }
}

/// The dialects that the file may have, the likeliest first.
fn dialects(
    format: InputFormat,
    plan: &ReadPlan,
    declared: Option<u8>,
) -> Result<impl Iterator<Item = Dialect>> {
    let is_tsv = format == InputFormat::Tsv;
    let mut separators = match (&plan.options.separator, declared) {
        (Some(given), _) => vec![single_byte("--separator", given)?],
        (None, Some(declared)) => vec![declared],
        (None, None) => SEPARATORS.into(),
    };
    // The order decides for a file of one column.
    let is_decimal_mark = |separator| plan.options.decimal_comma && separator == b',';
    separators.sort_by_key(|&separator| is_tsv && separator != b'\t' || is_decimal_mark(separator));
    let terminators = match &plan.options.delimiter {
        Some(given) => [single_byte("--delimiter", given)?; 2],
        None => *b"\n\r",
    };
    // In TSV a quote may be plain text anywhere, so it cannot hide a tab or a line end.
    let quoting = move |separator| !is_tsv || separator != b'\t';
    Ok(separators.into_iter().map(move |separator| Dialect {
        separator,
        terminators,
        quoting: quoting(separator),
        padded: true,
    }))
}

/// The row with most of the wanted names. Of equals, the first that is more than a title, under
/// the separator that gives it most cells.
fn likeliest<'a>(
    readings: &'a [Reading],
    plan: &ReadPlan,
) -> Option<(&'a Reading<'a>, Record<'a>)> {
    let wanted: Vec<_> = plan.columns.iter().filter_map(|column| column.name.as_ref()).collect();
    let depth = if wanted.is_empty() { 1 } else { 1 + TITLE_ROWS };
    let rows = readings
        .iter()
        .flat_map(|reading| reading.rows().take(depth).map(move |row| (reading, row)));
    rows.min_by_key(|&(reading, row)| {
        let names = reading.names(row);
        let lacking = wanted.iter().filter(|name| !names.iter().any(|has| is_alike(name, has)));
        let filled = filled(&names);
        (lacking.count(), filled < 2, row.span().start, Reverse((filled, names.len())))
    })
}

/// Whether the files have a header. With no names to look for, any first row may be one.
fn is_expected(plan: &ReadPlan) -> Result<bool> {
    match (plan.columns.iter().any(|column| column.name.is_some()), plan.options.header) {
        (true, Some(false)) => {
            Err(Failure::job("the job reads columns by name, so it needs a header")
                .hint("add one to the file, and leave out --header false"))
        }
        (false, None) => {
            Err(Failure::job("the job names no columns, so the first row may be a header or data")
                .hint("give --header true or --header false"))
        }
        (_, given) => Ok(given.unwrap_or(true)),
    }
}

fn filled(names: &[String]) -> usize {
    names.iter().filter(|name| !name.is_empty()).count()
}

/// Adds the likely cause to the failure to find the columns in the row `written`.
fn explain(failure: Failure, written: &[u8], width: usize) -> Failure {
    if written.contains(&0) {
        return failure.hint(
            "this is not text: save a workbook as CSV, or give --format or --encoding utf-16le",
        );
    }
    let cause = match str::from_utf8(written) {
        Err(_) => "the header is not UTF-8: give its --encoding, such as latin1",
        Ok(_) if width == 1 => "if the file has more columns, give its --separator or --format",
        Ok(_) => return failure,
    };
    let hint = failure.hint.as_ref().map_or(cause.into(), |hint| format!("{hint} ({cause})"));
    failure.hint(hint)
}
