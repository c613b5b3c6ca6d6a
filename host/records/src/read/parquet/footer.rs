//! What a file's footer says of its row groups and its columns.

use std::ops::Range;

use mr_plan::{Column, Failure, Result};
use parquet::{
    file::metadata::{ParquetMetaData, ParquetMetaDataReader},
    schema::types::SchemaDescriptor,
};

use super::{
    column::Pick,
    meaning::Meaning,
    source::{Source, damaged, guarded},
};
use crate::read::columns::find_columns;

pub struct Group {
    pub index: usize,
    pub start: u64,
    /// By their number in the file.
    pub rows: Range<u64>,
}

/// The file's metadata, and its row groups that have rows.
pub fn read(source: &Source) -> Result<(ParquetMetaData, Vec<Group>)> {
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
pub fn pick(schema: &SchemaDescriptor, wanted: &[Column]) -> Result<Vec<Pick>> {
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
        Ok(Pick { column, leaf, name, meaning, stored })
    };
    find_columns(wanted, &names)?.into_iter().enumerate().map(pick).collect()
}
