//! Hadoop's SequenceFile, version 6: pairs of Writables, plain or compressed by value or by block.

mod codec;
mod header;
mod records;
#[cfg(test)]
mod tests;
mod wire;
mod writable;

use std::ops::Range;

use memchr::memmem;
use mr_plan::{Kind, Place, ReadPlan, Result};

pub use self::header::is_sequence;
use self::{header::Header, records::Records, writable::Writable};
use super::{Cutter, Reader, Rows, cells::CellParser, columns::find_columns, compressed};
use crate::Blob;

pub struct Sequence {
    records: Records,
    /// For each wanted column: 0 for the key or 1 for the value, and its type.
    picks: Vec<(usize, Writable)>,
    parser: CellParser,
}

/// Cuts at the file's sync marks, which are random and 20 bytes long.
pub fn cutter(blob: &Blob) -> Result<Cutter<'_>> {
    const WINDOW: usize = 64 << 10;
    let header = Header::read(blob)?;
    Ok(Box::new(move |_, target| {
        let mut start = target.max(header.end);
        loop {
            let window = blob.read_vec(start, WINDOW + header.sync.len())?;
            match memmem::find(&window, &header.sync) {
                Some(at) => return Ok(start + at as u64),
                None if window.len() <= WINDOW => return Ok(blob.file.len),
                None => start += WINDOW as u64,
            }
        }
    }))
}

impl Sequence {
    pub fn open(blob: &Blob, range: Range<u64>, plan: &ReadPlan) -> Result<Self> {
        compressed::refuse(blob, "SequenceFile")?;
        let header = Header::read(blob)?;
        let places = match &plan.columns[..] {
            // Jobs that read lines mean the value, as they do in Hadoop.
            [only] if only.name.is_none() => vec![1],
            columns => find_columns(columns, &["key", "value"])?,
        };
        let pick = |(place, kind): (usize, Kind)| {
            Ok((place, Writable::named(&header.classes[place], kind)?))
        };
        Ok(Self {
            picks: places.into_iter().zip(plan.kinds()).map(pick).collect::<Result<_>>()?,
            parser: CellParser::new(plan),
            records: Records::new(blob, range, header),
        })
    }
}

impl Reader for Sequence {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        rows.start_at(Place::Byte, 0);
        let (mut has_read, mut cells_read) = (false, 0);
        while !rows.is_full() && cells_read < rows.target {
            let Some((offset, pair)) = self.records.next()? else { break };
            let pushed = rows.push_row(offset, |batch| {
                self.picks.iter().enumerate().try_for_each(|(column, &(place, writable))| {
                    self.parser.push(column, writable.cell(pair[place])?, batch)
                })
            });
            if let Err(refusal) = pushed {
                let shown = self.picks.iter().map(|&(place, writable)| writable.show(pair[place]));
                rows.refuse(offset, refusal, shown.collect::<Vec<_>>().join(&b'\t'));
            }
            (has_read, cells_read) = (true, cells_read + self.picks.len());
        }
        Ok(has_read)
    }
}
