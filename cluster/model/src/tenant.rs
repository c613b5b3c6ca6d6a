//! What a tenant may use, and what the admin can do to it.

use std::{
    fmt,
    num::NonZero,
    ops::{Index, IndexMut},
    time::Duration,
};

use mr_plan::{Failure, Result, show_size};
use serde::{Deserialize, Serialize};

use crate::{StorePath, TenantId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Quota {
    /// Bytes, with every copy counted and equal blocks counted once.
    Storage,
    /// Files and folders. Each block of a file after its first counts as one more.
    Files,
    /// Bytes of temporary files on one node.
    Scratch,
    /// Bytes, over all running tasks.
    Memory,
    Slots,
    /// Jobs that have not ended.
    Jobs,
    /// Seconds that tasks hold a slot, in one day.
    CpuTime,
    /// To one node, in a second.
    Requests,
}

/// An amount for each [`Quota`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amounts([u64; Quota::ALL.len()]);

/// What every node has to know of a tenant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub name: String,
    /// Its part of a busy cluster, against the others' weights.
    pub weight: u32,
    pub quotas: Amounts,
    /// Which tokens are good. Revoking raises it.
    pub login: u32,
    pub is_revoked: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum TenantChange {
    Add(TenantId, Terms),
    Set(Terms),
    /// Voids its tokens and cancels its jobs. Its files stay. The admin only changes tokens.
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

impl Quota {
    pub const ALL: [Self; 8] = [
        Self::Storage,
        Self::Files,
        Self::Scratch,
        Self::Memory,
        Self::Slots,
        Self::Jobs,
        Self::CpuTime,
        Self::Requests,
    ];
    pub const UNLIMITED: u64 = u64::MAX;

    /// As the flag of `mr tenant set` spells it.
    pub fn name(self) -> &'static str {
        ["storage", "files", "scratch", "memory", "slots", "jobs", "cpu-time", "requests"]
            [self as usize]
    }

    pub fn show(self, amount: u64) -> String {
        match self {
            _ if amount == Self::UNLIMITED => "unlimited".into(),
            Self::Storage | Self::Scratch | Self::Memory => show_size(amount).to_string(),
            Self::CpuTime if amount >= 36_000 => format!("{}h", amount / 3600),
            Self::CpuTime => humantime::format_duration(Duration::from_secs(amount)).to_string(),
            Self::Files | Self::Slots | Self::Jobs | Self::Requests => amount.to_string(),
        }
    }

    fn for_newcomers(self) -> u64 {
        match self {
            Self::Storage => 1 << 40,
            Self::Files => 1_000_000,
            Self::Scratch => 200 << 30,
            Self::Memory => 16 << 40,
            Self::Slots => 10_000,
            Self::Jobs => 100,
            Self::CpuTime => 10_000 * 3600,
            Self::Requests => 5000,
        }
    }
}

impl Account {
    pub fn new(name: &str) -> Self {
        let quotas = Amounts(Quota::ALL.map(Quota::for_newcomers));
        Self { name: name.into(), weight: 1, quotas, login: 0, is_revoked: false }
    }

    pub fn admin() -> Self {
        Self { quotas: Amounts([Quota::UNLIMITED; _]), ..Self::new("admin") }
    }

    pub fn check(&self, quota: Quota, wanted: u64) -> Result<()> {
        if wanted > self.quotas[quota] { Err(self.refusal(quota)) } else { Ok(()) }
    }

    pub fn refusal(&self, quota: Quota) -> Failure {
        let (name, limit) = (&self.name, quota.show(self.quotas[quota]));
        let unit = match quota {
            Quota::Scratch => " on a node",
            Quota::CpuTime => " a day",
            Quota::Requests => " a second",
            _ => "",
        };
        Failure::job(format!("this is over tenant {name}'s {quota} quota of {limit}{unit}"))
            .hint(format!("the cluster's admin can raise it: mr tenant set {name} --{quota} ..."))
    }
}

impl Index<Quota> for Amounts {
    type Output = u64;

    fn index(&self, quota: Quota) -> &u64 {
        &self.0[quota as usize]
    }
}

impl IndexMut<Quota> for Amounts {
    fn index_mut(&mut self, quota: Quota) -> &mut u64 {
        &mut self.0[quota as usize]
    }
}

impl fmt::Display for Quota {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
