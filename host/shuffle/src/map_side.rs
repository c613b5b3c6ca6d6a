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
    prefetch::prefetch,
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
    /// A chunk's keys, where they have to be encoded.
    keys: Batch,
}

struct Aggregation {
    table: Table,
    folds: Folds,
    budget: usize,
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
            Ok(Aggregation { table, folds, budget: (memory / 2).min(1 << 30) })
        });
        // Small buffers stay in the cache, but a combiner gains from seeing more at once.
        let least = partitions * ShufflePlan::LEAST_SEGMENT_BYTES;
        let plain = (2 * least).clamp(1 << 20, 16 << 20).max(least);
        let useful = if combiner.is_some() { 64 << 20 } else { plain.min(64 << 20) };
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
            keys: Batch::new(1),
        })
    }

    pub fn push(&mut self, rows: BatchView) -> Result<()> {
        rows.chunks(CHUNK).try_for_each(|chunk| match self.aggregation {
            Some(_) => self.aggregate(chunk),
            None => self.scatter(chunk),
        })
    }

    /// Returns the length and the digest of the map's file, and what was counted.
    pub fn finish(mut self) -> Result<(u64, Digest, Tally)> {
        self.drain_table()?;
        self.buffers.write()?;
        let (length, digest) = self.buffers.file.finish()?;
        Ok((length, digest, self.buffers.tally))
    }

    #[inline(never)]
    fn scatter(&mut self, rows: BatchView) -> Result<()> {
        let first_key = usize::from(self.partitioner.is_none());
        let keys = encoded_keys(&self.key_codec, rows, first_key, &mut self.keys, |_, _| {});
        let mut partitions = [0; CHUNK];
        match &self.partitioner {
            Some(partitioner) => partitioner.assign(keys, &mut partitions),
            None => partitions.iter_mut().zip(rows.rows()).for_each(|(partition, row)| {
                *partition = self.buffers.chosen_partition(row);
            }),
        }
        let first_value = first_key + self.key_codec.width();
        for ((row, key), &partition) in rows.rows().zip(keys.column(0)).zip(&partitions) {
            let (_, value) = row.split_at(first_value);
            self.buffers
                .push(partition as usize, key, |out| self.value_codec.append(value, out))?;
        }
        Ok(())
    }

    fn aggregate(&mut self, rows: BatchView) -> Result<()> {
        let Some(Aggregation { table, folds, budget }) = &mut self.aggregation else {
            unreachable!("only called for a step that aggregates");
        };
        let room = table.make_room(budget.saturating_sub(folds.kept_bytes()))?;
        if room != Room::Made {
            self.buffers.tally[BuiltIn::Spills] += u64::from(room == Room::OverBudget);
            self.drain_table()?;
            return self.aggregate(rows);
        }
        let first_key = usize::from(self.partitioner.is_none());
        let keys = encoded_keys(&self.key_codec, rows, first_key, &mut self.keys, |row, key| {
            if first_key == 1 {
                key.extend(self.buffers.chosen_partition(row).to_le_bytes());
            }
        });
        let mut starts = [0; CHUNK];
        let states = table.find_or_add(keys, &mut starts);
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

/// Rows that each start with an encoded key, after whatever `lead` puts before it.
#[inline(always)]
fn encoded_keys<'a>(
    codec: &Codec,
    rows: BatchView<'a>,
    first_key: usize,
    keys: &'a mut Batch,
    lead: impl Fn(Row, &mut Vec<u8>),
) -> BatchView<'a> {
    if first_key == 0 && codec.is_verbatim() {
        return rows;
    }
    keys.clear();
    for row in rows.rows() {
        keys.write_field(|key| {
            lead(row, key);
            codec.append(row.split_at(first_key).1, key);
        });
    }
    keys.bytes.extend_from_slice(&[0; Padded::ROOM]);
    keys.view()
}

impl Buffers {
    #[inline]
    fn chosen_partition(&self, row: Row) -> u32 {
        (number(row.field(0)) as i64).rem_euclid(self.partitions.len() as i64) as u32
    }

    #[inline(always)]
    fn push(
        &mut self,
        partition: usize,
        key: Padded,
        value: impl FnOnce(&mut Vec<u8>),
    ) -> Result<()> {
        let records = &mut self.partitions[partition];
        self.footprint += records.push(key, value) + SORT_OVERHEAD;
        // The processor cannot follow so many streams by itself.
        prefetch(&records.bytes, records.bytes.len() + 64);
        prefetch(&records.bytes, records.bytes.len() + 128);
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
