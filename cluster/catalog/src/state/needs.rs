//! How many copies each block should have. It follows from the files, and is not stored.

use std::collections::BTreeMap;

use mr_model::{Block, BlockKey, Need, TenantId};

use super::tree::Entry;

#[derive(Debug, Default)]
pub struct Needs {
    /// How many references ask for each need.
    references: BTreeMap<BlockKey, Vec<(Need, u32)>>,
    /// Kept only while a leader watches.
    changed: Option<Vec<BlockKey>>,
}

/// Counts one tenant's references.
pub struct Counter<'a> {
    pub needs: &'a mut Needs,
    pub tenant: TenantId,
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

    /// Starts to keep track of changes, as if every block had changed.
    pub fn watch(&mut self) {
        self.changed = Some(self.references.keys().copied().collect());
    }

    pub fn stop_watching(&mut self) {
        self.changed = None;
    }

    pub fn take_changes(&mut self, mut take: impl FnMut(BlockKey, Need)) {
        for key in self.changed.as_mut().map(std::mem::take).unwrap_or_default() {
            take(key, self.of(key));
        }
    }
}

impl Counter<'_> {
    pub fn add(&mut self, entry: &Entry, held: Held) {
        entry.each_file(&mut |file| self.count(&file.blocks, file.copies, held, 1));
    }

    pub fn remove(&mut self, entry: &Entry, held: Held) {
        entry.each_file(&mut |file| self.count(&file.blocks, file.copies, held, -1));
    }

    pub fn count(&mut self, blocks: &[Block], copies: u8, held: Held, by: i32) {
        let need = Need { copies, is_committed: held == Held::Committed };
        for key in blocks.iter().map(|block| block.of(self.tenant)) {
            let references = self.needs.references.entry(key).or_default();
            match references.iter_mut().find(|(other, _)| *other == need) {
                Some((_, count)) => *count = count.strict_add_signed(by),
                None => references.push((need, by.try_into().expect("it was counted before"))),
            }
            references.retain(|(_, count)| *count > 0);
            if references.is_empty() {
                self.needs.references.remove(&key);
            }
            self.needs.changed.iter_mut().for_each(|changed| changed.push(key));
        }
    }
}
