//! Where the records and cells of a piece of CSV lie.

use std::{borrow::Cow, ops::Range};

use super::dialect::{Dialect, QUOTE};
use crate::scan;

#[derive(Default)]
pub struct Index {
    /// Where each cell starts, which is one byte after the end of the one before.
    starts: Vec<u32>,
    /// The index in `starts` of each record's first cell, and of the cell after the last record.
    records: Vec<u32>,
    /// Where text follows a closing quote, in ascending order.
    flaws: Vec<u32>,
    /// Where the last cell starts, if the text ends inside its quotes.
    pub open_quote: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Ends with the start of the next record.
    starts: &'a [u32],
}

/// What a cell holds, once its quotes are gone.
pub enum Content {
    Span(Range<usize>),
    Unescaped(Vec<u8>),
}

impl Index {
    /// Indexes `text`, which starts with a record. Returns how much of it is whole records.
    pub fn build(&mut self, dialect: &Dialect, text: &[u8], at_end: bool) -> usize {
        let Self { starts, records, flaws, open_quote } = self;
        starts.splice(.., [0]);
        records.splice(.., [0]);
        flaws.clear();
        let is_open = dialect.scan(text, |at, marks| {
            for bit in scan::ones(marks.field_ends) {
                if marks.record_ends >> bit & 1 != 0 {
                    records.push(starts.len() as u32);
                }
                starts.push((at + bit + 1) as u32);
            }
            for at in scan::ones(marks.after_quotes).map(|bit| at + bit) {
                if !dialect.is_field_end(text[at..].iter()) {
                    flaws.push(at as u32);
                }
            }
        });
        *open_quote = is_open.then(|| starts[starts.len() - 1] as usize);
        let whole = starts[records[records.len() - 1] as usize] as usize;
        if at_end && !is_open && whole < text.len() {
            records.push(starts.len() as u32);
            starts.push(text.len() as u32 + 1);
            return text.len();
        }
        whole
    }

    #[inline]
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        (self.records.windows(2))
            .map(|pair| Record { starts: &self.starts[pair[0] as usize..=pair[1] as usize] })
    }

    /// Whether text follows a closing quote in it. That is how a lone quote at the start of a
    /// cell shows, which has swallowed everything up to the next quote.
    #[inline]
    pub fn is_flawed(&self, record: Record) -> bool {
        let first_flaw = |from| self.flaws.get(self.flaws.partition_point(|&at| at < from));
        !self.flaws.is_empty()
            && first_flaw(record.starts[0]).is_some_and(|&at| (at as usize) < record.span().end)
    }
}

impl Record<'_> {
    #[inline]
    pub fn width(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.starts[0] as usize..self.starts[self.width()] as usize - 1
    }

    /// A cell as it is written, quotes included.
    #[inline]
    pub fn cell(&self, index: usize) -> Range<usize> {
        self.starts[index] as usize..self.starts[index + 1] as usize - 1
    }

    pub fn cells(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.width()).map(|index| self.cell(index))
    }
}

impl Content {
    /// Only a cell that is quoted by the rules loses its quotes. `trims` drops the spaces
    /// around one that is not.
    #[inline(always)]
    pub fn of(text: &[u8], cell: Range<usize>, trims: bool) -> Self {
        match text[cell.clone()] {
            // Both a space and a quote come before `#`.
            [(b'#'..), .., (b'#'..)] => Self::Span(cell),
            [QUOTE, .., QUOTE] => Self::unquote(text, cell),
            [QUOTE | b' ', ..] | [.., b' '] => Self::of_spaced(text, cell, trims),
            _ => Self::Span(cell),
        }
    }

    pub fn bytes(self, text: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::Span(span) => text[span].into(),
            Self::Unescaped(bytes) => bytes.into(),
        }
    }

    fn of_spaced(text: &[u8], cell: Range<usize>, trims: bool) -> Self {
        let is_filled = |at: &usize| text[*at] != b' ';
        let start = cell.clone().find(is_filled).unwrap_or(cell.end);
        let end = (start..cell.end).rfind(is_filled).map_or(start, |last| last + 1);
        match text[start..end] {
            [QUOTE, .., QUOTE] if trims || start == cell.start => Self::unquote(text, start..end),
            _ => Self::Span(if trims { start..end } else { cell }),
        }
    }

    #[inline(always)]
    fn unquote(text: &[u8], cell: Range<usize>) -> Self {
        let inner = cell.start + 1..cell.end - 1;
        match scan::find([QUOTE], &text[inner.start..], inner.len()) {
            None => Self::Span(inner),
            Some(_) => undouble(&text[inner]).map_or(Self::Span(cell), Self::Unescaped),
        }
    }
}

/// `None` if a quote stands alone.
fn undouble(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut content = Vec::with_capacity(rest.len());
    while let Some(at) = scan::find([QUOTE], rest, rest.len()) {
        content.extend_from_slice(&rest[..=at]);
        rest = rest[at + 1..].strip_prefix(&[QUOTE])?;
    }
    content.extend_from_slice(rest);
    Some(content)
}
