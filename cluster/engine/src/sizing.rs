//! How many tasks a step gets, and what each reads.

use mr_plan::{PartitionBy, ShufflePlan, Split};

use crate::outline::Outline;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

/// Opening a file takes about as long as working through this much of one.
const FILE_COST: u64 = 4 * KIB;

#[derive(Debug, Clone, Copy)]
pub struct SplitSizes {
    /// What one task reads.
    pub task: u64,
    /// What files are cut into. Tasks come out even when they are packed from smaller pieces.
    pub piece: u64,
}

impl SplitSizes {
    pub fn new(outline: &Outline, bytes: u64, files: usize, slots: u64) -> Self {
        if let Some(size) = outline.settings.split_size {
            return Self { task: size, piece: size };
        }
        // The more a task sees the better it aggregates, and each one loads the side datasets.
        // Otherwise small tasks even out the load.
        let wants_few = shrinks_in_maps(outline) || !outline.step.sides.is_empty();
        let least_waves = if wants_few { 1 } else { 4 };
        let cost = bytes + files as u64 * FILE_COST;
        let tasks = slots * cost.div_ceil(slots * 512 * MIB).max(least_waves);
        let task = cost.div_ceil(tasks).max(256 * KIB);
        Self { task, piece: (task / 16).max(256 * KIB) }
    }

    /// So that a node which has one block has all of a task's input.
    pub fn within_blocks(self, block: u64) -> Self {
        let task = block.div_ceil(block.div_ceil(self.task));
        if task < 256 * KIB { self } else { Self { task, piece: task } }
    }

    /// Deals pieces to tasks, in order. There is always a task, so that set-up and clean-up run.
    pub fn pack(self, pieces: Vec<Split>) -> Vec<Vec<Split>> {
        let mut tasks: Vec<Vec<Split>> = Vec::new();
        let (mut before, mut latest_task) = (0, None);
        for piece in pieces {
            let cost = piece.bytes() + if piece.start == 0 { FILE_COST } else { 0 };
            let task = Some((before + cost / 2) / self.task);
            before += cost;
            if std::mem::replace(&mut latest_task, task) != task {
                tasks.push(Vec::new());
            }
            let splits = tasks.last_mut().expect("the first piece starts a task");
            match splits.last_mut() {
                Some(last)
                    if last.file == piece.file && last.end == piece.start && piece.start > 0 =>
                {
                    last.end = piece.end
                }
                _ => splits.push(piece),
            }
        }
        if tasks.is_empty() { vec![Vec::new()] } else { tasks }
    }
}

/// How many reducers a step gets whose maps read about `bytes`, and how many partitions each has.
/// Their parts may go into a store with blocks of size `block`.
pub fn reducers(outline: &Outline, bytes: u64, slots: u64, block: Option<u64>) -> (u32, u32) {
    /// Sorting is quickest while a partition fits in the processor's cache.
    const SORTED_AT_ONCE: u64 = 4 * MIB;
    /// With more than this, each of a map's buffers would be too small to write well.
    const MOST_PARTITIONS: u64 = 2048;

    let by_range = outline.partition_by == Some(PartitionBy::Range);
    // In a store each part costs a round of syncs, and one that fits a block is not copied.
    let (waves, sorted_part) = match block {
        Some(block) => (2, (block / 4 * 3).clamp(16 * MIB, 256 * MIB)),
        None => (8, 256 * MIB),
    };
    let bytes_each = match () {
        // They may shrink little, so give each slot a few reducers before giving each much more.
        () if shrinks_in_maps(outline) => bytes.div_ceil(waves * slots).clamp(16 * MIB, 1024 * MIB),
        () if by_range => sorted_part,
        () => 4 * SORTED_AT_ONCE,
    };
    let busy_slots = bytes.div_ceil(MIB).clamp(1, slots);
    let chosen = match outline.step.mapped.key.len() {
        0 => 1,
        _ => bytes.div_ceil(bytes_each).clamp(1, MOST_PARTITIONS).next_multiple_of(busy_slots),
    };
    let reducers = outline.settings.reducers.map_or(chosen, u64::from);
    // With this many, a map's buffers take as much memory as a reducer's partition.
    let leanest = (bytes / ShufflePlan::LEAST_SEGMENT_BYTES as u64).isqrt();
    let partitions = match by_range && !shrinks_in_maps(outline) {
        true => bytes.div_ceil(SORTED_AT_ONCE).min(leanest).clamp(1, MOST_PARTITIONS),
        false => 1,
    };
    (reducers as u32, partitions.div_ceil(reducers) as u32)
}

/// The keys that cut sorted `samples` into even partitions.
pub fn bounds(mut samples: Vec<Vec<u8>>, partitions: usize) -> Vec<Vec<u8>> {
    samples.sort_unstable();
    (1..partitions)
        .filter_map(|cut| samples.get(cut * samples.len() / partitions).cloned())
        .collect()
}

fn shrinks_in_maps(outline: &Outline) -> bool {
    outline.step.folds.is_some() || outline.step.combiner.is_some()
}
