//! Chooses nodes for copies: on at least two racks, and by free space.

use mr_model::{BlockKey, NodeId};

use crate::{Keeper, node::Node};

/// Small blocks that are written together go to the same nodes, up to this much.
const TOGETHER_BYTES: u64 = 8 << 20;
/// The emptiest of this many draws wins, which evens nodes out sooner than one draw would.
const DRAWS: usize = 4;

impl Keeper {
    /// Where a writer is to put each block. Nodes that have it come first, then the writer's own.
    pub fn place(
        &mut self,
        keys: &[BlockKey],
        writer: Option<NodeId>,
        avoid: &[NodeId],
    ) -> Vec<Vec<NodeId>> {
        let (mut preferred, mut together) = (Vec::from_iter(writer), 0);
        let mut place = |&key: &BlockKey| {
            self.stop_expecting(key, |node, _| avoid.contains(&node));
            let is_usable = |id: &NodeId| {
                self.nodes.get(id).is_some_and(Node::takes_blocks) && !avoid.contains(id)
            };
            let mut chosen: Vec<_> =
                self.present_or_expected(key).filter(is_usable).take(self.due(key)).collect();
            while chosen.len() < self.due(key) {
                let is_allowed = |id, _: &Node| !avoid.contains(&id);
                let Some(id) = self.choose(key, &chosen, &preferred, is_allowed) else { break };
                self.expect(key, id);
                chosen.push(id);
            }
            together += key.bytes();
            if together < TOGETHER_BYTES {
                preferred = writer.iter().chain(&chosen).copied().collect();
            } else {
                (preferred, together) = (Vec::from_iter(writer), 0);
            }
            chosen
        };
        keys.iter().map(&mut place).collect()
    }

    /// A node for one more copy beside those on `chosen`.
    pub(crate) fn choose(
        &mut self,
        key: BlockKey,
        chosen: &[NodeId],
        preferred: &[NodeId],
        is_allowed: impl Fn(NodeId, &Node) -> bool,
    ) -> Option<NodeId> {
        let mut candidates: Vec<(NodeId, &Node)> =
            (self.nodes.iter().map(|(&id, node)| (id, node)))
                .filter(|&(id, node)| !chosen.contains(&id) && is_allowed(id, node))
                .filter(|(_, node)| node.takes_blocks() && node.room() >= key.bytes().max(1))
                .collect();
        if let Some(rack) = only_rack(chosen.iter().map(|id| &self.nodes[id]))
            && candidates.iter().any(|(_, node)| node.rack != rack)
        {
            candidates.retain(|(_, node)| node.rack != rack);
        }
        if let Some(id) =
            preferred.iter().find(|id| candidates.iter().any(|(other, _)| other == *id))
        {
            return Some(*id);
        }
        let room: f64 = candidates.iter().map(|(_, node)| node.room() as f64).sum();
        let draw = |_| {
            let mut left = self.random.f64() * room;
            let is_hit = |(_, node): &&(NodeId, &Node)| {
                left -= node.room() as f64;
                left < 0.0
            };
            candidates.iter().find(is_hit).or(candidates.last())
        };
        let draws = (0..DRAWS).filter_map(draw);
        draws.min_by(|(_, a), (_, b)| a.fullness().total_cmp(&b.fullness())).map(|(id, _)| *id)
    }

    pub(crate) fn present_or_expected(&self, key: BlockKey) -> impl Iterator<Item = NodeId> {
        let expected = self.blocks.get(&key).into_iter().flat_map(|all| &all.expected);
        let is_new = move |id: &NodeId| self.counted(key).all(|holder| holder != *id);
        self.counted(key).chain(expected.map(|(id, _)| *id).filter(is_new))
    }

    /// The rack that all these are on, if there is just one.
    pub(crate) fn only_rack(&self, nodes: impl IntoIterator<Item = NodeId>) -> Option<&str> {
        only_rack(nodes.into_iter().map(|id| &self.nodes[&id]))
    }

    /// Whether these would be on two racks if they are now, without `leaver`.
    pub(crate) fn can_spare(&self, nodes: &[NodeId], leaver: NodeId) -> bool {
        let rest = nodes.iter().copied().filter(|&id| id != leaver);
        nodes.len() <= 2
            || self.only_rack(rest).is_none()
            || self.only_rack(nodes.iter().copied()).is_some()
    }
}

fn only_rack<'a>(mut nodes: impl Iterator<Item = &'a Node>) -> Option<&'a str> {
    let rack = &nodes.next()?.rack;
    nodes.all(|node| node.rack == *rack).then_some(rack)
}
