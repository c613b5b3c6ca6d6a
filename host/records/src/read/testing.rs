//! Runs one case through every way of splitting and batching a file.

use std::io::{Read as _, Seek};

use mr_plan::{
    Cause, Column, Compression, Failure, Heading, InputFormat, Kind, OutputFormat, Place, Probed,
    ReadOptions, ReadPlan, Reject, Result, WriteOptions,
};

use super::{Rows, open, probe};
use crate::{Batch, Blob, print_field, write};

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

/// A plan for columns with no names.
pub fn by_position(format: InputFormat, kinds: &[Kind]) -> ReadPlan {
    ReadPlan { format, ..ReadPlan::pairs(kinds) }
}

/// What the user is told: the place, the message and the hint.
pub fn said(failure: &Failure) -> String {
    assert_ne!(failure.cause, Cause::System, "{failure}");
    format!("{failure}; {}", failure.hint.as_deref().unwrap_or_default())
}

#[track_caller]
pub fn assert_fails(result: Result<Read>, expected: &str) {
    let said = said(&result.unwrap_err());
    assert!(said.contains(expected), "{said}");
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

pub fn compressed(codec: Compression, content: &[u8]) -> Vec<u8> {
    let format = OutputFormat::Raw;
    let mut rows = Batch::new(1);
    rows.push_field(content);
    let options = WriteOptions { format, compression: Some(codec), ..WriteOptions::default() };
    written(&options, &[("content", Kind::Bytes)], &rows).unwrap()
}

pub fn written(options: &WriteOptions, columns: &[(&str, Kind)], rows: &Batch) -> Result<Vec<u8>> {
    let mut file = tempfile::tempfile()?;
    let mut writer =
        write::create(Box::new(file.try_clone()?), options, &headings(columns), false)?;
    writer.write(rows.view())?;
    writer.finish()?;
    let mut content = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut content)?;
    Ok(content)
}

pub fn headings(columns: &[(&str, Kind)]) -> Vec<Heading> {
    columns.iter().map(|&(name, kind)| Heading { name: name.into(), kind }).collect()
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
    /// What the user is told about each bad row.
    fn complaints(&self) -> Vec<String> {
        let complaint = |Reject { origin, reason, hint, .. }: &Reject| {
            let (origin, hint) = (origin.as_ref().unwrap(), hint.as_deref().unwrap_or_default());
            format!("{origin}: {reason}; {hint}")
        };
        self.rejects.iter().map(complaint).collect()
    }

    /// Asserts that there is one bad row for each of `expected`, which is part of its complaint.
    #[track_caller]
    pub fn assert_rejects(&self, expected: &[&str]) {
        let complaints = self.complaints();
        let fits = complaints.iter().zip(expected).all(|(said, part)| said.contains(part));
        assert!(fits && complaints.len() == expected.len(), "{complaints:#?}");
    }

    pub fn text(&self) -> Vec<&str> {
        self.rows.iter().map(|row| str::from_utf8(row).unwrap()).collect()
    }
}
