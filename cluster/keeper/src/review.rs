//! Brings each block in the queue one step closer to the copies that it should have.

use std::time::Duration;

use mr_model::{BlockKey, NodeId, Order};

use crate::{
    Keeper, PATIENCE,
    node::Node,
    replicas::{Mark, Replica},
};

pub type Orders = Vec<(NodeId, Order)>;

/// Bounds the time that one tick takes.
const REVIEWS_PER_TICK: usize = 16_384;
const BUSY_PER_TICK: usize = 256;
/// Space may have come free without any event that says so.
const RETRY_WANTING: Duration = Duration::from_secs(15);

/// The nodes that a block needs have enough orders for now.
struct Busy;

impl Keeper {
    pub(crate) fn review_queue(&mut self, orders: &mut Orders) {
        while let Some(&(_, key)) = self.timers.first().filter(|(time, _)| *time <= self.now) {
            self.timers.pop_first();
            // At once, or a lost order could keep a node busy for the blocks ahead of this one.
            self.drop_what_is_overdue(key, orders);
            self.enqueue(key);
        }
        if self.now >= self.retry_wanting_at {
            self.retry_wanting_at = self.now + RETRY_WANTING;
            self.wanting.clone().into_iter().for_each(|key| self.enqueue(key));
        }
        let mut postponed = Vec::new();
        for _ in 0..REVIEWS_PER_TICK {
            let Some((_, key)) = self.queue.pop_first() else { break };
            if let Err(Busy) = self.review(key, orders) {
                postponed.push(key);
            }
            if postponed.len() == BUSY_PER_TICK {
                break;
            }
        }
        postponed.into_iter().for_each(|key| self.enqueue(key));
    }

    fn review(&mut self, key: BlockKey, orders: &mut Orders) -> Result<(), Busy> {
        self.wanting.remove(&key);
        self.drop_what_is_overdue(key, orders);
        match self.blocks.get(&key) {
            None => {}
            Some(replicas) if replicas.is_forgotten() => _ = self.blocks.remove(&key),
            Some(replicas) if replicas.need.copies == 0 => self.delete_all_but(key, &[], orders),
            Some(_) => {
                self.repair(key, orders)?;
                self.trim(key, orders)?;
            }
        }
        Ok(())
    }

    fn drop_what_is_overdue(&mut self, key: BlockKey, orders: &mut Orders) {
        let now = self.now;
        let expected = self.blocks.get(&key).into_iter().flat_map(|all| &all.expected);
        let is_gone = |id: &NodeId| !self.nodes.get(id).is_some_and(Node::is_live);
        let gone: Vec<NodeId> = expected.map(|(id, _)| *id).filter(is_gone).collect();
        self.stop_expecting(key, |id, until| until <= now || gone.contains(&id));

        let copies = self.blocks.get(&key).map(|all| all.copies.clone());
        for Replica { node, mark, .. } in copies.into_iter().flatten() {
            match mark {
                Mark::Checking(until) | Mark::Checked(until) if until <= now => {
                    self.set_mark(key, node, Mark::Sound);
                }
                // A check voids the delete if that is still under way, and tells how things stand.
                Mark::Deleting(until) if until <= now && self.nodes[&node].is_live() => {
                    self.set_mark(key, node, Mark::Deleting(now + PATIENCE));
                    orders.push((node, Order::Check(key)));
                }
                _ => {}
            }
        }
    }

