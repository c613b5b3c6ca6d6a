//! A map's output, as a reducer reads it and as a node finds a reducer's share of it.

use std::{ops::Range, sync::Arc};

use mr_plan::{Cause, Field, Kind, Partitioning, Result, Schema, ShufflePlan};
use mr_records::Batch;
use mr_shuffle::{MapSide, NewScratch, ranges_of, reduce_side};

use crate::files::{content_of, file_of, sample_rows};

const REDUCERS: u32 = 2;

pub fn samples() -> Vec<Vec<u8>> {
    let (file, (plan, schema, scratch)) = (tempfile::tempfile().unwrap(), step());
    let mut map = MapSide::new(&plan, &schema, file.try_clone().unwrap(), None, scratch).unwrap();
    map.push(sample_rows().view()).and_then(|()| map.finish()).unwrap();
    vec![content_of(file)]
}

/// Records are decoded only behind their checksum, which here is forged for the indexes alone.
pub fn accepts(data: &[u8]) -> bool {
    let _ = shares(&as_index(data));
    let reduced: Result<()> = (0..REDUCERS).try_for_each(|reducer| reduce(data, reducer));
    reduced
        .inspect_err(|failure| assert!(matches!(failure.cause, Cause::Lost(_)), "{failure}"))
        .is_ok()
        && shares(data).is_ok()
}

fn reduce(data: &[u8], reducer: u32) -> Result<()> {
    let ((map, file), (plan, schema, scratch)) = (file_of(data), step());
    let open = Box::new(move |_: &_| Ok(file.try_clone()?));
    let mut rows =
        reduce_side(&plan, &schema, reducer, [map].into(), open, &scratch, <_>::default())?;
    while rows.next_rows(&mut Batch::default())? {}
    Ok(())
}

/// A node sends these bytes, so they must be the file's.
fn shares(data: &[u8]) -> Result<()> {
    let (map, file) = file_of(data);
    let is_inside = |range: &Range<u64>| range.start <= range.end && range.end <= map.len;
    (0..REDUCERS).try_for_each(|reducer| {
        ranges_of(&file, map.len, reducer, REDUCERS)
            .map(|ranges| assert!(ranges.iter().all(is_inside)))
    })
}

/// A file in which `data` is each reducer's index.
fn as_index(data: &[u8]) -> Vec<u8> {
    let mut checksum = crc32fast::Hasher::new_with_initial(1);
    checksum.update(data);
    let pointer = [0, 0, data.len() as u32, checksum.finalize()].map(u32::to_le_bytes);
    [data, &pointer.as_flattened().repeat(REDUCERS as usize)].concat()
}

fn step() -> (ShufflePlan, Schema, NewScratch) {
    let fields: Vec<Field> = Kind::ALL.iter().map(|&kind| kind.into()).collect();
    let plan = ShufflePlan {
        folds: None,
        combiner: None,
        combine_runs: 0,
        sort_values: true,
        partitioning: Partitioning::Hash { fields: 3 },
        reducers: REDUCERS,
        partitions_per_reducer: 1,
        memory: 1 << 20,
        table_key: [1, 2],
    };
    let schema = Schema { key: fields[..3].into(), value: fields[3..].into() };
    (plan, schema, Arc::new(|| Ok(tempfile::tempfile()?)))
}
