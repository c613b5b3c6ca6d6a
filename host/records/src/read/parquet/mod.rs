//! Parquet, reading only the wanted columns. A row group belongs to the split that it starts in.

mod column;
mod decoder;
mod footer;
mod meaning;
mod source;
mod strings;
#[cfg(test)]
mod tests;
mod values;

use std::{ops::Range, sync::Arc, vec};

use mr_plan::{Kind, Place, ReadPlan, Result};
use parquet::file::{metadata::ParquetMetaData, serialized_reader::SerializedPageReader};

use self::{
    column::{Column, Pick},
    footer::Group,
    source::{Source, guarded},
};
use super::{Cutter, Reader, Rows, cells::CellParser, compressed};
use crate::{Batch, Blob};

/// Rows are decoded this many at a time, or as many as hold this many bytes.
const STEP_ROWS: u64 = 1024;
const STEP_BYTES: u64 = 1 << 20;
const SPAN_BYTES: usize = size_of::<[u32; 2]>();

pub struct Parquet {
    source: Arc<Source>,
    metadata: ParquetMetaData,
    picks: Vec<Pick>,
    parser: CellParser,
    /// Reads every column as text, to show a bad row.
    printer: CellParser,
    groups: vec::IntoIter<Group>,
    /// The rest is about the row group that is being read.
    columns: Vec<Box<dyn Column>>,
    rows_left: Range<u64>,
    step: u64,
    /// Those of the rows that the columns hold which are still to come.
    decoded: Range<usize>,
    /// About the most that one of them takes in a batch.
    row_bytes: usize,
    /// One of them was refused, so the rest go one by one.
    has_refused: bool,
}

/// The mark is followed by a Thrift structure's first field, which no CSV header has.
pub fn is_parquet(start_of_file: &[u8]) -> bool {
    start_of_file.starts_with(b"PAR1\x15")
}

pub fn cutter<'a>(blob: &Blob) -> Result<Cutter<'a>> {
    let (_, groups) = footer::read(&Source(blob.clone()))?;
    let mut starts: Vec<u64> = groups.iter().map(|group| group.start).collect();
    starts.sort_unstable();
    // A cut before the first row group would leave a split with no rows.
    let cuts = starts.split_off(starts.len().min(1));
    Ok(Box::new(move |_, target| {
        Ok(*cuts.get(cuts.partition_point(|&cut| cut < target)).unwrap_or(&u64::MAX))
    }))
}

impl Parquet {
    pub fn open(blob: &Blob, range: Range<u64>, plan: &ReadPlan) -> Result<Self> {
        compressed::refuse(blob, "Parquet file")?;
        let source = Arc::new(Source(blob.clone()));
        let (metadata, mut groups) = footer::read(&source)?;
        groups.retain(|group| range.contains(&group.start));
        let as_text = ReadPlan::pairs(&vec![Kind::Text; plan.columns.len()]);
        Ok(Self {
            picks: footer::pick(metadata.file_metadata().schema_descr(), &plan.columns)?,
            source,
            metadata,
            parser: CellParser::new(plan),
            printer: CellParser::new(&as_text),
            groups: groups.into_iter(),
            columns: Vec::new(),
            rows_left: 0..0,
            step: 0,
            decoded: 0..0,
            row_bytes: 0,
            has_refused: false,
        })
    }

    fn start_group(&mut self, Group { index, rows, .. }: Group) -> Result<()> {
        let (group, count) = (self.metadata.row_group(index), rows.end - rows.start);
        let mut bytes = 1u64;
        let open = |pick: &Pick| {
            let chunk = group.column(pick.leaf);
            bytes = bytes.saturating_add(chunk.uncompressed_size() as u64);
            let pages =
                SerializedPageReader::new(self.source.clone(), chunk, count as usize, None)?;
            column::open(Box::new(pages), pick)
        };
        self.columns = guarded(|| self.picks.iter().map(open).collect())?;
        self.step = (count.saturating_mul(STEP_BYTES) / bytes).clamp(1, STEP_ROWS);
        self.rows_left = rows;
        Ok(())
    }

    /// False if the split has no more rows.
    fn decode(&mut self) -> Result<bool> {
        if self.rows_left.is_empty() {
            let Some(group) = self.groups.next() else { return Ok(false) };
            self.start_group(group)?;
        }
        let mut count = self.step.min(self.rows_left.end - self.rows_left.start) as usize;
        self.row_bytes = guarded(|| {
            for column in &mut self.columns {
                count = count.min(column.rows_in_page()?);
            }
            self.columns.iter_mut().map(|column| Ok(SPAN_BYTES + column.decode(count)?)).sum()
        })?;
        (self.decoded, self.has_refused) = (0..count, false);
        Ok(true)
    }

    /// Adds as many of the decoded rows as go in at once, and says how many it dealt with.
    fn push(&mut self, rows: &mut Rows) -> usize {
        let (first, number) = (self.decoded.start, self.rows_left.start);
        let count = self.decoded.len().min(rows.target / self.row_bytes.max(1));
        let mut push = |count, batch: &mut Batch| {
            (self.columns.iter_mut())
                .try_for_each(|column| column.push(first..first + count, &self.parser, batch))
        };
        if count > 1 && !self.has_refused {
            match rows.push_columns(number..number + count as u64, |batch| push(count, batch)) {
                Ok(()) => return count,
                Err(_) => self.has_refused = true,
            }
        }
        if let Err(refusal) = rows.push_row(number, |batch| push(1, batch)) {
            rows.refuse(number, refusal, self.print(first));
        }
        1
    }

    #[cold]
    fn print(&mut self, row: usize) -> Vec<u8> {
        let print = |column: &mut Box<dyn Column>| {
            let mut field = Batch::new(1);
            column
                .push(row..row + 1, &self.printer, &mut field)
                .map_or(Vec::new(), |()| field.bytes)
        };
        self.columns.iter_mut().map(print).collect::<Vec<_>>().join(&b'\t')
    }
}

impl Reader for Parquet {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        rows.start_at(Place::Row, 0);
        let mut has_read = false;
        // Missing rows take no room, so they are counted, for a file that has no others.
        while !rows.is_full() && rows.missing < rows.target as u64 {
            if self.decoded.is_empty() && !self.decode()? {
                break;
            }
            let count = self.push(rows);
            self.decoded.start += count;
            self.rows_left.start += count as u64;
            has_read = true;
        }
        Ok(has_read)
    }
}
