//! The nodes, and what is free on each.

use std::collections::{BTreeSet, HashMap};

use mr_model::{NodeId, TenantId};

use crate::Capacity;

#[derive(Debug, Default)]
pub struct Nodes {
    /// Those that are down stay, since attempts may yet end there.
    all: HashMap<NodeId, Node>,
    /// Those with a free slot, the least used first.
    free: BTreeSet<(u64, NodeId)>,
    racks: HashMap<String, Rack>,
    pub total_slots: u64,
    pub free_slots: u64,
    /// How many take tasks.
    pub usable: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Rack(usize);

#[derive(Debug, Clone, Copy, Default)]
pub struct Node {
    pub rack: Rack,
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

    pub fn occupy(&mut self, id: NodeId, memory: u64) {
        self.change(id, |node| {
            node.used_slots += 1;
            node.used_memory += memory;
        });
    }

    pub fn release(&mut self, id: NodeId, memory: u64) {
        self.change(id, |node| {
            node.used_slots -= 1;
            node.used_memory -= memory;
        });
    }

    /// `None` unless it takes tasks.
    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.all.get(&id).filter(|node| node.slots > 0)
    }

    pub fn all(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.all.iter().filter(|(_, node)| node.slots > 0).map(|(id, node)| (*id, node))
    }

    pub fn free(&self) -> Vec<NodeId> {
        self.free.iter().map(|(_, id)| *id).collect()
    }

    pub fn slots(&self) -> Vec<NodeId> {
        let slots = self.all().flat_map(|(id, node)| (0..node.slots).map(move |slot| (slot, id)));
        BTreeSet::from_iter(slots).into_iter().map(|(_, id)| id).collect()
    }

    fn change(&mut self, id: NodeId, change: impl FnOnce(&mut Node)) {
        let node = self.all.entry(id).or_default();
        let before = *node;
        change(node);
        self.total_slots = self.total_slots + node.slots - before.slots;
        self.free_slots = self.free_slots + node.free_slots() - before.free_slots();
        self.usable = self.usable + usize::from(node.slots > 0) - usize::from(before.slots > 0);
        self.free.remove(&(before.used_slots, id));
        if node.free_slots() > 0 {
            self.free.insert((node.used_slots, id));
        }
    }
}

impl Node {
    /// If nothing else ran there.
    pub fn could_run(&self, tenant: TenantId, memory: u64) -> bool {
        memory <= self.memory && (self.is_confined || tenant == TenantId::ADMIN)
    }

    pub fn has_room(&self, tenant: TenantId, memory: u64) -> bool {
        self.free_slots() > 0 && self.could_run(tenant, memory.saturating_add(self.used_memory))
    }

    fn free_slots(&self) -> u64 {
        self.slots.saturating_sub(self.used_slots)
    }
}
