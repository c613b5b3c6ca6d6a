//! Runs one step: cut its input, freeze its plan, run its tasks.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use mr_plan::{
    Dataset, Destination, FileRef, Heading, JobPlan, MapInput, MapTask, Outcome, PartitionBy,
    Partitioning, Position, Report, Result, ShufflePlan, StepId, StepPlan, Task,
};

use crate::{
    cut::Cut,
    outline::Outline,
    sizing,
    tasks::{Tasks, wrong_report},
    work::Work,
};

/// A step whose inputs are ready.
pub struct StepRun<'a> {
    pub tasks: &'a Tasks,
    pub job: Arc<JobPlan>,
    pub slots: u64,
    pub outline: &'a Outline,
    /// The outputs of the steps that it needs.
    pub datasets: BTreeMap<StepId, Dataset>,
}

impl StepRun<'_> {
    /// The outcomes of its maps and then of its reducers.
    pub async fn run(
        &self,
        destination: Destination,
        headings: Vec<Heading>,
    ) -> Result<Vec<Outcome>> {
        let (cuts, _room) = self.cut().await?;
        let mut plan = self.plan(self.shuffle(&cuts), destination, headings);
        let sources = self.outline.sources.iter().zip(cuts);
        let inputs: Vec<_> = sources
            .flat_map(|(source, cut)| {
                cut.maps.into_iter().map(|input| (source.mapper.clone(), input))
            })
            .collect();

        if let Some(ShufflePlan { partitioning: Partitioning::Range { .. }, .. }) = &plan.shuffle {
            let bounds = self.sample(&plan, &inputs).await?;
            plan.shuffle.as_mut().expect("matched above").partitioning =
                Partitioning::Range { bounds };
        }
        self.run_maps(plan, &inputs).await
    }

    /// Copies the step's finished output into the result, a part for each of its files.
    pub async fn publish(
        &self,
        folder: Option<String>,
        headings: Vec<Heading>,
    ) -> Result<Vec<Outcome>> {
        let dataset = &self.datasets[&self.outline.id];
        let read = dataset.read_plan();
        let copy = |file: &FileRef| (None, MapInput::Splits(read.clone(), [file.whole()].into()));
        let inputs: Vec<_> = dataset.files.iter().map(copy).collect();
        let plan = StepPlan {
            mapped: dataset.schema.clone(),
            ..self.plan(None, Destination::Result(folder), headings)
        };
        self.run_maps(plan, &inputs).await
    }

    pub fn shuffle(&self, cuts: &[Cut]) -> Option<ShufflePlan> {
        let Outline { step, settings, partition_by, .. } = self.outline;
        let partitioning = match (*partition_by)? {
            PartitionBy::Hash => Partitioning::Hash { fields: step.mapped.key.len() },
            PartitionBy::Prefix(fields) => Partitioning::Hash { fields },
            PartitionBy::Range => Partitioning::Range { bounds: Vec::new() },
            PartitionBy::Index => Partitioning::Index,
        };
        let bytes = cuts.iter().map(Cut::guess_bytes).sum();
        let (reducers, partitions_per_reducer) =
            sizing::reducers(self.outline, bytes, self.slots, self.tasks.site.new_block_size());
        let memory = self.job.memory;
        Some(ShufflePlan {
            folds: step.folds.clone(),
            combiner: step.combiner.clone(),
            combine_runs: settings.combine_runs.unwrap_or(1),
            sort_values: settings.sort_values,
            partitioning,
            reducers,
            partitions_per_reducer,
            memory: settings.shuffle_memory.map_or(memory / 2, |set| set.min(memory / 4 * 3)),
            table_key: [0, 1].map(|word| RandomState::new().hash_one(word)),
        })
    }

    fn plan(
        &self,
        shuffle: Option<ShufflePlan>,
        destination: Destination,
        headings: Vec<Heading>,
    ) -> StepPlan {
        let Outline { id, step, settings, .. } = self.outline;
        let side = |(name, step): (&String, &StepId)| {
            Some((name.clone(), self.datasets.get(step)?.clone()))
        };
        StepPlan {
            job: self.job.clone(),
            id: *id,
            mapped: step.mapped.clone(),
            shuffle,
            reducer: step.reducer.as_ref().map(|(entry, _)| entry.clone()),
            destination,
            headings,
            write: settings.write.clone(),
            sides: step.sides.iter().filter_map(side).collect(),
        }
    }

    /// The bounds of its ranges.
    async fn sample(
        &self,
        plan: &StepPlan,
        inputs: &[(Option<String>, MapInput)],
    ) -> Result<Vec<Vec<u8>>> {
        const KEYS_PER_PARTITION: usize = 64;
        let partitions = plan.shuffle.as_ref().map_or(1, |shuffle| shuffle.partitions() as usize);
        if partitions == 1 {
            return Ok(Vec::new());
        }
        let keys =
            (KEYS_PER_PARTITION * partitions).clamp(4096, 1 << 20).div_ceil(inputs.len().max(1));
        let plan = Arc::new(plan.clone());
        let samples = maps(&plan, inputs).map(|map| Task::Sample { map, keys });
        let mut sampled = Vec::new();
        for report in self.tasks.run(Work::of(samples.collect())).await? {
            let Report::Sampled(keys) = report else { return Err(wrong_report()) };
            sampled.extend(keys);
        }
        Ok(sizing::bounds(sampled, partitions))
    }

    async fn run_maps(
        &self,
        plan: StepPlan,
        inputs: &[(Option<String>, MapInput)],
    ) -> Result<Vec<Outcome>> {
        let plan = Arc::new(plan);
        let work = Work::of_step(plan.clone(), self.outline, maps(&plan, inputs).collect());
        let outcome = |report| {
            if let Report::Ran(outcome) = report { Ok(*outcome) } else { Err(wrong_report()) }
        };
        self.tasks.run(work).await?.into_iter().map(outcome).collect()
    }
}

fn maps(
    step: &Arc<StepPlan>,
    inputs: &[(Option<String>, MapInput)],
) -> impl Iterator<Item = MapTask> {
    let count = inputs.len() as u32;
    (0..).zip(inputs.iter().cloned()).map(move |(index, (mapper, input))| MapTask {
        step: step.clone(),
        position: Position { index, count },
        mapper,
        input,
    })
}
