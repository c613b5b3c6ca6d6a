//! What a tenant can do to its namespace.

use serde::{Deserialize, Serialize};

use crate::{Block, LeaseId, StorePath, StoredFile, TenantId};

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
