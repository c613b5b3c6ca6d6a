//! Which bytes of a CSV file end fields and records. The parser and the cutter both ask
//! [`Dialect::scan`], so they cannot disagree about a quote.

use mr_plan::{Failure, Result};

use crate::scan;

pub const QUOTE: u8 = b'"';

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    /// Either ends a record. CRLF ends two, and empty records count for nothing.
    pub terminators: [u8; 2],
    /// Whether separators and terminators between quotes are data.
    pub quoting: bool,
    /// Whether spaces may come before an opening quote.
    pub padded: bool,
}

/// Masks over one block of text.
pub struct Marks {
    /// Separators and terminators outside quotes.
    pub field_ends: u64,
    /// The terminators among those.
    pub record_ends: u64,
    /// Bytes that follow a closing quote and yet belong to its field.
    pub after_quotes: u64,
}

impl Dialect {
    /// Visits each block of `text`, which starts with a record, with the block's offset.
    /// True if the text ends between quotes.
    ///
    /// A quote opens only at the start of a field, so `5" nail` is plain text.
    #[inline(always)]
    pub fn scan(&self, text: &[u8], mut visit: impl FnMut(usize, Marks)) -> bool {
        // What the byte before the block was: all ones if quoted, and a bit for the other two.
        let (mut was_quoted, mut allowed_opening, mut was_closing) = (0, 1, 0);
        for (at, block) in scan::blocks(text) {
            let terminators = block.find(self.terminators);
            let ends = terminators | block.find([self.separator]);
            let mut quotes = if self.quoting { block.find([QUOTE]) } else { 0 };
            let (mut quoted, mut may_open) = (was_quoted, allowed_opening);
            // Suppose that every quote opens or closes, and drop the first that cannot until
            // none is left. A doubled quote closes and opens again.
            while quotes != 0 {
                quoted = running_parity(quotes) ^ was_quoted;
                let strays = quotes & quoted & !((ends | quotes) << 1 | may_open);
                let Some(stray) = scan::ones(strays).next() else { break };
                if self.padded && self.is_field_start(&text[..at + stray]) {
                    may_open |= 1 << stray;
                } else {
                    (quotes, quoted) = (quotes ^ 1 << stray, was_quoted);
                }
            }
            let closing = quotes & !quoted;
            let after_quotes = (closing << 1 | was_closing) & !(ends | quotes) & block.all;
            let (field_ends, record_ends) = (ends & !quoted, terminators & !quoted);
            visit(at, Marks { field_ends, record_ends, after_quotes });
            was_quoted = (quoted as i64 >> 63) as u64;
            (allowed_opening, was_closing) = ((ends | quotes) >> 63, closing >> 63);
        }
        was_quoted != 0
    }

    /// Whether a record has nothing in it but separators and space.
    #[inline]
    pub fn is_blank(&self, record: &[u8]) -> bool {
        record.iter().all(|&byte| byte == self.separator || byte.is_ascii_whitespace())
    }

    /// Whether the first byte other than a space is a field's end, or there is none.
    pub fn is_field_end<'a>(&self, mut bytes: impl Iterator<Item = &'a u8>) -> bool {
        let ends_field = |byte: &u8| *byte == self.separator || self.terminators.contains(byte);
        bytes.find(|&byte| *byte != b' ' || ends_field(byte)).is_none_or(ends_field)
    }

    fn is_field_start(&self, before: &[u8]) -> bool {
        self.is_field_end(before.iter().rev())
    }
}

/// The value of a separator or delimiter option, if CSV can have it.
pub fn single_byte(option: &str, value: &[u8]) -> Result<u8> {
    match value {
        &[byte] if byte != QUOTE => Ok(byte),
        _ => Err(Failure::usage(format!("for CSV, {option} is one byte, and not a quote"))),
    }
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
fn running_parity(mask: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(mask, |mask, shift| mask ^ mask << shift)
}
