//! Every fixed limit on what a job may read, emit or make the host keep.

use std::time::Duration;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

pub const MODULE_BYTES: u64 = 256 << 20;
pub const COMPILE_TIME: Duration = Duration::from_secs(600);

/// Compiling takes about a second for each MiB.
pub fn compile_cpu_time(module_bytes: u64) -> Duration {
    Duration::from_secs(10 + 20 * module_bytes / MIB as u64)
}

pub fn compile_bytes(module_bytes: u64) -> u64 {
    (2 << 30) + 64 * module_bytes
}

/// All of a worker, when its task has this much for its guest and its shuffle. Buffers that grow
/// by doubling may have reserved twice what they hold.
pub fn worker_bytes(task_memory: Option<u64>) -> u64 {
    task_memory.unwrap_or(1 << 30).saturating_mul(2).saturating_add(1 << 30)
}

/// What a compressed file may hold. No gzip file can reach it.
pub fn unpacked_bytes(packed: u64) -> u64 {
    packed.saturating_mul(2000).saturating_add(2 << 30)
}

/// One message between a node and a worker.
pub const CHANNEL_BYTES: u32 = 1 << 30;
/// The compiled modules of one user or tenant. Past it, those used longest ago go.
pub const CACHE_BYTES: u64 = 2 << 30;

/// Of one guest.
pub const MEMORIES: usize = 32;
/// What 32-bit addresses reach.
pub const ONE_MEMORY_BYTES: u64 = 4 << 30;
/// A guest's tables, and again its instances.
pub const TABLES: usize = 10_000;
pub const STACK_BYTES: usize = MIB;
/// A job's handles to resources, and how many of those may be WASI's.
pub const HANDLES: usize = 100_000;
pub const WASI_HANDLES: usize = 10_000;
/// What a job may ask of WASI in one call.
pub const RANDOM_BYTES: u64 = 64 << 20;
/// What a command may have open.
pub const COMMAND_FILES: usize = 1024;

/// One line or record of a text format.
pub const RECORD_BYTES: usize = 256 * MIB;
/// The fields of one emitted batch, overlaps counted in full; also one whole file read as a row.
pub const BATCH_BYTES: usize = 1024 * MIB;
pub const FIELDS: usize = 4096;

pub const STEPS: usize = 10_000;
/// Results a driver may ask for. Each one that is new costs a replay.
pub const QUESTIONS: usize = 20_000;
/// Rows that pass through the driver, by `collect` or `map-rows`, in one job.
pub const DRIVER_BYTES: usize = 256 * MIB;
pub const REDUCERS: u32 = 100_000;
/// Mappers of one step.
pub const MAPPERS: u32 = 1_000_000;

/// Counters, and again totals, of one step.
pub const COUNTERS: usize = 10_000;
/// Named outputs of one job, those chosen at run time included.
pub const OUTPUTS: usize = 100_000;
/// The name of a step, entry, parameter, counter or output.
pub const NAME_BYTES: usize = 255;
/// What one task may log. The rest is dropped.
pub const LOG_BYTES: usize = MIB;
/// A message from a guest; longer ones are cut.
pub const MESSAGE_BYTES: usize = 16 * KIB;
/// The counters, totals, named parts and bad rows of a job's steps, and of its tasks until their
/// step ends.
pub const KEPT_BYTES: usize = 256 * MIB;
