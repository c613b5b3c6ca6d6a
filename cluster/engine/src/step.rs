//! Runs one step: cut its input, freeze its plan, run its tasks.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use mr_plan::{
    Dataset, Destination, Failure, FileRef, Heading, JobPlan, MapInput, MapTask, Outcome,
    PartitionBy, Partitioning, Position, Probed, ReadPlan, Report, Result, ShufflePlan, Split,
    StepId, StepPlan, Task, limits,
};
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    dispatcher::{Tasks, wrong_report},
    outline::{Outline, Rows},
    sizing::{self, SplitSizes},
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

/// What one source's maps will read.
#[derive(Default)]
pub struct Cut {
    pub maps: Vec<MapInput>,
    /// Files that one task has to read whole, and why.
    pub unsplittable: Vec<(FileRef, String)>,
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
        let read = Arc::new(ReadPlan::pairs(&dataset.schema.kinds()));
        let copy = |file: &FileRef| (None, MapInput::Splits(read.clone(), [file.whole()].into()));
        let inputs: Vec<_> = dataset.files.iter().map(copy).collect();
        let plan = StepPlan {
            mapped: dataset.schema.clone(),
            ..self.plan(None, Destination::Result(folder), headings)
        };
        self.run_maps(plan, &inputs).await
    }

    /// The maps of each source, and the room that the step's tasks take.
    pub async fn cut(&self) -> Result<(Vec<Cut>, OwnedSemaphorePermit)> {
        let sources: Vec<_> = self
            .outline
            .sources
            .iter()
            .map(|source| (&source.rows, self.files_of(&source.rows)))
            .collect();
        let files = || sources.iter().flat_map(|(_, files)| files).flat_map(|(files, _)| *files);
        let bytes = files().map(|file| file.len).sum();
        let largest = files().max_by_key(|file| file.len);
        let block = largest.and_then(|file| self.tasks.site.block_size(file));
        let sizes = SplitSizes::new(self.outline, bytes, files().count(), self.slots);
        let sizes = match (block, self.outline.settings.split_size) {
            (Some(block), None) => sizes.within_blocks(block),
            _ => sizes,
        };
        let without_input = |(rows, _): &(&Rows, _)| {
            if let Rows::Nothing { tasks } = rows { tasks.map(u64::from) } else { None }
        };
        let maps = bytes / sizes.task + sources.iter().filter_map(without_input).sum::<u64>();
        if maps > limits::MAPPERS.into() {
            return Err(Failure::usage(format!(
                "{} would have more than {} maps",
                self.outline.label,
                limits::MAPPERS
            ))
            .hint("raise --split-size"));
        }
        let reducers = self.outline.settings.reducers.map_or(self.slots, u64::from);
        let (room, mut cuts) = (self.tasks.make_room(maps + reducers).await, Vec::new());
        for (rows, files) in sources {
            cuts.push(match (rows, files) {
                (_, Some((files, read))) => self.cut_files(files, read, sizes).await?,
                (Rows::Inline(rows), _) => {
                    Cut { maps: vec![MapInput::Inline(rows.clone())], ..Cut::default() }
                }
                (Rows::Nothing { tasks }, _) => Cut {
                    maps: vec![MapInput::Nothing; tasks.map_or(self.slots, u64::from) as usize],
                    ..Cut::default()
                },
                // In a dry run, an earlier step has no output yet.
                _ => Cut::default(),
            });
        }
        Ok((cuts, room))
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

    fn files_of<'a>(&'a self, rows: &'a Rows) -> Option<(&'a [FileRef], Arc<ReadPlan>)> {
        match rows {
            Rows::Input { files, read, .. } => Some((files, read.clone())),
            Rows::Step(step) => {
                let dataset = self.datasets.get(step)?;
                Some((&dataset.files, Arc::new(ReadPlan::pairs(&dataset.schema.kinds()))))
            }
            Rows::Inline(_) | Rows::Nothing { .. } => None,
        }
    }

    async fn cut_files(
        &self,
        files: &[FileRef],
        read: Arc<ReadPlan>,
        sizes: SplitSizes,
    ) -> Result<Cut> {
        let is_large = |file: &&FileRef| file.len > sizes.piece;
        let probe = |file: &FileRef| Task::Probe {
            file: file.clone(),
            read: read.clone(),
            split_size: sizes.piece,
        };
        let mut probed = self
            .tasks
            .run(Work::of(files.iter().filter(is_large).map(probe).collect()))
            .await?
            .into_iter();
        let (mut pieces, mut unsplittable) = (Vec::<Split>::new(), Vec::new());
        for file in files {
            match is_large(&file).then(|| probed.next()).flatten() {
                None => pieces.push(file.whole()),
                Some(Report::Probed(Probed::Splits(splits))) => pieces.extend(splits),
                Some(Report::Probed(Probed::Unsplittable(reason))) => {
                    pieces.push(file.whole());
                    unsplittable.push((file.clone(), reason));
                }
                Some(_) => return Err(wrong_report()),
            }
        }
        let maps = sizes
            .pack(pieces)
            .into_iter()
            .map(|splits| MapInput::Splits(read.clone(), splits.into()));
        Ok(Cut { maps: maps.collect(), unsplittable })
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

impl Cut {
    /// How much the maps may emit, for want of knowing the job.
    fn guess_bytes(&self) -> u64 {
        const COMPRESSION_RATIO: u64 = 4;
        const WITHOUT_INPUT: u64 = 4 << 20;
        let read =
            |map: &MapInput| if let MapInput::Nothing = map { WITHOUT_INPUT } else { map.bytes() };
        let unpacked = self.unsplittable.iter().map(|(file, _)| file.len * (COMPRESSION_RATIO - 1));
        self.maps.iter().map(read).chain(unpacked).sum()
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
