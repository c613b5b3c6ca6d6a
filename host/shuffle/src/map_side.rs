//! What a mapper emits, on its way into the map's file.

use std::{fs::File, mem};

use mr_plan::{BuiltIn, Digest, Result, Schema, ShufflePlan, Tally};
use mr_records::{Batch, BatchView, Padded, Row, number};

use crate::{
    codec::Codec,
    combine::{CombinePass, Combiner},
    folds::Folds,
    map_file::MapFileWriter,
    partition::Partitioner,
    record::{Records, SORT_OVERHEAD},
    segment::NewScratch,
    table::{CHUNK, Room, Table},
};

pub struct MapSide {
    key_codec: Codec,
    value_codec: Codec,
    /// `None` when each row starts with its partition.
    partitioner: Option<Partitioner>,
    aggregation: Option<Aggregation>,
    buffers: Buffers,
    scratch: Vec<u8>,
}

struct Aggregation {
    table: Table,
    folds: Folds,
    budget: usize,
    /// A chunk's keys, where they have to be encoded.
    keys: Batch,
}

/// A buffer for each partition. When they are full together, they are combined and written.
struct Buffers {
    partitions: Vec<Records>,
    footprint: usize,
    limit: usize,
    combiner: Option<Combiner>,
    file: MapFileWriter,
    plan: ShufflePlan,
    schema: Schema,
    new_scratch: NewScratch,
    tally: Tally,
}

impl MapSide {
    pub fn new(
        plan: &ShufflePlan,
        mapped: &Schema,
        file: File,
        combiner: Option<Combiner>,
        new_scratch: NewScratch,
    ) -> Result<Self> {
        let (memory, partitions) = (plan.memory as usize, plan.partitions() as usize);
        let aggregation = plan.folds.as_ref().map(|folds| -> Result<_> {
            let folds = Folds::new(folds, &mapped.value);
            let table = Table::new(folds.words(), plan.table_key)?;
            // Long keys are found by 32-bit offsets.
            Ok(Aggregation { table, folds, budget: (memory / 2).min(1 << 30), keys: Batch::new(1) })
        });
        // Small buffers stay in the cache, but a combiner gains from seeing more at once.
        let useful =
            if combiner.is_some() { 64 << 20 } else { (partitions << 16).clamp(1 << 20, 64 << 20) };
        let key_codec = Codec::for_key(&mapped.key);
        Ok(Self {
            partitioner: Partitioner::new(plan, &key_codec),
            key_codec,
            value_codec: Codec::for_value(&mapped.value),
            aggregation: aggregation.transpose()?,
            buffers: Buffers {
                partitions: (0..partitions).map(|_| Records::default()).collect(),
                footprint: 0,
                // A buffer that grows by doubling may hold twice what is in it.
                limit: (memory / 4).min(useful),
                combiner,
                file: MapFileWriter::new(file, plan),
                plan: plan.clone(),
                schema: mapped.clone(),
                new_scratch,
                tally: Tally::default(),
            },
            scratch: Default::default(),
        })
    }

    pub fn push(&mut self, rows: BatchView) -> Result<()> {
        if self.aggregation.is_some() {
            return rows.chunks(CHUNK).try_for_each(|chunk| self.aggregate(chunk));
        }
        for row in rows.rows() {
            let (index, fields) = row.split_at(usize::from(self.partitioner.is_none()));
            let (key, value) = fields.split_at(self.key_codec.width());
            let key = self.key_codec.encode(key, &mut self.scratch);
            let partition = match &self.partitioner {
                Some(partitioner) => partitioner.partition(key),
                None => self.buffers.chosen_partition(index),
            };
            self.buffers.push(partition, key, |out| self.value_codec.append(value, out))?;
        }
        Ok(())
    }

    /// Returns the length and the digest of the map's file, and what was counted.
    pub fn finish(mut self) -> Result<(u64, Digest, Tally)> {
        self.drain_table()?;
        self.buffers.write()?;
        let (length, digest) = self.buffers.file.finish()?;
        Ok((length, digest, self.buffers.tally))
    }

    fn aggregate(&mut self, rows: BatchView) -> Result<()> {
        let Some(Aggregation { table, folds, budget, keys }) = &mut self.aggregation else {
            unreachable!("only called for a step that aggregates");
        };
        let room = table.make_room(budget.saturating_sub(folds.kept_bytes()))?;
        if room != Room::Made {
            self.buffers.tally[BuiltIn::Spills] += u64::from(room == Room::OverBudget);
            self.drain_table()?;
            return self.aggregate(rows);
        }
        let first_key = usize::from(self.partitioner.is_none());
        let table_keys = if first_key == 0 && self.key_codec.is_verbatim() {
            rows
        } else {
            keys.clear();
            for row in rows.rows() {
                let (index, fields) = row.split_at(first_key);
                keys.write_field(|key| {
                    if first_key == 1 {
                        key.extend((self.buffers.chosen_partition(index) as u32).to_le_bytes());
                    }
                    self.key_codec.append(fields, key);
                });
            }
            keys.view()
        };
        let mut starts = [0; CHUNK];
        let states = table.find_or_add(table_keys, &mut starts);
        folds.update(rows, first_key + self.key_codec.width(), &starts[..rows.len()], states);
        Ok(())
    }

    fn drain_table(&mut self) -> Result<()> {
        let Some(Aggregation { table, folds, .. }) = &mut self.aggregation else { return Ok(()) };
        table.drain(|key, state| {
            let (partition, key) = match &self.partitioner {
                Some(partitioner) => (partitioner.partition(key), key),
                None => (key.block() as u32 as usize, key.skip(size_of::<u32>())),
            };
            self.buffers.push(partition, key, |out| folds.save(state, out))
        })?;
        folds.forget();
        Ok(())
    }
}

impl Buffers {
    #[inline]
    fn chosen_partition(&self, index: Row) -> usize {
        (number(index.field(0)) as i64).rem_euclid(self.partitions.len() as i64) as usize
    }

    #[inline(always)]
    fn push(
        &mut self,
        partition: usize,
        key: Padded,
        value: impl FnOnce(&mut Vec<u8>),
    ) -> Result<()> {
        self.footprint += self.partitions[partition].push(key, value) + SORT_OVERHEAD;
        if self.footprint >= self.limit { self.write() } else { Ok(()) }
    }

    #[cold]
    fn write(&mut self) -> Result<()> {
        if mem::take(&mut self.footprint) == 0 {
            return Ok(());
        }
        if let Some(combiner) = &mut self.combiner {
            for _ in 0..self.plan.combine_runs {
                let input = mem::take(&mut self.partitions);
                let pass = CombinePass::new(&self.plan, &self.schema, &self.new_scratch, input);
                self.partitions = combiner(pass)?.finish(&mut self.tally)?;
            }
        }
        self.file.write(&self.partitions)?;
        for records in &mut self.partitions {
            self.tally[BuiltIn::ShuffleRecords] += records.count as u64;
            self.tally[BuiltIn::ShuffleBytes] += records.bytes.len() as u64;
            // Sorted input fills each partition in turn, and each would keep that much.
            if records.bytes.capacity() > 4 * records.bytes.len() {
                records.bytes.shrink_to(2 * records.bytes.len());
            }
            records.clear();
        }
        Ok(())
    }
}
