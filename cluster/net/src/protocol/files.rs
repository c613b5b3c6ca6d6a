//! A tenant's namespace. All of these go to the leader.

use mr_model::{Change, LeaseId, RequestId, StorePath};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GetDefaults;

/// Takes effect once, however often it is sent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Apply {
    pub id: RequestId,
    pub change: Change,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KeepLease(pub LeaseId);

/// The reply is `None` if there is no such path. Otherwise pages follow until an empty one: the
/// path itself and then what it holds, in the order of names, all as of one moment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct List {
    pub path: StorePath,
    /// How many levels of folders to go into.
    pub depth: u8,
}
