//! One pass of a combiner over a map's buffered records.

use mr_plan::{BuiltIn, Failure, Result, Schema, ShufflePlan, Tally};
use mr_records::{Batch, BatchView, Groups, Row, print_row};

use crate::{
    codec::Codec, grouper::Grouper, merge::Sorted, partition::Partitioner, record::Records,
    segment::NewScratch,
};

/// Runs the job's combiner until it has been through the pass, and gives the pass back.
pub type Combiner = Box<dyn FnMut(CombinePass) -> Result<CombinePass> + Send>;

pub struct CombinePass {
    grouper: Grouper,
    schema: Schema,
    codecs: [Codec; 2],
    scratch: Vec<u8>,
    /// The latest keys, and the first of them that may still be emitted.
    keys: Batch,
    next_key: usize,
    /// Set if keys may be emitted at any time.
    partitioner: Option<Partitioner>,
    /// What the latest call for keys found.
    has_groups: Option<bool>,
    output: Vec<Records>,
    room: usize,
}

impl CombinePass {
    pub(crate) fn new(
        plan: &ShufflePlan,
        schema: &Schema,
        scratch: &NewScratch,
        input: Vec<Records>,
    ) -> Self {
        let output = input.iter().map(|_| Records::default()).collect();
        let input_bytes: usize = input.iter().map(|records| records.bytes.len()).sum();
        let mut partitions = input.into_iter().enumerate();
        let load = move |sorted: &mut Sorted, _: &mut Tally| {
            Ok(partitions.next().map(|(partition, records)| {
                sorted.run.records = records;
                partition
            }))
        };
        Self {
            grouper: Grouper::new(plan, schema, scratch, Box::new(load)),
            schema: schema.clone(),
            codecs: [Codec::for_key(&schema.key), Codec::for_value(&schema.value)],
            scratch: Default::default(),
            keys: Batch::default(),
            next_key: 0,
            partitioner: None,
            has_groups: None,
            output,
            room: (plan.memory as usize).clamp(1 << 20, 1 << 30).max(2 * input_bytes),
        }
    }

    /// As [`Grouper::next_groups`].
    pub fn next_groups(&mut self, groups: &mut Groups) -> Result<bool> {
        let has_groups = self.grouper.next_groups(groups, usize::MAX)?;
        self.keys.clone_from(&groups.keys);
        self.next_key = 0;
        Ok(*self.has_groups.insert(has_groups))
    }

    /// As [`Grouper::more_values`].
    pub fn more_values(&mut self, index: usize, groups: &mut Groups) -> Result<bool> {
        self.grouper.more_values(index, groups)
    }

    /// For a combiner that holds back its output. Each row's partition is then found anew.
    pub fn take_keys_in_any_order(&mut self, plan: &ShufflePlan) {
        self.partitioner = Partitioner::new(plan, &self.codecs[0]);
    }

    pub fn has_ended(&self) -> bool {
        self.has_groups == Some(false)
    }

    pub fn emit(&mut self, rows: BatchView) -> Result<()> {
        for row in rows.rows() {
            let (key, value) = row.split_at(self.schema.key.len());
            if self.partitioner.is_none() {
                self.check_key(row)?;
            }
            let key = self.codecs[0].encode(key, &mut self.scratch);
            let found = self.partitioner.as_ref().map(|partitioner| partitioner.partition(key));
            let records = &mut self.output[found.unwrap_or(self.grouper.partition())];
            let bytes = records.push(key, |out| self.codecs[1].append(value, out));
            self.room = self.room.checked_sub(bytes).ok_or_else(|| {
                Failure::job("the combiner emits far more than it is given")
                    .hint("a combiner is for shrinking a map's output; leave it out")
            })?;
        }
        Ok(())
    }

    #[inline]
    fn check_key(&mut self, row: Row) -> Result<()> {
        let (keys, (key, _)) = (self.keys.view(), row.split_at(self.schema.key.len()));
        let given = (self.next_key..keys.len()).find(|&k| keys.row(k).fields().eq(key.fields()));
        if self.has_groups != Some(true) || (given.is_none() && !self.schema.key.is_empty()) {
            let mut failure = Failure::job("the combiner emitted a key that it was not given")
                .hint("a combiner may not run at all, so change keys in the mapper or reducer");
            failure.row = Some(print_row(&self.schema.kinds(), row));
            return Err(failure);
        }
        self.next_key = given.unwrap_or(0);
        Ok(())
    }

    pub(crate) fn finish(mut self, tally: &mut Tally) -> Result<Vec<Records>> {
        if self.next_groups(&mut Groups::default())? {
            return Err(Failure::job("the combiner returned before it had read every key"));
        }
        tally[BuiltIn::CombineInputRecords] += self.grouper.tally()[BuiltIn::ReduceInputRecords];
        tally[BuiltIn::CombineOutputRecords] +=
            self.output.iter().map(|records| records.count as u64).sum::<u64>();
        Ok(self.output)
    }
}
