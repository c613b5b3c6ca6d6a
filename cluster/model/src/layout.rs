use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};

use crate::limits;

/// How a file is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub block_size: u32,
    pub copies: u8,
}

impl Default for Layout {
    fn default() -> Self {
        Self { block_size: 64 << 20, copies: 3 }
    }
}

pub fn check_block_size(bytes: u64) -> Result<u32> {
    let most = mr_plan::show_size(*limits::BLOCK_BYTES.end());
    (limits::BLOCK_BYTES.contains(&bytes).then_some(bytes as u32))
        .ok_or_else(|| Failure::usage(format!("a block has from one byte to {most}")))
}

pub fn check_copies(copies: u8) -> Result<()> {
    let (least, most) = limits::COPIES.into_inner();
    limits::COPIES
        .contains(&copies)
        .ok_or_else(|| Failure::usage(format!("a file has from {least} to {most} copies")))
}
