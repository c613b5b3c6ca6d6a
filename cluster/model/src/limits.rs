//! Every fixed limit of the store and the protocol.

use std::ops::RangeInclusive;

pub const NAME_BYTES: usize = 255;
pub const PATH_BYTES: usize = 4096;
pub const PATH_DEPTH: usize = 128;

pub const BLOCK_BYTES: RangeInclusive<u64> = 1..=1 << 30;
pub const BLOCKS_PER_FILE: usize = 1 << 20;
pub const COPIES: RangeInclusive<u8> = 1..=16;
/// Of a job's journal and report.
pub const RECORD_COPIES: u8 = 3;

/// A tenant's puts that have not ended.
pub const LEASES: usize = 1000;
/// Of one tenant. The oldest are forgotten.
pub const ENDED_JOBS: usize = 1000;
pub const AUDIT_ENTRIES: usize = 10_000;
pub const AUDIT_BYTES: usize = 1000;
/// What one job may log. The rest is dropped.
pub const JOB_LOG_BYTES: usize = 4 << 20;
pub const ATTEMPTS_IN_HISTORY: usize = 200_000;
pub const HEAVY_KEYS: usize = 5;
/// A job's settings and the names of its inputs.
pub const JOB_REQUEST_BYTES: u64 = 128 << 20;

/// Of one tenant, to one node.
pub const CONNECTIONS: usize = 128;
pub const OPEN_REQUESTS: usize = 256;
/// A message from anyone but a node.
pub const REQUEST_BYTES: usize = 1 << 20;
/// A message from a node, which may hold the whole catalog.
pub const NODE_MESSAGE_BYTES: usize = u32::MAX as usize;
/// The blocks that one request names.
pub const BLOCKS_PER_REQUEST: usize = 4096;