    fn repair(&mut self, key: BlockKey, orders: &mut Orders) -> Result<(), Busy> {
        let due = self.due(key);
        if self.counted(key).filter(|id| !self.nodes[id].is_leaving).count() < due {
            self.wanting.insert(key);
        }
        loop {
            let chosen: Vec<NodeId> =
                self.present_or_expected(key).filter(|id| !self.nodes[id].is_leaving).collect();
            let is_short = chosen.len() < due;
            let crowded = self
                .only_rack(chosen.iter().copied())
                .filter(|rack| due >= 2 && self.nodes.values().any(|node| node.rack != *rack));
            let crowded = crowded.map(String::from);
            if !is_short && crowded.is_none() {
                return Ok(());
            }
            self.wanting.insert(key);
            let helps = |_, node: &Node| is_short || Some(&node.rack) != crowded.as_ref();
            if self.sources(key).is_empty() || self.choose(key, &chosen, &[], helps).is_none() {
                return Ok(());
            }
            let is_free = |id, node: &Node| helps(id, node) && !node.is_busy_fetching();
            let target = self.choose(key, &chosen, &[], is_free).ok_or(Busy)?;
            self.fetch(key, target, orders);
        }
    }

    /// Deletes the copies that are too many, once those that stay have been checked.
    fn trim(&mut self, key: BlockKey, orders: &mut Orders) -> Result<(), Busy> {
        let due = self.due(key).max(1);
        let mut staying: Vec<NodeId> =
            self.counted(key).filter(|id| self.nodes[id].takes_blocks()).collect();
        if staying.len() < due || self.deletable(key).count() == due {
            return Ok(());
        }
        while staying.len() > due {
            let spare = staying.iter().copied().filter(|&id| self.can_spare(&staying, id));
            let fullest =
                spare.max_by(|a, b| self.nodes[a].fullness().total_cmp(&self.nodes[b].fullness()));
            let fullest = fullest.expect("of three nodes, one is not needed for a second rack");
            staying.retain(|&id| id != fullest);
        }

        let kept = || self.blocks[&key].copies.iter().filter(|copy| staying.contains(&copy.node));
        if kept().all(|copy| matches!(copy.mark, Mark::Checked(_))) {
            self.delete_all_but(key, &staying, orders);
            return Ok(());
        }
        let unchecked: Vec<NodeId> =
            kept().filter(|copy| copy.mark == Mark::Sound).map(|copy| copy.node).collect();
        if unchecked.iter().any(|id| self.nodes[id].is_busy_checking()) {
            return Err(Busy);
        }
        for node in unchecked {
            self.set_mark(key, node, Mark::Checking(self.now + PATIENCE));
            orders.push((node, Order::Check(key)));
        }
        Ok(())
    }

    fn delete_all_but(&mut self, key: BlockKey, staying: &[NodeId], orders: &mut Orders) {
        for Replica { node, generation, .. } in Vec::from_iter(self.deletable(key)) {
            if staying.contains(&node) {
                self.set_mark(key, node, Mark::Sound);
            } else {
                self.set_mark(key, node, Mark::Deleting(self.now + PATIENCE));
                orders.push((node, Order::Delete { key, reign: self.reign, generation }));
            }
        }
    }

    fn set_mark(&mut self, key: BlockKey, node: NodeId, mark: Mark) {
        let copy = self.blocks.get_mut(&key).and_then(|all| all.on(node)).expect("it has a copy");
        let before = std::mem::replace(&mut copy.mark, mark);
        self.node_mut(node).recount(key, Some(before), Some(mark));
        if let Mark::Checking(until) | Mark::Deleting(until) = mark {
            self.timers.insert((until, key));
        }
    }

    pub(crate) fn fetch(&mut self, key: BlockKey, target: NodeId, orders: &mut Orders) {
        let mut from = self.sources(key);
        self.random.shuffle(&mut from);
        self.expect(key, target);
        let node = self.node_mut(target);
        node.fetching_bytes += u64::from(node.fetching.insert(key)) * key.bytes();
        orders.push((target, Order::Fetch { key, from }));
    }

    fn sources(&self, key: BlockKey) -> Vec<NodeId> {
        self.holders(key).into_iter().filter(|id| self.nodes[id].is_live()).collect()
    }

    fn deletable(&self, key: BlockKey) -> impl Iterator<Item = Replica> {
        let copies = self.blocks[&key].copies.iter().copied();
        copies.filter(|copy| !copy.is_deleting() && self.nodes[&copy.node].is_live())
    }
}
