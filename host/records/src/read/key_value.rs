//! Lines of a key, a separator and a value.

use std::{mem, ops::Range};

use memchr::memmem::Finder;
use mr_plan::{ReadPlan, Result};

use super::{Reader, Rows, lines::Lines};
use crate::{Blob, scan};

pub const SEPARATORS: [&str; 2] = ["\t", "<->"];

pub struct KeyValues {
    lines: Lines,
    /// A line is cut at the first of these that it holds.
    separators: Vec<Finder<'static>>,
    /// Otherwise a line of tabs is a spreadsheet's empty row.
    is_literal: bool,
    line_spans: Vec<u32>,
}

impl KeyValues {
    pub fn open(blob: &Blob, range: Range<u64>, plan: &ReadPlan) -> Result<Self> {
        let separators = match &plan.options.separator {
            Some(separator) => vec![Finder::new(separator).into_owned()],
            None => SEPARATORS.map(Finder::new).into(),
        };
        let lines = Lines::open(blob, range, &plan.options)?;
        let is_literal = plan.options.separator.is_some();
        Ok(Self { lines, separators, is_literal, line_spans: Vec::new() })
    }
}

impl Reader for KeyValues {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        let more = self.lines.read(rows)?;
        let batch = &mut rows.batch;
        self.line_spans.clear();
        mem::swap(&mut self.line_spans, &mut batch.spans);
        for &[start, end] in self.line_spans.as_chunks().0.iter().filter(|[start, end]| start < end)
        {
            let (rest, length) = (&batch.bytes[start as usize..], (end - start) as usize);
            let find = |separator: &Finder| match *separator.needle() {
                [byte] => scan::find([byte], rest, length),
                _ => separator.find(&rest[..length]),
            };
            let (key, gap) = (self.separators.iter())
                .find_map(|separator| Some((find(separator)?, separator.needle().len())))
                .unwrap_or((length, 0));
            if (gap == 0 || !self.is_literal) && rest[..length].trim_ascii_start().is_empty() {
                continue;
            }
            let value = start + (key + gap) as u32;
            batch.spans.extend_from_slice(&[start, start + key as u32, value, end]);
        }
        Ok(more)
    }
}

#[cfg(test)]
mod tests {
    use mr_plan::InputFormat;

    use crate::read::testing::{plan, sweep};

    #[test]
    fn a_line_is_cut_at_its_first_tab_or_else_arrow() {
        let content = b"a\t1\t2\n\nb<->3<->4\nc<->\t5\n\t\t\nd\n";
        let read = sweep("f", content, &plan(InputFormat::KeyValue, &[])).unwrap();
        assert_eq!(read.text(), ["a|1\t2", "b|3<->4", "c<->|5", "d|"]);
    }
}
