//! The waiting tasks of one stage, found by where their input is.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use mr_model::NodeId;

use crate::{
    Time,
    nodes::{Nodes, Rack},
};

/// How long a node without a task of its own stays idle before it takes one of its rack's, and
/// before it takes any.
const RACK_WAIT: Duration = Duration::from_millis(200);
pub const LOCALITY_WAIT: Duration = Duration::from_millis(400);

/// A task is in several lists. Those that it was not taken from drop it when they come to it.
#[derive(Debug, Default)]
pub struct Queue {
    by_node: HashMap<NodeId, VecDeque<usize>>,
    by_rack: HashMap<Rack, VecDeque<usize>>,
    /// Those that are as well off anywhere.
    placeless: VecDeque<usize>,
    all: VecDeque<usize>,
    /// When each node first found none of its own.
    idle_since: HashMap<NodeId, Time>,
}

impl Queue {
    pub fn push(&mut self, task: usize, places: &[NodeId], nodes: &Nodes) {
        let mut is_placed = false;
        for &id in places {
            // One that is down may be back in time.
            self.by_node.entry(id).or_default().push_back(task);
            if let Some(node) = nodes.get(id) {
                self.by_rack.entry(node.rack).or_default().push_back(task);
                is_placed = true;
            }
        }
        if is_placed { &mut self.all } else { &mut self.placeless }.push_back(task);
    }

    /// `starved_since` is when the task's tenant last got a slot, or began to want one.
    pub fn take(
        &mut self,
        (node, rack): (NodeId, Rack),
        starved_since: Time,
        now: Time,
        is_waiting: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let first = |list: &mut VecDeque<usize>| {
            std::iter::from_fn(|| list.pop_front()).find(|&task| is_waiting(task))
        };
        let own = self.by_node.get_mut(&node).and_then(first);
        if let Some(task) = own.or_else(|| first(&mut self.placeless)) {
            return Some(task);
        }
        let waited = now - starved_since.min(*self.idle_since.entry(node).or_insert(now));
        let near = self.by_rack.get_mut(&rack).filter(|_| waited >= RACK_WAIT).and_then(first);
        near.or_else(|| (waited >= LOCALITY_WAIT).then_some(&mut self.all).and_then(first))
    }
}
