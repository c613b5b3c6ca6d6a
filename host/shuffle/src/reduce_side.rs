//! Loads a reducer's partitions from the maps' files.

use std::{
    fs::File,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use mr_plan::{BuiltIn, Cause, Failure, FileRef, Result, Schema, ShufflePlan, Tally};

use crate::{
    grouper::Grouper,
    map_file::{Entry, read_index},
    merge::Sorted,
    record::SORT_OVERHEAD,
    segment::NewScratch,
};

pub type OpenMap = Box<dyn Fn(&FileRef) -> Result<File> + Send>;

/// Sorting more than this at once is slower than merging, and entries hold 32-bit offsets.
const RUN_LIMIT: u64 = 256 << 20;

/// The maps' files, of which only one is open at a time however many there are.
struct Maps {
    files: Arc<[FileRef]>,
    open: OpenMap,
    latest: Option<(usize, File)>,
}

/// A reducer's records, in order. Adds the bytes it loads to `meter`.
pub fn reduce_side(
    plan: &ShufflePlan,
    mapped: &Schema,
    reducer: u32,
    maps: Arc<[FileRef]>,
    open: OpenMap,
    scratch: &NewScratch,
    meter: Arc<AtomicU64>,
) -> Result<Grouper> {
    let mut maps = Maps { files: maps, open, latest: None };
    let mut entries: Vec<(usize, Entry)> = Vec::new();
    for map in 0..maps.files.len() {
        let length = maps.files[map].len;
        let index = maps.read(map, |file| read_index(file, length, reducer, plan.reducers))?;
        entries.extend(index.into_iter().map(|entry| (map, entry)));
    }
    // Stable, so that values stay in order of map task and then of emission.
    entries.sort_by_key(|(_, entry)| entry.partition);

    let run_limit = plan.memory.min(RUN_LIMIT) as usize;
    let partitions = entries.chunk_by(|(_, a), (_, b)| a.partition == b.partition);
    let mut partitions = partitions.map(<[_]>::to_vec).collect::<Vec<_>>().into_iter();
    let load = move |sorted: &mut Sorted, tally: &mut Tally| {
        let Some(entries) = partitions.next() else { return Ok(None) };
        let bytes: usize = entries.iter().map(|(_, entry)| entry.segment.bytes()).sum();
        sorted.run.records.bytes.reserve_exact(bytes.min(run_limit));
        for &(map, entry) in &entries {
            let loaded = sorted.run.records.footprint();
            let footprint = entry.segment.bytes() + entry.records as usize * SORT_OVERHEAD;
            if loaded > 0 && loaded + footprint > run_limit {
                sorted.spill()?;
                tally[BuiltIn::Spills] += 1;
            }
            maps.read(map, |file| entry.segment.read(file, &mut sorted.run.records.bytes))?;
            sorted.run.records.count += entry.records as usize;
            meter.fetch_add(entry.segment.bytes() as u64, Relaxed);
        }
        Ok(Some(entries[0].1.partition as usize))
    };
    Ok(Grouper::new(plan, mapped, scratch, Box::new(load)))
}

impl Maps {
    /// Whatever goes wrong, running that map again is the cure.
    fn read<T>(&mut self, map: usize, read: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        let lost = |failure: Failure| failure.because(Cause::Lost(self.files[map].id));
        let (_, file) = match &mut self.latest {
            Some(latest) if latest.0 == map => latest,
            other => other.insert((map, (self.open)(&self.files[map]).map_err(lost)?)),
        };
        read(file).map_err(lost)
    }
}
