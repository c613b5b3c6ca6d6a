//! Clients: they pin a block, write it where the leader says, and commit. They also delete.

use mr_model::{Block, BlockKey, NodeId, TenantId};

use super::World;

pub struct Put {
    pub key: BlockKey,
    pub copies: u8,
    targets: Vec<NodeId>,
}

impl World {
    /// Equal `content` is the same block.
    pub(super) fn put(&mut self, content: u8, copies: u8) {
        let key = Block { hash: [content; 32], len: 1000 + u32::from(content) }.of(TenantId::ADMIN);
        self.puts.push(Put { key, copies, targets: Vec::new() });
        self.tell_need(key);
    }

    pub(super) fn delete(&mut self, file: usize) {
        let (key, _) = self.files.swap_remove(file);
        self.tell_need(key);
    }

    pub(super) fn abandon_a_put(&mut self) {
        if let Some(put) = self.puts.pop() {
            self.tell_need(put.key);
        }
    }

    pub(super) fn advance_puts(&mut self) {
        if self.leaders.last().unwrap().paused_until > self.now {
            return;
        }
        for index in (0..self.puts.len()).rev() {
            let Put { key, copies, .. } = self.puts[index];
            if let Some(target) = self.puts[index].targets.pop() {
                if self.is_up(target) && !self.check(target, key) {
                    self.write(target, key);
                }
            } else if self.is_durable(key) {
                self.puts.swap_remove(index);
                self.files.push((key, copies));
                self.tell_need(key);
            } else {
                self.puts[index].targets = self.keeper().place(&[key], None, &[]).remove(0);
            }
        }
    }

    /// As the leader judges a commit. A client has a node check any copy that it did not write.
    fn is_durable(&mut self, key: BlockKey) -> bool {
        let required = self.keeper().required(key);
        let holders = self.keeper().holders(key).into_iter();
        let confirmed = holders.filter(|&node| self.is_up(node) && self.check(node, key)).count();
        confirmed >= required && self.keeper().copies(key) >= required
    }
}
