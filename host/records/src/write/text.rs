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
            kinds: headings.iter().map(|heading| heading.kind).collect(),
            separator: Finder::new(options.separator.as_deref().unwrap_or(b"\t")).into_owned(),
        }
    }
}

impl Encoder for Text {
    #[inline]
    fn row(&mut self, row: Row, out: &mut Vec<u8>) -> Result<()> {
        for (index, (&kind, field)) in self.kinds.iter().zip(row.fields()).enumerate() {
            let start = out.len();
            print_field(kind, field, out)?;
            let length = out.len() - start;
            if !kind.is_number() && memchr2(b'\n', b'\r', &out[start..]).is_some() {
                return Err(cannot_hold("a line break"));
            }
            if index + 1 < self.kinds.len() {
                out.extend_from_slice(self.separator.needle());
                if self.separator.find(&out[start..]) != Some(length) {
                    return Err(cannot_hold("the separator"));
                }
            }
        }
        out.push(b'\n');
        Ok(())
    }
}

#[cold]
fn cannot_hold(what: &str) -> Failure {
    Failure::job(format!("text output cannot hold a field with {what} in it"))
        .hint("use --output-format csv, jsonl or pairs")
}
