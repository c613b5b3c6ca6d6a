//! The nodes, and what is free on each.

use std::collections::{BTreeSet, HashMap};

use mr_model::{NodeId, TenantId};

use crate::{Capacity, Time};

#[derive(Debug, Default)]
pub struct Nodes {
    /// Those that are down stay, since attempts may yet end there.
    all: HashMap<NodeId, Node>,
    /// Those with a free slot, the least used first.
    free: BTreeSet<(u64, NodeId)>,
    racks: HashMap<String, Rack>,
    pub total_slots: u64,
    pub free_slots: u64,
    total_memory: u128,
    /// Of those that take tasks: whether each is confined, and its memory.
    by_memory: BTreeSet<(bool, u64, NodeId)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Rack(usize);

#[derive(Debug, Clone, Copy, Default)]
pub struct Node {
    pub rack: Rack,
    /// It could not be reached a moment ago.
    pub rests_until: Time,
    slots: u64,
    memory: u64,
    is_confined: bool,
    used_slots: u64,
    used_memory: u64,
}

impl Nodes {
    pub fn set(&mut self, id: NodeId, Capacity { rack, slots, memory, is_confined }: Capacity) {
        let next = Rack(self.racks.len());
        let rack = *self.racks.entry(rack).or_insert(next);
        self.change(id, |node| *node = Node { rack, slots, memory, is_confined, ..*node });
    }

    pub fn remove(&mut self, id: NodeId) {
        self.change(id, |node| node.slots = 0);
    }

    /// `None` unless it takes tasks.
    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.all.get(&id).filter(|node| node.slots > 0)
    }

    pub fn all(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.all.iter().filter(|(_, node)| node.slots > 0).map(|(id, node)| (*id, node))
    }

    /// The least used first.
    pub fn free(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.free.iter().map(|(_, id)| (*id, &self.all[id]))
    }

    pub fn any_could_run(&self, tenant: TenantId, memory: u64) -> bool {
        let largest_unconfined = || self.by_memory.range(..(true, 0, NodeId(0))).next_back();
        let could_run = |&(is_confined, has, _): &_| memory <= has && admits(is_confined, tenant);
        self.by_memory.last().is_some_and(could_run) || largest_unconfined().is_some_and(could_run)
    }

    /// How many slots a task counts as: one, unless it takes the memory of several.
    pub fn size_of(&self, memory: u64) -> u64 {
        let slots = u128::from(memory) * u128::from(self.total_slots) / self.total_memory.max(1);
        (slots.min(self.total_slots.into()) as u64).max(1)
    }

    pub fn slots(&self) -> Vec<NodeId> {
        let slots = self.all().flat_map(|(id, node)| (0..node.slots).map(move |slot| (slot, id)));
        BTreeSet::from_iter(slots).into_iter().map(|(_, id)| id).collect()
    }

    pub fn change(&mut self, id: NodeId, change: impl FnOnce(&mut Node)) {
        let node = self.all.entry(id).or_default();
        let before = *node;
        change(node);
        if node.offer() != before.offer() {
            if let Some((is_confined, memory)) = before.offer() {
                self.by_memory.remove(&(is_confined, memory, id));
                self.total_memory -= u128::from(memory);
            }
            if let Some((is_confined, memory)) = node.offer() {
                self.by_memory.insert((is_confined, memory, id));
                self.total_memory += u128::from(memory);
            }
        }
        self.total_slots = self.total_slots + node.slots - before.slots;
        self.free_slots = self.free_slots + node.free_slots() - before.free_slots();
        self.free.remove(&(before.used_slots, id));
        if node.free_slots() > 0 {
            self.free.insert((node.used_slots, id));
        }
    }
}

impl Node {
    /// If nothing else ran there.
    pub fn could_run(&self, tenant: TenantId, memory: u64) -> bool {
        memory <= self.memory && admits(self.is_confined, tenant)
    }

    pub fn has_room(&self, tenant: TenantId, memory: u64) -> bool {
        self.free_slots() > 0 && memory <= self.free_memory() && admits(self.is_confined, tenant)
    }

    pub fn free_memory(&self) -> u64 {
        self.memory.saturating_sub(self.used_memory)
    }

    pub fn occupy(&mut self, memory: u64) {
        self.used_slots += 1;
        self.used_memory += memory;
    }

    pub fn release(&mut self, memory: u64) {
        self.used_slots -= 1;
        self.used_memory -= memory;
    }

    fn free_slots(&self) -> u64 {
        self.slots.saturating_sub(self.used_slots)
    }

    fn offer(&self) -> Option<(bool, u64)> {
        (self.slots > 0).then_some((self.is_confined, self.memory))
    }
}

fn admits(is_confined: bool, tenant: TenantId) -> bool {
    is_confined || tenant == TenantId::ADMIN
}
