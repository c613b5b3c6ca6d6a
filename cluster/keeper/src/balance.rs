//! Moves blocks from full nodes to emptier ones. A move is one copy too many, which the
//! next review trims from the fullest holder.

use std::ops::Bound;

use mr_model::{BlockKey, NodeId};

use crate::{Keeper, node::Node, review::Orders};

/// How far from the mean a node's fullness may be, as a share of the mean.
const TOLERANCE: f64 = 0.2;
const CANDIDATES_PER_TICK: usize = 512;

impl Keeper {
    pub(crate) fn rebalance(&mut self, orders: &mut Orders) {
        // Repair comes first.
        if !self.queue.is_empty() {
            return;
        }
        let nodes = || self.nodes.iter().filter(|(_, node)| node.takes_blocks());
        let bytes: f64 = nodes().map(|(_, node)| node.kept_bytes() as f64).sum();
        let mean = bytes / nodes().map(|(_, node)| node.capacity()).sum::<f64>();
        let is_any_too_empty = nodes().any(|(_, node)| node.fullness() < mean * (1.0 - TOLERANCE));
        let most = if is_any_too_empty { mean } else { mean * (1.0 + TOLERANCE) };
        // Not always the fullest, whose blocks may all be wrong for the racks that have room.
        let sources = Vec::from_iter(nodes().filter(|(_, node)| node.fullness() > most));
        let Some((&from, source)) = self.random.choice(sources) else { return };
        let after = source.last_moved.map_or(Bound::Unbounded, Bound::Excluded);
        let candidates: Vec<BlockKey> = source
            .blocks
            .range((after, Bound::Unbounded))
            .take(CANDIDATES_PER_TICK)
            .copied()
            .collect();
        let mut left = source.kept_bytes() as f64;
        self.node_mut(from).last_moved = candidates.last().copied();
        for key in candidates {
            let fullness = (left - key.bytes() as f64) / self.nodes[&from].capacity();
            if let Some(to) = self.destination(key, from, fullness, mean) {
                left -= key.bytes() as f64;
                self.fetch(key, to, orders);
            }
        }
    }

    /// A node below the mean that would end up no fuller than `limit`.
    fn destination(
        &mut self,
        key: BlockKey,
        from: NodeId,
        limit: f64,
        mean: f64,
    ) -> Option<NodeId> {
        let (replicas, mut holders) = (&self.blocks[&key], Vec::from_iter(self.counted(key)));
        let is_settled = replicas.need.is_committed
            && replicas.expected.is_empty()
            && holders.len() == replicas.copies.len()
            && holders.len() == self.due(key)
            && holders.iter().all(|id| self.nodes[id].takes_blocks());
        if !is_settled {
            return None;
        }
        let others: Vec<NodeId> = holders.iter().copied().filter(|&id| id != from).collect();
        let gains = |id, node: &Node| {
            let fullness = node.fullness() + key.bytes() as f64 / node.capacity();
            id != from && !node.is_busy_fetching() && node.fullness() < mean && fullness <= limit
        };
        let to = self.choose(key, &others, &[], gains)?;
        holders.push(to);
        self.can_spare(&holders, from).then_some(to)
    }
}
