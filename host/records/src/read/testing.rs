//! Runs one case through every way of splitting and batching a file.

use mr_plan::{Column, InputFormat, Kind, Place, Probed, ReadOptions, ReadPlan, Reject, Result};

use super::{Rows, open, probe};
use crate::{Blob, print_field};

#[derive(Debug, Default, PartialEq)]
pub struct Read {
    /// Each row's fields, printed, between bars.
    pub rows: Vec<Vec<u8>>,
    pub places: Vec<Place>,
    pub rejects: Vec<Reject>,
    pub missing: u64,
}

/// A plan for these named columns, or for the format's fixed ones.
pub fn plan(format: InputFormat, named: &[(&str, Kind)]) -> ReadPlan {
    let columns = match format.fixed_kinds() {
        Some(kinds) => kinds.iter().map(|&kind| kind.into()).collect(),
        None => {
            named.iter().map(|&(name, kind)| Column { name: Some(name.into()), kind }).collect()
        }
    };
    ReadPlan { format, columns, options: ReadOptions::default() }
}

/// Reads `content` at every split size, asserts that they agree, and returns the result.
pub fn sweep(name: &str, content: &[u8], plan: &ReadPlan) -> Result<Read> {
    let blob = Blob::of(name, content);
    let whole = read(&blob, plan, u64::MAX, crate::BATCH_TARGET);
    for size in (1..=content.len()).step_by(1 + content.len() / 200) {
        for (split_size, target) in [(size as u64, crate::BATCH_TARGET), (u64::MAX, size)] {
            let (cut, whole) = (read(&blob, plan, split_size, target), whole.as_ref());
            assert_eq!(
                cut.as_ref().ok(),
                whole.ok(),
                "splits of {split_size}, batches of {target}"
            );
        }
    }
    whole
}

pub fn read(blob: &Blob, plan: &ReadPlan, split_size: u64, target: usize) -> Result<Read> {
    let splits = match probe(blob, 0..blob.file.len, plan, split_size)? {
        Probed::Splits(splits) if !splits.is_empty() => splits,
        _ => vec![blob.file.whole()],
    };
    let (mut all, mut rows) = (Read::default(), Rows::new(plan.columns.len()));
    rows.target = target;
    for split in splits {
        let mut reader = open(blob, split.start..split.end, plan)?;
        rows.clear();
        while reader.read(&mut rows)? {
            for (index, row) in rows.batch.view().rows().enumerate() {
                let mut text = Vec::new();
                for (column, field) in plan.columns.iter().zip(row.fields()) {
                    print_field(column.kind, field, &mut text)?;
                    text.push(b'|');
                }
                text.pop();
                all.rows.push(text);
                all.places.push(rows.place(index));
            }
            all.rejects.extend(rows.take_rejects(&blob.file));
            all.missing += rows.missing;
            rows.clear();
        }
    }
    Ok(all)
}

impl Read {
    pub fn text(&self) -> Vec<&str> {
        self.rows.iter().map(|row| str::from_utf8(row).unwrap()).collect()
    }
}
