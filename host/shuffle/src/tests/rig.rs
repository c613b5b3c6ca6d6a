//! A shuffle from end to end, on temporary files.

use std::{fs::File, sync::Arc};

use mr_plan::{FileId, FileRef, Partitioning, Result, Schema, ShufflePlan, Tally};
use mr_records::Batch;

use super::model::{Values, from_batch, to_batch};
use crate::{Combiner, Grouper, MapSide, NewScratch, reduce_side};

pub struct Rig {
    pub plan: ShufflePlan,
    pub schema: Schema,
    pub scratch: NewScratch,
    pub maps: Vec<(FileRef, File)>,
}

impl Rig {
    /// With one reducer and plenty of memory.
    pub fn new(key: &[&str], value: &[&str]) -> Self {
        let fields = |kinds: &[&str]| kinds.iter().map(|kind| kind.parse().unwrap()).collect();
        let plan = ShufflePlan {
            folds: None,
            combiner: None,
            combine_runs: 1,
            sort_values: false,
            partitioning: Partitioning::Hash { fields: key.len() },
            reducers: 1,
            partitions_per_reducer: 1,
            memory: 1 << 30,
            table_key: [0x5bd1_e995_9e37_79b9, 0x2545_f491_4f6c_dd1d],
        };
        let schema = Schema { key: fields(key), value: fields(value) };
        Self { plan, schema, scratch: Arc::new(|| Ok(tempfile::tempfile()?)), maps: Vec::new() }
    }

    pub fn map(&mut self, rows: &[Values], combiner: Option<Combiner>) -> Result<Tally> {
        let file = tempfile::tempfile()?;
        let scratch = self.scratch.clone();
        let mut side =
            MapSide::new(&self.plan, &self.schema, file.try_clone()?, combiner, scratch)?;
        for rows in rows.chunks(700) {
            side.push(to_batch(rows, rows[0].len()).view())?;
        }
        let (length, _, tally) = side.finish()?;
        self.maps.push((FileRef::unnamed(FileId(self.maps.len() as u64), length), file));
        Ok(tally)
    }

    pub fn reducer(&self, index: u32) -> Result<Grouper> {
        let files: Vec<_> = self.maps.iter().map(|(_, file)| file.try_clone().unwrap()).collect();
        let open = Box::new(move |map: &FileRef| Ok(files[map.id.0 as usize].try_clone()?));
        let maps = self.maps.iter().map(|(map, _)| map.clone()).collect();
        reduce_side(&self.plan, &self.schema, index, maps, open, &self.scratch, Arc::default())
    }

    /// All that a reducer gets, as rows.
    pub fn rows(&self, grouper: &mut Grouper) -> Result<Vec<Values>> {
        let fields = [self.schema.key.clone(), self.reduced_value()].concat();
        let (mut rows, mut batch) = (Vec::new(), Batch::default());
        while grouper.next_rows(&mut batch)? {
            rows.extend(from_batch(batch.view(), &fields));
        }
        Ok(rows)
    }

    pub fn reduced_value(&self) -> Vec<mr_plan::Field> {
        let Some(folds) = &self.plan.folds else { return self.schema.value.clone() };
        folds.iter().map(|fold| fold.result(&self.schema.value).unwrap()).collect()
    }
}
