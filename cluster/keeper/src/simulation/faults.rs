use std::time::Duration;

use mr_model::NodeId;

use super::{CLUSTER, World};
use crate::Holdings;

impl World {
    /// Few contents, so that puts keep meeting the deletes of the same block.
    pub(super) fn make_trouble(&mut self) {
        let node = *self.random.choice(self.nodes.keys()).unwrap();
        let a_while = Duration::from_millis(self.random.u64(..25_000));
        match self.random.u16(..400) {
            0..30 if self.puts.len() < 4 => {
                let (content, copies) = (self.random.u8(..12), self.random.u8(1..=3));
                self.put(content, copies);
            }
            30..55 if !self.files.is_empty() => {
                let file = self.random.usize(..self.files.len());
                self.delete(file);
            }
            55..58 => self.abandon_a_put(),
            58..60 => self.crash(node, a_while),
            60..62 => self.nodes.get_mut(&node).unwrap().back_at = self.now + a_while,
            62..64 => self.elect(),
            64 => self.leaders.last_mut().unwrap().paused_until = self.now + a_while,
            65..68 if !self.files.is_empty() => {
                let (key, _) = self.files[self.random.usize(..self.files.len())];
                self.change_copies(key);
            }
            68..72 => self.damage_a_block_on(node),
            _ => {}
        }
    }

    /// It comes back knowing only what files it has.
    pub(super) fn crash(&mut self, id: NodeId, time: Duration) {
        let node = self.nodes.get_mut(&id).unwrap();
        (node.back_at, node.awaited) = (self.now + time, None);
        node.holdings = Holdings::new(CLUSTER, self.random.u64(..));
        node.disk.keys().for_each(|&key| node.holdings.record(key, false));
    }

    /// Reads every copy, as the scrub does in time.
    pub(super) fn scrub(&mut self) {
        for node in self.nodes.values_mut() {
            let damaged = node.disk.iter().filter(|(_, is_sound)| !**is_sound);
            damaged.for_each(|(&key, _)| node.holdings.record(key, true));
        }
    }

    fn change_copies(&mut self, key: mr_model::BlockKey) {
        let copies = self.random.u8(1..=4);
        self.files.iter_mut().filter(|file| file.0 == key).for_each(|file| file.1 = copies);
        self.tell_need(key);
    }

    /// Silently, and only where the keeper has just what it asked for and nothing is under way:
    /// no scheme survives damage to a copy between its check and the delete that relies on it.
    fn damage_a_block_on(&mut self, id: NodeId) {
        let Some(&key) = self.random.choice(self.nodes[&id].disk.keys()) else { return };
        let is_plain = |leader: &super::Leader| {
            let copies = leader.keeper.blocks.get(&key).into_iter().flat_map(|all| &all.copies);
            copies.into_iter().all(|copy| copy.mark == crate::replicas::Mark::Sound)
        };
        if self.sound_copies(key) >= 2 && self.leaders.iter().all(is_plain) {
            self.nodes.get_mut(&id).unwrap().disk.insert(key, false);
        }
    }
}
