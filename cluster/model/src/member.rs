use std::{collections::BTreeMap, fmt, net::SocketAddr};

use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};

use crate::{Account, NodeId, Stored, TenantId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Contact {
    pub id: NodeId,
    pub address: SocketAddr,
}

/// What a node says about itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub address: SocketAddr,
    pub rack: String,
    pub data_dir: String,
    pub slots: u16,
    /// The cores of its machine, if its slots are a share of them that has been rounded up.
    pub shared_cores: Option<u16>,
    /// What its tasks may use together.
    pub memory: u64,
    /// Its workers can shut themselves in. Otherwise it runs only the admin's tasks.
    pub is_confined: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub profile: Profile,
    /// Its blocks are moving to the others.
    pub is_leaving: bool,
}

/// The part of the catalog that every node keeps a copy of.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    /// Raised by each restore from a backup.
    pub epoch: u64,
    /// Raised by each change.
    pub version: u64,
    pub members: BTreeMap<NodeId, Member>,
    /// The highest id given out. A node up to it that is no member has been removed.
    pub last_node: NodeId,
    pub accounts: BTreeMap<TenantId, Account>,
    pub pass_key: Secret<[u8; 32]>,
}

/// Keeps a key out of logs.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret<T>(pub T);

impl Roster {
    pub fn contact(&self, id: NodeId) -> Option<Contact> {
        Some(Contact { id, address: self.members.get(&id)?.profile.address })
    }

    pub fn contacts(&self) -> impl Iterator<Item = Contact> {
        self.members.iter().map(|(&id, member)| Contact { id, address: member.profile.address })
    }

    pub fn account(&self, tenant: TenantId) -> Result<&Account> {
        self.accounts.get(&tenant).ok_or_else(revoked)
    }

    pub fn has_removed(&self, node: NodeId) -> bool {
        node <= self.last_node && !self.members.contains_key(&node)
    }

    /// Later rosters have greater ones.
    pub fn edition(&self) -> (u64, u64) {
        (self.epoch, self.version)
    }
}

pub fn revoked() -> Failure {
    Failure::job("this login has been revoked").hint("ask the cluster's admin for a new token")
}

impl Stored for Roster {
    const NAME: &str = "roster";
    const VERSION: u32 = 1;
}

impl fmt::Display for Contact {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "node {} ({})", self.id, self.address)
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("(secret)")
    }
}
