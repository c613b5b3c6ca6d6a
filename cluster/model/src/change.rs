//! What a tenant can do to its namespace, and the admin to a tenant.

use std::num::NonZero;

use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};

use crate::{Block, LeaseId, Quota, StorePath, StoredFile, TenantId, limits};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// Takes out a lease, under which files are put together where no one sees them.
    Begin {
        lease: LeaseId,
        folder: StorePath,
        existing: Existing,
    },
    /// Adds to those files, which pins their blocks. A failure ends the lease.
    Stage {
        lease: LeaseId,
        pieces: Vec<Piece>,
    },
    /// Makes all that was staged appear in the lease's folder, at once.
    Commit(LeaseId),
    Release(LeaseId),
    MakeFolder(StorePath),
    Move {
        from: StorePath,
        to: StorePath,
        existing: Existing,
    },
    Remove {
        path: StorePath,
        is_recursive: bool,
    },
    SetCopies {
        path: StorePath,
        copies: u8,
    },
}

/// What to do about a file or folder that is already there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Existing {
    Refuse,
    Replace,
    /// Replace the folders that are written to, and keep the others.
    ReplaceWritten,
}

/// A folder, or a file's next blocks. The path starts at the lease's folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Piece {
    Folder(StorePath),
    File { path: StorePath, owner: TenantId, copies: u8, blocks: Vec<Block> },
}

/// An entry of a listing. One that is no file is a folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub path: StorePath,
    pub file: Option<StoredFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum TenantChange {
    Add(TenantId, Terms),
    Set(Terms),
    /// Voids its tokens and cancels its jobs. Its files stay.
    Revoke,
    /// Lets it have new tokens.
    Restore,
    Delete,
    /// Lets it read one of the admin's folders.
    Share(StorePath),
    Unshare(StorePath),
}

/// What is not given stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub weight: Option<NonZero<u32>>,
    pub quotas: Vec<(Quota, u64)>,
}

/// Marks a job's result as whole.
pub const SUCCESS: &str = "_SUCCESS";
/// The bad rows that a job skipped.
pub const REJECTS: &str = "_rejects.jsonl";

pub fn is_part(name: &[u8]) -> bool {
    name.starts_with(b"part-")
}

/// Whether [`Existing::ReplaceWritten`] lets go of an old file. A subfolder that is written to is
/// replaced whole, but the top one loses only what the run before has put there.
pub fn is_outdated(name: &[u8], is_top: bool, is_folder_written: bool) -> bool {
    let is_note = [SUCCESS, REJECTS].iter().any(|note| note.as_bytes() == name);
    if is_top { is_note || (is_folder_written && is_part(name)) } else { is_folder_written }
}

pub fn check_block_size(bytes: u64) -> Result<u32> {
    let most = mr_plan::show_size(*limits::BLOCK_BYTES.end());
    (limits::BLOCK_BYTES.contains(&bytes).then_some(bytes as u32))
        .ok_or_else(|| Failure::usage(format!("a block has from one byte to {most}")))
}

pub fn check_copies(copies: u8) -> Result<()> {
    let (least, most) = limits::COPIES.into_inner();
    (limits::COPIES.contains(&copies).then_some(()))
        .ok_or_else(|| Failure::usage(format!("a file has from {least} to {most} copies")))
}
