//! The catalog's content, and what each entry of the log does to it. There is no I/O here.

mod namespace;
mod needs;
mod recent;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;

use mr_model::{
    Change, Defaults, Member, NodeId, Profile, RequestId, Roster, Secret, Stored, TenantId,
    Timestamp, random_bytes,
};
use mr_net::Authority;
use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};

pub use self::{
    namespace::{Lease, Namespace, lapsed, not_found},
    needs::Needs,
    tree::Entry,
};
use self::{needs::Counter, recent::Recent};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    /// No node writes a format that came after this version of the cluster.
    pub version: u32,
    pub authority: Authority,
    pub defaults: Defaults,
    pub roster: Roster,
    pub tenants: BTreeMap<TenantId, Tenant>,
    recent: Recent,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tenant {
    pub name: String,
    pub files: Namespace,
}

/// An entry of the log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub id: RequestId,
    pub tenant: TenantId,
    /// By the leader's clock.
    pub time: Timestamp,
    pub command: Command,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Command {
    Files(Change),
    Join(Profile),
    Describe(NodeId, Profile),
    Drain(NodeId),
    Remove(NodeId),
    SetDefaults(Defaults),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Applied {
    Done,
    Joined(NodeId),
}

impl Stored for State {
    const NAME: &str = "catalog";
    const VERSION: u32 = 1;
}

impl Stored for Proposal {
    const NAME: &str = "proposal";
    const VERSION: u32 = 1;
}

impl State {
    /// A cluster that has an admin and no nodes.
    pub fn new() -> Result<Self> {
        let admin = Tenant { name: "admin".into(), ..Tenant::default() };
        Ok(Self {
            version: Self::VERSION,
            authority: Authority::create()?,
            roster: Roster { pass_key: Secret(random_bytes()), ..Roster::default() },
            tenants: [(TenantId::ADMIN, admin)].into(),
            ..Self::default()
        })
    }

    pub fn tenant(&self, id: TenantId) -> Result<&Tenant> {
        self.tenants.get(&id).ok_or_else(unknown_tenant)
    }

    pub fn add_member(&mut self, profile: Profile) -> NodeId {
        self.roster.last_node.0 += 1;
        self.describe(self.roster.last_node, profile);
        self.roster.last_node
    }

    pub fn describe(&mut self, node: NodeId, profile: Profile) {
        let is_leaving = self.roster.members.get(&node).is_some_and(|member| member.is_leaving);
        self.roster.members.insert(node, Member { profile, is_leaving });
        self.roster.version += 1;
    }

    pub(crate) fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        for (&tenant, Tenant { files, .. }) in &self.tenants {
            files.count(&mut Counter { needs: &mut needs, tenant });
        }
        needs
    }

    pub(crate) fn apply(&mut self, proposal: Proposal, needs: &mut Needs) -> Result<Applied> {
        let Proposal { id, tenant, time, command } = proposal;
        if let Some(applied) = self.recent.get(tenant, id) {
            return Ok(applied);
        }
        let mut applied = Applied::Done;
        match command {
            Command::Files(change) => {
                let files = &mut self.tenants.get_mut(&tenant).ok_or_else(unknown_tenant)?.files;
                files.apply(change, time, &mut Counter { needs, tenant })?;
            }
            Command::Join(profile) => applied = Applied::Joined(self.add_member(profile)),
            Command::Describe(node, profile) => {
                self.member(node)?;
                self.describe(node, profile);
            }
            Command::Drain(node) => {
                let mut others = self.roster.members.iter().filter(|(id, _)| **id != node);
                let is_last = others.all(|(_, member)| member.is_leaving);
                let member = self.member(node)?;
                if is_last {
                    return Err(Failure::job(format!("node {node} is the cluster's last")));
                }
                member.is_leaving = true;
                self.roster.version += 1;
            }
            Command::Remove(node) => {
                self.roster.members.remove(&node);
                self.roster.version += 1;
            }
            Command::SetDefaults(defaults) => self.defaults = defaults,
        }
        self.recent.insert(tenant, id, time, applied);
        Ok(applied)
    }

    fn member(&mut self, node: NodeId) -> Result<&mut Member> {
        self.roster.members.get_mut(&node).ok_or_else(|| {
            Failure::job(format!("there is no node {node}")).hint("`mr cluster status` lists them")
        })
    }
}

fn unknown_tenant() -> Failure {
    Failure::job("the cluster does not know this login").hint("ask its admin for a new one")
}
