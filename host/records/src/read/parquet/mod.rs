//! Parquet, reading only the wanted columns. A row group belongs to the split that it starts in.

mod column;
mod meaning;
mod source;
#[cfg(test)]
mod tests;

use std::{ops::Range, sync::Arc, vec};

use mr_plan::{Column as Wanted, Failure, Kind, Place, ReadPlan, Result};
use parquet::{
    column::reader::get_column_reader,
    file::{
        metadata::{ParquetMetaData, ParquetMetaDataReader},
        serialized_reader::SerializedPageReader,
    },
    schema::types::SchemaDescriptor,
};

use self::{
    column::{Column, Pick},
    meaning::Meaning,
    source::{Source, damaged, guarded},
};
use super::{Cutter, Reader, Rows, cells::CellParser, columns::find_columns, stream};
use crate::{Batch, Blob};

/// Rows are decoded this many at a time, or as many as hold this many bytes.
const STEP_ROWS: u64 = 1024;
const STEP_BYTES: u64 = 1 << 20;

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
    /// By their number in the file.
    rows_left: Range<u64>,
    step: u64,
    /// Those of the rows that the columns hold which are still to come.
    decoded: Range<usize>,
}

struct Group {
    index: usize,
    start: u64,
    rows: Range<u64>,
}

/// The mark is followed by a Thrift structure's first field, which no CSV header has.
pub fn is_parquet(start_of_file: &[u8]) -> bool {
    start_of_file.starts_with(b"PAR1\x15")
}

pub fn cutter<'a>(blob: &Blob) -> Result<Cutter<'a>> {
    let (_, groups) = read_footer(&Source(blob.clone()))?;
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
        if let Some(compression) = stream::compression_of(blob)? {
            return Err(Failure::job(format!("this Parquet file is packed with {compression}"))
                .hint("unpack it: Parquet is read from its end, and compresses its own pages"));
        }
        let source = Arc::new(Source(blob.clone()));
        let (metadata, mut groups) = read_footer(&source)?;
        groups.retain(|group| range.contains(&group.start));
        let as_text = ReadPlan::pairs(&vec![Kind::Text; plan.columns.len()]);
        Ok(Self {
            picks: pick(metadata.file_metadata().schema_descr(), &plan.columns)?,
            source,
            metadata,
            parser: CellParser::new(plan),
            printer: CellParser::new(&as_text),
            groups: groups.into_iter(),
            columns: Vec::new(),
            rows_left: 0..0,
            step: 0,
            decoded: 0..0,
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
            Ok(column::open(get_column_reader(chunk.column_descr_ptr(), Box::new(pages)), pick))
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
        let count = self.step.min(self.rows_left.end - self.rows_left.start) as usize;
        guarded(|| self.columns.iter_mut().try_for_each(|column| column.decode(count)))?;
        self.decoded = 0..count;
        Ok(true)
    }

    #[cold]
    fn print(&mut self, row: usize) -> Vec<u8> {
        let print = |column: &mut Box<dyn Column>| {
            let mut field = Batch::new(1);
            column.push(row, &self.printer, &mut field).map_or(Vec::new(), |()| field.bytes)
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
            let (row, number) = (self.decoded.start, self.rows_left.start);
            (self.decoded.start, self.rows_left.start, has_read) = (row + 1, number + 1, true);
            let pushed = rows.push_row(number, |batch| {
                self.columns.iter_mut().try_for_each(|column| column.push(row, &self.parser, batch))
            });
            if let Err(refusal) = pushed {
                rows.refuse(number, refusal, self.print(row));
            }
        }
        Ok(has_read)
    }
}

/// The file's metadata, and its row groups that have rows.
fn read_footer(source: &Source) -> Result<(ParquetMetaData, Vec<Group>)> {
    let metadata = guarded(|| ParquetMetaDataReader::new().parse_and_finish(source))?;
    let (mut groups, mut rows) = (Vec::new(), 0u64);
    for (index, group) in metadata.row_groups().iter().enumerate() {
        let starts = group.columns().iter().map(|chunk| chunk.byte_range().0);
        let (start, first) = (guarded(|| Ok(starts.min()))?, rows);
        rows = rows.saturating_add(group.num_rows() as u64);
        match start.filter(|&start| start < source.0.file.len) {
            _ if rows == first => {}
            Some(start) => groups.push(Group { index, start, rows: first..rows }),
            None => return Err(damaged("a row group lies past its end")),
        }
    }
    if i64::try_from(rows) != Ok(metadata.file_metadata().num_rows()) {
        return Err(damaged("its row groups do not add up to its rows"));
    }
    Ok((metadata, groups))
}

/// The file's own columns come first, as positions count those. Members of structures follow.
fn pick(schema: &SchemaDescriptor, wanted: &[Wanted]) -> Result<Vec<Pick>> {
    let roots = schema.root_schema().get_fields().iter();
    let mut names: Vec<String> = roots.map(|root| root.name().into()).collect();
    let mut leaves = vec![None; names.len()];
    for (leaf, column) in schema.columns().iter().enumerate() {
        match (column.max_rep_level(), column.path().parts()) {
            (0, [_]) => leaves[schema.get_column_root_idx(leaf)] = Some(leaf),
            (0, _) => {
                names.push(column.path().string());
                leaves.push(Some(leaf));
            }
            _ => {}
        }
    }
    let pick = |(column, found): (usize, usize)| {
        let name = names[found].clone();
        let leaf = leaves[found].ok_or_else(|| {
            Failure::job(format!("column `{name}` is nested: a list, a map or a structure"))
                .hint("name a structure's member as `outer.inner`; store lists and maps as JSON")
        })?;
        let stored = schema.column(leaf);
        let meaning = Meaning::of(&stored, wanted[column].kind)?;
        Ok(Pick { column, leaf, name, meaning, defined: stored.max_def_level() })
    };
    find_columns(wanted, &names)?.into_iter().enumerate().map(pick).collect()
}
