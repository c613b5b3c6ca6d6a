//! Tenants, and what the admin does to them.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use mr_model::{Account, StorePath, TenantChange, TenantId, Timestamp, limits};
use mr_plan::{Failure, Result, unknown_name};
use serde::{Deserialize, Serialize};

use super::{
    Entry, Jobs, Namespace, Needs, State,
    needs::{Counter, Held},
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tenant {
    pub files: Namespace,
    pub jobs: Jobs,
    /// The admin's folders that it may read, by their names in [`StorePath::SHARED`].
    pub shares: BTreeMap<String, StorePath>,
    /// What it has done of late.
    pub audit: VecDeque<(Timestamp, String)>,
    /// The day, and the slot time of its tasks on that day.
    spent: (u64, Duration),
}

impl Tenant {
    pub fn spent_today(&self, now: Timestamp) -> Duration {
        if self.spent.0 == now.day() { self.spent.1 } else { Duration::ZERO }
    }

    pub(super) fn spend(&mut self, time: Duration, now: Timestamp) {
        self.spent = (now.day(), self.spent_today(now) + time);
    }

    pub(super) fn note(&mut self, now: Timestamp, mut deed: String) {
        deed.truncate(deed.floor_char_boundary(limits::AUDIT_BYTES));
        self.audit.push_back((now, deed));
        self.audit.drain(..self.audit.len().saturating_sub(limits::AUDIT_ENTRIES));
    }

    /// All that it refers to.
    pub(super) fn trees(&self) -> impl Iterator<Item = (&Entry, Held)> {
        let staged = self.files.leases.values().map(|lease| &lease.staged);
        let pinned = staged.chain(self.jobs.0.values().map(|job| &job.files));
        pinned.map(|entry| (entry, Held::Pinned)).chain([(&self.files.root, Held::Committed)])
    }
}

impl State {
    pub fn tenant_named(&self, name: &str) -> Result<TenantId> {
        let accounts = &self.roster.accounts;
        let found = accounts.iter().find(|(_, account)| account.name == name);
        let names = accounts.values().map(|account| account.name.as_str());
        found.map(|(id, _)| *id).ok_or_else(|| unknown_name("tenant", name, names))
    }

    /// The folders that are shared with `tenant`, by name.
    pub fn shared_with(&self, tenant: &Tenant) -> BTreeMap<String, Entry> {
        let admin = &self.tenants[&TenantId::ADMIN].files.root;
        let entry = |(name, path): (&String, _)| Some((name.clone(), admin.get(path)?.clone()));
        tenant.shares.iter().filter_map(entry).collect()
    }

    pub(super) fn add_tenant(&mut self, id: TenantId, account: Account, needs: &mut Needs) {
        let tenant = Tenant::default();
        Counter { needs, tenant: id, account: &account }.add(&tenant.files.root, Held::Committed);
        self.tenants.insert(id, tenant);
        self.roster.accounts.insert(id, account);
    }

    pub(super) fn change_tenant(
        &mut self,
        name: &str,
        change: TenantChange,
        now: Timestamp,
        needs: &mut Needs,
    ) -> Result<()> {
        let id = match (&change, self.tenant_named(name)) {
            (TenantChange::Add(id, _), Err(_)) if !self.tenants.contains_key(id) => *id,
            (TenantChange::Add(..), _) => {
                return Err(Failure::job(format!("tenant {name} exists already"))
                    .hint(format!("`mr tenant token {name}` gives it another token")));
            }
            (TenantChange::Set(_) | TenantChange::Revoke | TenantChange::Restore, found) => found?,
            (_, Ok(TenantId::ADMIN)) => {
                return Err(Failure::usage("name a tenant other than admin"));
            }
            (_, found) => found?,
        };
        match &change {
            TenantChange::Add(..) => {
                check_tenant_name(name)?;
                self.add_tenant(id, Account::new(name), needs);
            }
            TenantChange::Share(path) => {
                self.tenants[&TenantId::ADMIN]
                    .files
                    .root
                    .get(path)
                    .ok_or_else(|| path.not_found())?;
            }
            _ => {}
        }
        let account = self.roster.accounts.get_mut(&id).expect("it has been found or added");
        let tenant = self.tenants.get_mut(&id).expect("every account has a tenant");
        match change {
            TenantChange::Add(_, terms) | TenantChange::Set(terms) => {
                account.weight = terms.weight.map_or(account.weight, u32::from);
                terms.quotas.into_iter().for_each(|(quota, amount)| account.quotas[quota] = amount);
            }
            // No one could let the admin back in.
            TenantChange::Revoke if id == TenantId::ADMIN => account.login += 1,
            TenantChange::Revoke => {
                (account.login, account.is_revoked) = (account.login + 1, true);
                tenant.jobs.cancel_all(now, &mut Counter { needs, tenant: id, account });
            }
            TenantChange::Restore => account.is_revoked = false,
            TenantChange::Delete => {
                let mut counter = Counter { needs, tenant: id, account };
                tenant.trees().for_each(|(entry, held)| counter.remove(entry, held));
                self.tenants.remove(&id);
                self.roster.accounts.remove(&id);
                self.recent.forget(id);
            }
            TenantChange::Share(path) => {
                let name =
                    path.name().ok_or_else(|| Failure::usage("the root cannot be shared"))?;
                match tenant.shares.entry(name.into()).or_insert(path.clone()) {
                    other if *other == path => {}
                    other => {
                        return Err(Failure::job(format!("{other} is shared under that name")));
                    }
                }
            }
            TenantChange::Unshare(path) => {
                let removed = tenant.shares.extract_if(.., |_, shared| *shared == path).next();
                removed.ok_or_else(|| Failure::job(format!("{path} is not shared with {name}")))?;
            }
        }
        self.roster.version += 1;
        Ok(())
    }
}

/// It appears in commands that people paste.
fn check_tenant_name(name: &str) -> Result<()> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.@".contains(&byte);
    if name.len() <= 64 && name.starts_with(char::is_alphanumeric) && name.bytes().all(is_plain) {
        return Ok(());
    }
    Err(Failure::usage(
        "a tenant's name has up to 64 ASCII letters, digits and `-_.@`, and starts with a letter or digit",
    ))
}
