//! How many copies each block should have, and what each tenant stores. Both follow from the
//! files, and are not stored.

use std::collections::BTreeMap;

use mr_model::{Account, Amounts, Block, BlockKey, Need, Quota, StoredFile, TenantId};
use mr_plan::Result;

use super::tree::Entry;

#[derive(Debug, Default)]
pub struct Needs {
    /// How many references ask for each need.
    references: BTreeMap<BlockKey, Vec<(Need, u32)>>,
    stored: BTreeMap<TenantId, Amounts>,
    /// Kept only while a leader watches.
    changed: Option<Vec<BlockKey>>,
}

/// Counts what one tenant refers to.
pub struct Counter<'a> {
    pub needs: &'a mut Needs,
    pub tenant: TenantId,
    pub account: &'a Account,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Held {
    Committed,
    Pinned,
}

impl Needs {
    pub fn of(&self, key: BlockKey) -> Need {
        let references = self.references.get(&key).into_iter().flatten();
        references.fold(Need::default(), |all, (need, _)| Need {
            copies: all.copies.max(need.copies),
            is_committed: all.is_committed || need.is_committed,
        })
    }

    /// Its storage and its files.
    pub fn stored_by(&self, tenant: TenantId) -> Amounts {
        self.stored.get(&tenant).copied().unwrap_or_default()
    }

    /// Starts to keep track of changes, as if every block had changed.
    pub fn watch(&mut self) {
        self.changed = Some(self.references.keys().copied().collect());
    }

    pub fn stop_watching(&mut self) {
        self.changed = None;
    }

    pub fn take_changes(&mut self, mut take: impl FnMut(BlockKey, Need)) {
        for key in self.changed.as_mut().map_or_default(std::mem::take) {
            take(key, self.of(key));
        }
    }

    fn refer(&mut self, key: BlockKey, need: Need, by: i32) {
        let before = self.of(key).copies;
        let references = self.references.entry(key).or_default();
        match references.iter_mut().find(|(other, _)| *other == need) {
            Some((_, count)) => *count = count.strict_add_signed(by),
            None => references.push((need, by.try_into().expect("it was counted before"))),
        }
        references.retain(|(_, count)| *count > 0);
        if references.is_empty() {
            self.references.remove(&key);
        }
        let copies = i64::from(self.of(key).copies) - i64::from(before);
        self.charge(key.tenant, Quota::Storage, copies * key.bytes() as i64);
        self.changed.iter_mut().for_each(|changed| changed.push(key));
    }

    fn charge(&mut self, tenant: TenantId, quota: Quota, by: i64) {
        let used = &mut self.stored.entry(tenant).or_default()[quota];
        *used = used.strict_add_signed(by);
    }
}

impl Counter<'_> {
    pub fn add(&mut self, entry: &Entry, held: Held) {
        self.count(entry, held, 1);
    }

    pub fn remove(&mut self, entry: &Entry, held: Held) {
        self.count(entry, held, -1);
    }

    /// Call it before `blocks` are added to `file`.
    pub fn extend(&mut self, file: &StoredFile, blocks: &[Block]) {
        let need = Need { copies: file.copies, is_committed: false };
        blocks.iter().for_each(|block| self.needs.refer(block.of(file.owner), need, 1));
        let added = (file.blocks.len() + blocks.len()).max(1) - file.blocks.len().max(1);
        self.needs.charge(self.tenant, Quota::Files, added as i64);
    }

    /// Whether there is room for this much more.
    pub fn check(&self, quota: Quota, more: u64) -> Result<()> {
        self.account.check(quota, self.needs.stored_by(self.tenant)[quota].saturating_add(more))
    }

    fn count(&mut self, entry: &Entry, held: Held, by: i32) {
        let names = match entry {
            Entry::Folder(folder) => {
                folder.values().for_each(|entry| self.count(entry, held, by));
                1
            }
            Entry::File(file) => {
                let need = Need { copies: file.copies, is_committed: held == Held::Committed };
                file.keys().for_each(|key| self.needs.refer(key, need, by));
                file.blocks.len().max(1) as i64
            }
        };
        self.needs.charge(self.tenant, Quota::Files, names * i64::from(by));
    }
}
