//! Every fixed limit on what a job may read, emit or make the host keep.

use std::time::Duration;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

pub const MODULE_BYTES: u64 = 256 << 20;
pub const COMPILE_TIME: Duration = Duration::from_secs(600);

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
/// The rejected rows of one job.
pub const REJECT_BYTES: usize = 256 * MIB;
