use memchr::{memchr2, memmem::Finder};
use mr_plan::{Failure, Heading, Kind, Result, WriteOptions};

use super::Encoder;
use crate::{Row, print_field};

/// A line for each row, its fields between separators. There is no escaping, so a row that would
/// not read back as itself is refused.
pub struct Text {
    kinds: Vec<Kind>,
    separator: Finder<'static>,
}

impl Text {
    pub fn new(headings: &[Heading], options: &WriteOptions) -> Self {
        Self {
            kinds: Heading::kinds(headings),
            separator: Finder::new(options.separator.as_deref().unwrap_or(b"\t")).into_owned(),
        }
    }

    /// Checks the field of `length` bytes that `written` starts with.
    fn check(&self, written: &[u8], length: usize, is_last: bool) -> Result<()> {
        if memchr2(b'\n', b'\r', &written[..length]).is_some() {
            return Err(cannot_hold("a line break"));
        }
        if !is_last && self.separator.find(written) != Some(length) {
            return Err(cannot_hold("the separator"));
        }
        Ok(())
    }
}

impl Encoder for Text {
    #[inline]
    fn row(&mut self, row: Row, out: &mut Vec<u8>) -> Result<()> {
        let separator = self.separator.needle();
        let suspects = [b'\n', b'\r', separator[0]];
        for (index, &kind) in self.kinds.iter().enumerate() {
            let (start, field) = (out.len(), row.padded(index));
            let is_safe = if matches!(kind, Kind::Text | Kind::Bytes | Kind::Json) {
                field.append_to(out);
                field.find(suspects).is_none()
            } else {
                print_field(kind, &field, out)?;
                // No number has a tab in it.
                kind.is_number() && separator[0] == b'\t'
            };
            let (printed, is_last) = (out.len() - start, index + 1 == self.kinds.len());
            match *separator {
                _ if is_last => out.push(b'\n'),
                [byte] => out.push(byte),
                _ => out.extend_from_slice(separator),
            }
            if !is_safe {
                self.check(&out[start..], printed, is_last)?;
            }
        }
        Ok(())
    }
}

#[cold]
fn cannot_hold(what: &str) -> Failure {
    Failure::job(format!("text output cannot hold a field with {what} in it"))
        .hint("use --output-format csv, jsonl or pairs")
}
