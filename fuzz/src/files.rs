//! Bytes as a file, and that file as rows.

use std::{
    fs::File,
    io::{Read, Seek, Write},
};

use mr_plan::{
    Cause, Column, FileId, FileRef, Heading, InputFormat, Kind, OutputFormat, Probed, ReadPlan,
    Result, WriteOptions,
};
use mr_records::{
    Batch, BatchView, Blob, print_row,
    read::{self, Rows},
    write,
};

pub fn file_of(content: &[u8]) -> (FileRef, File) {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(content).unwrap();
    (FileRef::unnamed(FileId(0), content.len() as u64), file)
}

pub fn content_of(mut file: File) -> Vec<u8> {
    let mut content = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut content)).unwrap();
    content
}

/// Two rows with a field of each kind, in the order of [`Kind::ALL`].
pub fn sample_rows() -> Batch {
    let (int, float) = ((-7_i64).to_le_bytes(), 0.5_f64.to_le_bytes());
    let mut batch = Batch::new(Kind::ALL.len());
    for text in ["a b", ""] {
        let row = [text.as_bytes(), b"\0\xff", &int, &float, br#"{"a":[1]}"#, b"\x92\x01\xa1x"];
        row.into_iter().for_each(|field| batch.push_field(field));
    }
    batch
}

/// Its columns are named after their kinds.
pub fn written(format: OutputFormat, kinds: &[Kind], rows: BatchView) -> Result<Vec<u8>> {
    let heading = |&kind: &Kind| Heading { name: kind.to_string(), kind };
    let (file, options) = (tempfile::tempfile()?, WriteOptions { format, ..<_>::default() });
    let headings: Vec<_> = kinds.iter().map(heading).collect();
    let mut writer = write::create(Box::new(file.try_clone()?), &options, &headings, false)?;
    writer.write(rows)?;
    writer.finish().map(|()| content_of(file))
}

pub fn by_position(format: InputFormat, kinds: &[Kind]) -> ReadPlan {
    ReadPlan { format, ..ReadPlan::pairs(kinds) }
}

pub fn by_name(format: InputFormat, columns: &[(&str, Kind)]) -> ReadPlan {
    let column = |&(name, kind): &(&str, Kind)| Column { name: Some(name.into()), kind };
    ReadPlan { columns: columns.iter().map(column).collect(), ..by_position(format, &[]) }
}

/// The rows as they print, unless the file or a row is refused. Cutting it must not change them.
pub fn rows_of(content: &[u8], plan: &ReadPlan) -> Option<Vec<Vec<u8>>> {
    let (file, handle) = file_of(content);
    let blob = Blob::new(file, handle);
    let [whole, cut] = [u64::MAX, 1 + content.len() as u64 / 3].map(|size| {
        let rows = read_splits(&blob, plan, size);
        rows.inspect_err(|failure| assert_ne!(failure.cause, Cause::System, "{failure}")).ok()
    });
    assert!(whole.is_none() || cut.is_none() || whole == cut);
    whole
}

fn read_splits(blob: &Blob, plan: &ReadPlan, size: u64) -> Result<Vec<Vec<u8>>> {
    /// A few bytes may unpack to more rows than are worth looking at.
    const ENOUGH: usize = 10_000;
    let splits = match read::probe(blob, 0..blob.file.len, plan, size)? {
        Probed::Splits(splits) => splits,
        Probed::Unsplittable(_) => vec![blob.file.whole()],
    };
    let (mut printed, mut rows, kinds) = (Vec::new(), Rows::new(plan.columns.len()), plan.kinds());
    for split in splits {
        let mut reader = read::open(blob, split.start..split.end, plan)?;
        while printed.len() < ENOUGH && reader.read(&mut rows)? {
            if let Some(reject) = rows.take_rejects(&blob.file).next() {
                return Err(reject.one_too_many(0));
            }
            let Batch { bytes, spans, .. } = &rows.batch;
            let (view, _) = BatchView::checked(bytes, spans, kinds.len(), &kinds).unwrap();
            printed.extend(view.rows().map(|row| print_row(&kinds, row)));
            rows.clear();
        }
        rows.clear();
    }
    printed.truncate(ENOUGH);
    Ok(printed)
}
