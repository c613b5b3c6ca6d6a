//! Files to rows.
//!
//! [`probe`] cuts a file at exact record boundaries, so the reader that [`open`] gives for a split
//! never has to guess where a record starts, and reads nothing of its neighbours.

mod ahead;
pub(crate) mod cells;
mod chunks;
pub(crate) mod columns;
pub(crate) mod compressed;
pub(crate) mod csv;
mod detect;
mod files;
mod json_lines;
mod key_value;
pub(crate) mod lines;
mod locate;
mod mistaken;
mod numbers;
mod parquet;
mod rows;
mod sequence;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod text;

use std::{io::Read, ops::Range};

use mr_plan::{Failure, FileRef, InputFormat, Place, Probed, ReadPlan, Result, Split};

use self::detect::format_of;
pub use self::{locate::locate, rows::Rows};
use crate::{Blob, keyed::KeyedReader, pairs};

pub trait Reader: Send {
    /// Adds the next rows, perhaps none, to empty `rows`. False at the end of the split.
    fn read(&mut self, rows: &mut Rows) -> Result<bool>;
}

pub(crate) type Stream = Box<dyn Read + Send>;

/// Given a record's start and a later target, finds the first record boundary at or after the
/// target; or any offset at or past the end of the file.
type Cutter<'a> = Box<dyn FnMut(u64, u64) -> Result<u64> + 'a>;

/// Reads `range`, which is the whole file or a split of it.
pub fn open(blob: &Blob, range: Range<u64>, plan: &ReadPlan) -> Result<Box<dyn Reader>> {
    let open = || -> Result<Box<dyn Reader>> {
        if range.start == 0 {
            mistaken::check(blob, plan.format, &plan.options)?;
        }
        Ok(match format_of(blob, plan)? {
            InputFormat::Files => Box::new(files::WholeFile::new(blob)),
            InputFormat::Ranges => Box::new(files::ByteRange::new(blob, range)),
            _ if blob.file.len == 0 => Box::new(Empty),
            InputFormat::Lines => Box::new(lines::Lines::open(blob, range, &plan.options)?),
            InputFormat::KeyValue => Box::new(key_value::KeyValues::open(blob, range, plan)?),
            format @ (InputFormat::Csv | InputFormat::Tsv | InputFormat::Table) => {
                match csv::Header::find(blob, format, plan)? {
                    Some(header) => Box::new(csv::Csv::open(blob, range, plan, header)?),
                    None => Box::new(Empty),
                }
            }
            InputFormat::JsonLines => Box::new(json_lines::JsonLines::open(blob, range, plan)?),
            InputFormat::Keyed => Box::new(KeyedReader::open(blob, range, plan)?),
            _ if compressed::start(blob, 1)?.is_empty() => Box::new(Empty),
            InputFormat::Sequence => Box::new(sequence::Sequence::open(blob, range, plan)?),
            InputFormat::Parquet => Box::new(parquet::Parquet::open(blob, range, plan)?),
            InputFormat::Pairs => Box::new(pairs::PairsReader::open(blob, range, plan)?),
        })
    };
    let reader = open().map_err(|failure| failure.at(blob.file.at(Place::File)))?;
    Ok(Box::new(Named { reader, file: blob.file.clone() }))
}

/// Cuts `range`, which is the whole file or a split of it, about every `size` bytes.
pub fn probe(blob: &Blob, range: Range<u64>, plan: &ReadPlan, size: u64) -> Result<Probed> {
    let probe = || {
        let mut cut = match cutter(blob, plan)? {
            Ok(cut) => cut,
            Err(reason) => return Ok(Probed::Unsplittable(reason)),
        };
        let (mut splits, mut start) = (Vec::new(), range.start);
        while start < range.end {
            let target = start.saturating_add(size);
            let end =
                if target < range.end { cut(start, target)?.min(range.end) } else { range.end };
            splits.push(Split { file: blob.file.clone(), start, end });
            start = end;
        }
        Ok(Probed::Splits(splits))
    };
    probe().map_err(|failure: Failure| failure.at(blob.file.at(Place::File)))
}

/// How to cut this file, or why it cannot be cut.
fn cutter<'a>(blob: &'a Blob, plan: &'a ReadPlan) -> Result<Result<Cutter<'a>, String>> {
    let (format, options) = (format_of(blob, plan)?, &plan.options);
    let obstacle = match format {
        InputFormat::Ranges => None,
        InputFormat::Files => Some("each file is one row".into()),
        InputFormat::Pairs | InputFormat::Parquet | InputFormat::Sequence => {
            text::obstacle(blob, &<_>::default())?
        }
        _ => text::obstacle(blob, options)?,
    };
    if let Some(obstacle) = obstacle {
        return Ok(Err(obstacle));
    }
    let anywhere = Box::new(|_, target| Ok(target));
    Ok(Ok(match format {
        InputFormat::Ranges | InputFormat::Files => anywhere,
        _ if blob.file.len == 0 => anywhere,
        InputFormat::Lines
        | InputFormat::KeyValue
        | InputFormat::JsonLines
        | InputFormat::Keyed => Box::new(|_, target| lines::cut(blob, target, options)),
        InputFormat::Csv | InputFormat::Tsv | InputFormat::Table => {
            match csv::Header::find(blob, format, plan)? {
                Some(header) => Box::new(move |from, target| csv::cut(blob, &header, from, target)),
                None => anywhere,
            }
        }
        InputFormat::Sequence => sequence::cutter(blob)?,
        InputFormat::Parquet => parquet::cutter(blob)?,
        InputFormat::Pairs => Box::new(|from, target| pairs::cut(blob, from, target)),
    }))
}

/// Says which file a reader's failures are about.
struct Named {
    reader: Box<dyn Reader>,
    file: FileRef,
}

impl Reader for Named {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        self.reader.read(rows).map_err(|failure| failure.at(self.file.at(Place::File)))
    }
}

struct Empty;

impl Reader for Empty {
    fn read(&mut self, _: &mut Rows) -> Result<bool> {
        Ok(false)
    }
}
