//! The work that a worker is given. A task and its files decide its result, so reruns repeat.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    Answer, FileRef, Fold, Heading, Kind, PackedRows, Question, ReadOptions, ReadPlan, Schema,
    Shape, Split, StepId, WriteOptions,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Task {
    /// Turns a module into native code.
    Compile {
        module: FileRef,
    },
    /// Finds out what kind of module it is.
    Inspect {
        module: FileRef,
    },
    /// Runs the driver as far as the answers reach, or only until it has described itself.
    Drive {
        job: Arc<JobPlan>,
        describe_only: bool,
    },
    /// Cuts a file into splits of about `split_size` bytes.
    Probe {
        file: FileRef,
        read: Arc<ReadPlan>,
        split_size: u64,
    },
    /// Runs a mapper on a little of its input, and reports up to `keys` of the keys it emits.
    Sample {
        map: MapTask,
        keys: usize,
    },
    Map(MapTask),
    Reduce(ReduceTask),
    /// Reads a step's output for the driver.
    Collect(Dataset),
    /// Finds the line of each offset, which ascend.
    Locate {
        file: FileRef,
        options: ReadOptions,
        offsets: Vec<u64>,
    },
}

/// What all of a job's guests can see.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobPlan {
    /// The compiled module.
    pub code: FileRef,
    /// Any modules in it are compiled too.
    pub shape: Shape,
    pub params: BTreeMap<String, String>,
    pub input_names: Vec<String>,
    pub side_files: BTreeMap<String, FileRef>,
    /// What the driver has asked so far, in order.
    pub record: Vec<Arc<(Question, Answer)>>,
    pub outputs: BTreeMap<String, Vec<Heading>>,
    pub seed: u64,
    /// Since the Unix epoch. Guests' clocks start here.
    pub submitted: Duration,
    /// What one task may use: its guest and its shuffle buffers.
    pub memory: u64,
    pub max_bad_rows: u64,
    /// The result will be one stream, not a folder of files.
    pub streamed: bool,
    /// What its tasks write is copied into a store, not synced where it is.
    pub is_copied_to_store: bool,
}

/// A step with every choice made.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StepPlan {
    pub job: Arc<JobPlan>,
    pub id: StepId,
    pub mapped: Schema,
    pub shuffle: Option<ShufflePlan>,
    pub reducer: Option<String>,
    pub destination: Destination,
    pub headings: Vec<Heading>,
    /// How it writes its part of the result, named outputs included.
    pub write: WriteOptions,
    pub sides: BTreeMap<String, Dataset>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Destination {
    /// `pairs` files for later steps or the driver.
    Dataset,
    /// The main output, or a named folder.
    Result(Option<String>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ShufflePlan {
    pub folds: Option<Vec<Fold>>,
    pub combiner: Option<String>,
    pub combine_runs: u32,
    pub sort_values: bool,
    pub partitioning: Partitioning,
    pub reducers: u32,
    /// Under range partitioning a reducer sorts several small partitions in turn.
    pub partitions_per_reducer: u32,
    /// One task's buffers.
    pub memory: u64,
    /// Keys the aggregation table's hash, so that a job cannot choose keys that collide.
    pub table_key: [u64; 2],
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Partitioning {
    /// By this many leading key fields.
    Hash {
        fields: usize,
    },
    /// The least encoded key of each partition but the first, ascending.
    Range {
        bounds: Vec<Vec<u8>>,
    },
    Index,
}

/// A finished step's rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dataset {
    pub schema: Schema,
    pub files: Vec<FileRef>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MapTask {
    pub step: Arc<StepPlan>,
    pub position: Position,
    pub mapper: Option<String>,
    pub input: MapInput,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum MapInput {
    Splits(Arc<ReadPlan>, Arc<[Split]>),
    Inline(Arc<PackedRows>),
    Nothing,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReduceTask {
    pub step: Arc<StepPlan>,
    pub position: Position,
    /// Every map's output, in task order.
    pub maps: Arc<[FileRef]>,
}

/// A task's number, and how many its stage has.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Position {
    pub index: u32,
    pub count: u32,
}

impl Task {
    /// Only tasks that run a guest have one.
    pub fn job(&self) -> Option<&JobPlan> {
        match self {
            Self::Drive { job, .. } => Some(job),
            Self::Sample { map, .. } | Self::Map(map) => Some(&map.step.job),
            Self::Reduce(reduce) => Some(&reduce.step.job),
            _ => None,
        }
    }

    /// Its job, if it runs any of that job's code.
    pub fn job_mut(&mut self) -> Option<&mut JobPlan> {
        let step = match self {
            Self::Drive { job, .. } => return Some(Arc::make_mut(job)),
            Self::Sample { map, .. } | Self::Map(map) => &mut map.step,
            Self::Reduce(reduce) => &mut reduce.step,
            _ => return None,
        };
        Some(Arc::make_mut(&mut Arc::make_mut(step).job))
    }

    /// The only files it may open.
    pub fn files(&self) -> Vec<&FileRef> {
        match self {
            Self::Compile { module: file }
            | Self::Inspect { module: file }
            | Self::Probe { file, .. }
            | Self::Locate { file, .. } => {
                vec![file]
            }
            Self::Drive { job, .. } => job.files().collect(),
            Self::Sample { map, .. } | Self::Map(map) => {
                map.step.files().chain(map.input.splits().iter().map(|split| &split.file)).collect()
            }
            Self::Reduce(reduce) => reduce.step.files().chain(reduce.maps.iter()).collect(),
            Self::Collect(dataset) => dataset.files.iter().collect(),
        }
    }
}

impl JobPlan {
    pub fn modules(&self) -> impl Iterator<Item = &FileRef> {
        self.shape.modules().chain([&self.code])
    }

    fn files(&self) -> impl Iterator<Item = &FileRef> {
        self.side_files.values().chain(self.modules())
    }
}

impl StepPlan {
    /// The fields that its mappers emit.
    pub fn mapped_kinds(&self) -> Vec<Kind> {
        let by_index =
            self.shuffle.as_ref().filter(|plan| plan.partitioning == Partitioning::Index);
        by_index.map(|_| Kind::Int).into_iter().chain(self.mapped.kinds()).collect()
    }

    /// What is left of the task's memory for its guests.
    pub fn guest_memory(&self) -> u64 {
        self.job.memory - self.shuffle.as_ref().map_or(0, |shuffle| shuffle.memory)
    }

    fn files(&self) -> impl Iterator<Item = &FileRef> {
        self.job.files().chain(self.sides.values().flat_map(|side| &side.files))
    }
}

impl Dataset {
    pub fn read_plan(&self) -> Arc<ReadPlan> {
        Arc::new(ReadPlan::pairs(&self.schema.kinds()))
    }
}

impl ShufflePlan {
    /// What a map tries to gather for each partition, so that a disk can read it back at speed.
    pub const LEAST_SEGMENT_BYTES: usize = 32 << 10;

    pub fn partitions(&self) -> u32 {
        self.reducers * self.partitions_per_reducer
    }
}

impl MapInput {
    pub fn splits(&self) -> &[Split] {
        match self {
            Self::Splits(_, splits) => splits,
            Self::Inline(_) | Self::Nothing => &[],
        }
    }

    pub fn bytes(&self) -> u64 {
        self.splits().iter().map(Split::bytes).sum()
    }
}
