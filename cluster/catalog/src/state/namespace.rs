//! One tenant's files and leases, and the changes to them.

use std::collections::{BTreeMap, btree_map};

use mr_model::{Change, Existing, LeaseId, Piece, StorePath, StoredFile, Timestamp, limits};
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
            Change::Begin { lease, folder, existing } => {
                self.root.check_folder(&folder)?;
                let btree_map::Entry::Vacant(place) = self.leases.entry(lease) else {
                    return Err(Failure::usage("that lease has been taken out already"));
                };
                place.insert(Lease { folder, existing, staged: Entry::default() });
                Ok(())
            }
            Change::Stage { lease, pieces } => (pieces.into_iter())
                .try_for_each(|piece| self.stage(lease, piece, now, counter))
                .inspect_err(|_| self.release(lease, counter)),
            Change::Commit(lease) => self.commit(lease, counter),
            Change::Release(lease) => {
                self.release(lease, counter);
                Ok(())
            }
            Change::MakeFolder(path) => self.root.folder_at(&path).map(drop),
            Change::Move { from, to, existing } => self.rename(&from, &to, existing, counter),
            Change::Remove { path, is_recursive } => {
                let is_full = self.find(&path)?.children().is_some_and(|folder| !folder.is_empty());
                if is_full && !is_recursive && !path.is_root() {
                    return Err(Failure::job(format!("{path} is a folder that is not empty"))
                        .hint("-r removes it with all that it holds"));
                }
                counter.remove(&self.take(&path)?, Held::Committed);
                Ok(())
            }
            Change::SetCopies { path, copies } => {
                check_copies(copies)?;
                let entry = self.root.get_mut(&path).ok_or_else(|| not_found(&path))?;
                counter.remove(entry, Held::Committed);
                entry.each_file_mut(&mut |file| file.copies = copies);
                counter.add(entry, Held::Committed);
                Ok(())
            }
        }
    }

    pub(super) fn count(&self, counter: &mut Counter) {
        counter.add(&self.root, Held::Committed);
        self.leases.values().for_each(|lease| counter.add(&lease.staged, Held::Pinned));
    }

    fn stage(
        &mut self,
        id: LeaseId,
        piece: Piece,
        now: Timestamp,
        counter: &mut Counter,
    ) -> Result<()> {
        let lease = self.leases.get_mut(&id).ok_or_else(lapsed)?;
        let (Piece::Folder(path) | Piece::File { path, .. }) = &piece;
        lease.folder.join(path.as_str())?;
        let no_name = || Failure::usage("a file needs a name");
        let top = lease.folder.join(path.names().next().ok_or_else(no_name)?)?;
        check_free(&self.root, &top, lease.existing)?;

        let Piece::File { path, copies, blocks } = piece else {
            return lease.staged.folder_at(path).map(drop);
        };
        check_copies(copies)?;
        let (parent, name) = path.split().ok_or_else(no_name)?;
        let new = || Entry::File(StoredFile { copies, modified: now, blocks: Vec::new() });
        let Entry::File(file) =
            lease.staged.folder_at(&parent)?.entry(name.into()).or_insert_with(new)
        else {
            return Err(Failure::usage(format!("{name} is both a file and a folder")));
        };
        if file.blocks.len() + blocks.len() > limits::BLOCKS_PER_FILE {
            return Err(Failure::usage(format!(
                "a file may have {} blocks",
                limits::BLOCKS_PER_FILE
            ))
            .hint("raise --block-size"));
        }
        if !blocks.iter().all(|block| limits::BLOCK_BYTES.contains(&block.len.into())) {
            return Err(Failure::usage("a block is empty or too large"));
        }
        counter.count(&blocks, file.copies, Held::Pinned, 1);
        // Most files have one block, and should not hold room for more.
        if file.blocks.is_empty() {
            file.blocks = blocks;
        } else {
            file.blocks.extend(blocks);
        }
        Ok(())
    }

    fn commit(&mut self, id: LeaseId, counter: &mut Counter) -> Result<()> {
        let Lease { folder, existing, staged } = self.leases.get(&id).ok_or_else(lapsed)?.clone();
        let staged = staged.children().expect("a lease stages a folder");
        staged.keys().try_for_each(|name| check_free(&self.root, &folder.join(name)?, existing))?;
        let siblings = self.root.folder_at(&folder)?;
        for (name, mut entry) in staged.iter().map(|(name, entry)| (name.clone(), entry.clone())) {
            if let Some(old) = siblings.get(&name) {
                if existing == Existing::ReplaceWritten {
                    entry.keep_unwritten(old, true);
                }
                counter.remove(old, Held::Committed);
            }
            counter.add(&entry, Held::Committed);
            siblings.insert(name, entry);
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

    fn release(&mut self, id: LeaseId, counter: &mut Counter) {
        if let Some(lease) = self.leases.remove(&id) {
            counter.remove(&lease.staged, Held::Pinned);
        }
    }

    fn rename(
        &mut self,
        from: &StorePath,
        to: &StorePath,
        existing: Existing,
        counter: &mut Counter,
    ) -> Result<()> {
        self.find(from)?.check_fits(to)?;
        let is_apart = to.below(from).is_none() && from.below(to).is_none();
        let Some((parent, name)) = to.split().filter(|_| is_apart) else {
            return Err(Failure::job(format!("cannot move {from} to {to}: one holds the other")));
        };
        check_free(&self.root, to, existing)?;
        self.root.check_folder(&parent)?;
        let entry = self.take(from)?;
        if let Some(old) = self.root.folder_at(&parent)?.insert(name.into(), entry) {
            counter.remove(&old, Held::Committed);
        }
        Ok(())
    }

    fn find(&self, path: &StorePath) -> Result<&Entry> {
        self.root.get(path).ok_or_else(|| not_found(path))
    }

    /// For a path that exists.
    fn take(&mut self, path: &StorePath) -> Result<Entry> {
        let root = || Failure::job("the root stays").hint("'mr:/*' names all that it holds");
        let (parent, name) = path.split().ok_or_else(root)?;
        self.root.folder_at(&parent)?.remove(name).ok_or_else(|| not_found(path))
    }
}

pub fn not_found(path: &StorePath) -> Failure {
    Failure::job(format!("{path} does not exist")).hint("`mr fs ls` shows what does")
}

pub fn lapsed() -> Failure {
    Failure::job("the lease on what was being written has lapsed, or another writer was first")
        .hint("nothing was changed; run the command again")
}

fn check_free(root: &Entry, path: &StorePath, existing: Existing) -> Result<()> {
    if existing == Existing::Refuse && root.get(path).is_some() {
        return Err(Failure::job(format!("{path} already exists"))
            .hint("choose another name, or replace it with --overwrite"));
    }
    Ok(())
}

pub fn check_copies(copies: u8) -> Result<()> {
    let (least, most) = limits::COPIES.into_inner();
    (limits::COPIES.contains(&copies).then_some(()))
        .ok_or_else(|| Failure::usage(format!("a file has from {least} to {most} copies")))
}
