//! The catalog's content, and what each entry of the log does to it. There is no I/O here.

mod deeds;
mod jobs;
mod namespace;
mod needs;
mod recent;
mod staging;
mod tenants;
#[cfg(test)]
mod tests;
mod tree;

use std::{collections::BTreeMap, time::Duration};

use mr_model::{
    Account, Change, JobId, Layout, Member, NodeId, Profile, RequestId, Roster, Secret, Stored,
    TenantChange, TenantId, Timestamp, random_bytes, revoked,
};
use mr_net::{Authority, Credentials, Role};
use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};

pub use self::{
    jobs::{Job, JobChange, Jobs, Moves},
    namespace::{Lease, Namespace, check_writable, lapsed},
    needs::Needs,
    tenants::Tenant,
    tree::Entry,
};
use self::{needs::Counter, recent::Recent};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    /// No node writes a format that came after this version of the cluster.
    pub version: u32,
    pub authority: Authority,
    pub defaults: Layout,
    pub roster: Roster,
    pub tenants: BTreeMap<TenantId, Tenant>,
    recent: Recent,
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
    SetDefaults(Layout),
    Job(JobId, JobChange),
    /// Slot time that the tenant's tasks have used.
    Spend(Duration),
    /// For the tenant of this name.
    Tenant(String, TenantChange),
    /// For the audit log alone.
    Note(String),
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
        let mut state = Self {
            version: Self::VERSION,
            authority: Authority::create()?,
            roster: Roster { pass_key: Secret(random_bytes()), ..Roster::default() },
            ..Self::default()
        };
        state.add_tenant(TenantId::ADMIN, Account::admin(), &mut Needs::default());
        Ok(state)
    }

    pub fn tenant(&self, id: TenantId) -> Result<&Tenant> {
        self.tenants.get(&id).ok_or_else(revoked)
    }

    /// With a new key, and the nodes that are best asked first.
    pub fn credentials(&self, role: Role, life: Duration) -> Result<Credentials> {
        const CONTACTS: usize = 8;
        self.authority.credentials(role, life, self.roster.contacts().take(CONTACTS).collect())
    }

    pub fn token_for(&self, tenant: TenantId) -> Result<Credentials> {
        self.credentials(Role::Tenant(tenant, self.roster.account(tenant)?.login), Authority::LIFE)
    }

    /// For a restore. `known` may be later than this state: who has joined, left or been revoked
    /// since stays so.
    pub fn start_epoch(&mut self, known: Roster) {
        let epoch = self.roster.epoch.max(known.epoch) + 1;
        if known.edition() > self.roster.edition() {
            (self.roster.members, self.roster.last_node) = (known.members, known.last_node);
            for (id, account) in &mut self.roster.accounts {
                match known.accounts.get(id) {
                    Some(later) => *account = later.clone(),
                    None => (account.login, account.is_revoked) = (account.login + 1, true),
                }
            }
        }
        self.roster.epoch = epoch;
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
        for (&tenant, account) in &self.roster.accounts {
            let mut counter = Counter { needs: &mut needs, tenant, account };
            self.tenants[&tenant].trees().for_each(|(entry, held)| counter.add(entry, held));
        }
        needs
    }

    pub(crate) fn apply(&mut self, proposal: Proposal, needs: &mut Needs) -> Result<Applied> {
        let Proposal { id, tenant, time, command } = proposal;
        if let Some(applied) = self.recent.get(tenant, id) {
            return Ok(applied);
        }
        let mut applied = Applied::Done;
        let account = self.roster.account(tenant)?;
        let own = self.tenants.get_mut(&tenant).ok_or_else(revoked)?;
        let deed = deeds::describe(&command, own);
        let mut counter = Counter { needs, tenant, account };
        match command {
            Command::Files(change) => own.files.apply(change, time, &mut counter)?,
            Command::Job(_, JobChange::Submit { .. }) if account.is_revoked => {
                return Err(revoked());
            }
            Command::Job(job, change) => {
                own.jobs.apply(job, change, &mut own.files, time, &mut counter)?;
            }
            Command::Spend(spent) => own.spend(spent, time),
            Command::Tenant(name, change) => self.change_tenant(&name, change, time, needs)?,
            Command::Note(_) => {}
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
        if let Some((own, deed)) = self.tenants.get_mut(&tenant).zip(deed) {
            own.note(time, deed);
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
