//! One tenant's files and leases, and the changes to them.

use std::collections::BTreeMap;

use mr_model::{
    Change, Existing, LeaseId, Piece, Quota, StorePath, TenantId, Timestamp, check_copies,
    check_stored_output,
};
use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};

use super::{
    needs::{Counter, Held},
    tree::Entry,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Namespace {
    pub root: Entry,
    pub leases: BTreeMap<LeaseId, Lease>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    folder: StorePath,
    existing: Existing,
    /// What will appear in `folder`.
    pub staged: Entry,
}

impl Namespace {
    pub(super) fn apply(
        &mut self,
        change: Change,
        now: Timestamp,
        counter: &mut Counter,
    ) -> Result<()> {
        match change {
            Change::Begin { lease, .. } if self.leases.contains_key(&lease) => {
                Err(Failure::usage("that lease has been taken out already"))
            }
            Change::Begin { .. } if self.leases.len() >= mr_model::limits::LEASES => {
                let most = mr_model::limits::LEASES;
                Err(Failure::job(format!("a tenant may have {most} unfinished puts"))
                    .hint("wait for them to end, or for their leases to lapse"))
            }
            Change::Begin { lease, folder, existing } => {
                self.root.check_folder(&folder)?;
                counter.check(Quota::Files, 1)?;
                let staged = Entry::default();
                counter.add(&staged, Held::Pinned);
                self.leases.insert(lease, Lease { folder, existing, staged });
                Ok(())
            }
            Change::Stage { lease, pieces } => self
                .stage(lease, pieces, now, counter)
                .inspect_err(|_| self.release(lease, counter)),
            Change::Commit(lease) => self.commit(lease, counter),
            Change::Release(lease) => {
                self.release(lease, counter);
                Ok(())
            }
            Change::MakeFolder(path) => {
                check_writable(&path, counter.tenant)?;
                counter.check(Quota::Files, 1)?;
                self.root.folder_at(&path, counter).map(drop)
            }
            Change::Move { from, to, existing } => self.rename(&from, &to, existing, counter),
            Change::Remove { path, is_recursive } => {
                let entry = self.find(&path, counter.tenant)?;
                if entry.children().is_some_and(|all| !all.is_empty()) && !is_recursive {
                    return Err(Failure::job(format!("{path} is a folder that is not empty"))
                        .hint("-r removes it with all that it holds"));
                }
                let removed = self.root.take(&path).ok_or_else(|| {
                    Failure::job("the root stays").hint("'mr:/*' names all that it holds")
                })?;
                counter.remove(&removed, Held::Committed);
                Ok(())
            }
            Change::SetCopies { path, copies } => self.set_copies(&path, copies, counter),
        }
    }

    /// Whether a job could commit its result there now.
    pub(super) fn check_output(&self, path: &StorePath, existing: Existing) -> Result<()> {
        match self.root.get(path) {
            Some(old) => {
                let names = old.children().map(|all| all.keys().map(|name| name.as_bytes()));
                check_stored_output(path, existing, names)
            }
            None => self.root.check_folder(path),
        }
    }

    /// Puts `entry` at `path`, in place of whatever is there.
    pub(super) fn install(
        &mut self,
        path: &StorePath,
        mut entry: Entry,
        existing: Existing,
        counter: &mut Counter,
    ) -> Result<()> {
        check_writable(path, counter.tenant)?;
        if let (Some(old), Existing::ReplaceWritten) = (self.root.get(path), existing) {
            entry.keep_unwritten(old, true);
        }
        counter.add(&entry, Held::Committed);
        self.root.put(path, entry, Held::Committed, counter)
    }

    /// What it has staged stays pinned.
    pub(super) fn take_lease(&mut self, id: LeaseId) -> Result<Entry> {
        Ok(self.leases.remove(&id).ok_or_else(lapsed)?.staged)
    }

    pub(super) fn release(&mut self, id: LeaseId, counter: &mut Counter) {
        if let Ok(staged) = self.take_lease(id) {
            counter.remove(&staged, Held::Pinned);
        }
    }

    fn stage(
        &mut self,
        id: LeaseId,
        pieces: Vec<Piece>,
        now: Timestamp,
        counter: &mut Counter,
    ) -> Result<()> {
        let lease = self.leases.get_mut(&id).ok_or_else(lapsed)?;
        for Piece::Folder(path) | Piece::File { path, .. } in &pieces {
            lease.folder.join(path.as_str())?;
            let top = lease.folder.join(path.names().next().unwrap_or_default())?;
            check_free(&self.root, &top, lease.existing, counter.tenant)?;
        }
        lease.staged.stage(pieces, now, counter)
    }

    fn commit(&mut self, id: LeaseId, counter: &mut Counter) -> Result<()> {
        let Lease { folder, existing, staged } = self.leases.get(&id).ok_or_else(lapsed)?.clone();
        let mut is_own = true;
        staged.each_file(&mut |file| is_own &= file.owner == counter.tenant);
        if !is_own {
            return Err(Failure::usage("shared files can only be read"));
        }
        let staged = staged.children().expect("a lease stages a folder");
        let paths = staged.keys().map(|name| folder.join(name)).collect::<Result<Vec<_>>>()?;
        paths.iter().try_for_each(|path| check_free(&self.root, path, existing, counter.tenant))?;
        self.root.check_folder(&folder)?;
        for (path, entry) in paths.iter().zip(staged.values()) {
            self.install(path, entry.clone(), existing, counter)?;
        }

        // Puts of the same names that were cut short have now been resumed or overtaken.
        let is_done = |lease: &Lease| {
            let names = lease.staged.children().filter(|names| !names.is_empty());
            lease.folder == folder
                && names.is_some_and(|names| names.keys().all(|name| staged.contains_key(name)))
        };
        for (_, lease) in self.leases.extract_if(.., |other, lease| *other == id || is_done(lease))
        {
            counter.remove(&lease.staged, Held::Pinned);
        }
        Ok(())
    }

    fn rename(
        &mut self,
        from: &StorePath,
        to: &StorePath,
        existing: Existing,
        counter: &mut Counter,
    ) -> Result<()> {
        self.find(from, counter.tenant)?.check_fits(to)?;
        let is_apart = to.below(from).is_none() && from.below(to).is_none();
        let Some((parent, _)) = to.split().filter(|_| is_apart) else {
            return Err(Failure::job(format!("cannot move {from} to {to}: one holds the other")));
        };
        check_free(&self.root, to, existing, counter.tenant)?;
        self.root.check_folder(&parent)?;
        if self.root.get(&parent).is_none() {
            counter.check(Quota::Files, 1)?;
        }
        let entry = self.root.take(from).expect("it has been found");
        self.root.put(to, entry, Held::Committed, counter)
    }

    fn set_copies(&mut self, path: &StorePath, copies: u8, counter: &mut Counter) -> Result<()> {
        check_copies(copies)?;
        let mut more = 0;
        self.find(path, counter.tenant)?.each_file(&mut |file| {
            more += file.size() * u64::from(copies.saturating_sub(file.copies));
        });
        if more > 0 {
            counter.check(Quota::Storage, more)?;
        }
        let entry = self.root.get_mut(path).expect("it has been found");
        counter.remove(entry, Held::Committed);
        entry.each_file_mut(&mut |file| file.copies = copies);
        counter.add(entry, Held::Committed);
        Ok(())
    }

    /// In order to change it.
    fn find(&self, path: &StorePath, tenant: TenantId) -> Result<&Entry> {
        check_writable(path, tenant)?;
        self.root.get(path).ok_or_else(|| path.not_found())
    }
}

impl Lease {
    pub(super) fn describe(&self) -> String {
        let names = self.staged.children().into_iter().flat_map(|all| all.keys()).take(100);
        let paths = names.filter_map(|name| Some(self.folder.join(name).ok()?.to_string()));
        paths.collect::<Vec<_>>().join(", ")
    }
}

pub fn lapsed() -> Failure {
    Failure::job("the lease on what was being written has lapsed, or another writer was first")
        .hint("nothing was changed; run the command again")
}

pub fn check_writable(path: &StorePath, tenant: TenantId) -> Result<()> {
    if path.is_shared() && tenant != TenantId::ADMIN {
        return Err(Failure::job(format!("{path} is read-only"))
            .hint(format!("mr:/{} holds what the admin shares", StorePath::SHARED)));
    }
    Ok(())
}

fn check_free(root: &Entry, path: &StorePath, existing: Existing, tenant: TenantId) -> Result<()> {
    check_writable(path, tenant)?;
    if existing == Existing::Refuse && root.get(path).is_some() {
        return Err(Failure::job(format!("{path} already exists"))
            .hint("choose another name, or replace it with --overwrite"));
    }
    Ok(())
}
