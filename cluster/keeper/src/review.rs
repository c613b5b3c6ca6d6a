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

/// There is a node for a further copy, but it has enough to fetch.
struct Busy;

impl Keeper {
    pub(crate) fn review_queue(&mut self, orders: &mut Orders) {
        while let Some(&(_, key)) = self.timers.first().filter(|(time, _)| *time <= self.now) {
            self.timers.pop_first();
            self.enqueue(key);
        }
        if self.now >= self.retry_wanting_at {
            self.retry_wanting_at = self.now + RETRY_WANTING;
            self.wanting.clone().into_iter().for_each(|key| self.enqueue(key));
        }
        let mut postponed = Vec::new();
        for _ in 0..REVIEWS_PER_TICK {
            let Some((urgency, key)) = self.queue.pop_first() else { break };
            if let Err(Busy) = self.review(key, orders) {
                postponed.push((urgency, key));
            }
            if postponed.len() == BUSY_PER_TICK {
                break;
            }
        }
        self.queue.extend(postponed);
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
                self.trim(key, orders);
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

        for copy in self.blocks.get_mut(&key).into_iter().flat_map(|all| &mut all.copies) {
            match copy.mark {
                Mark::Checking(until) | Mark::Checked(until) if until <= now => {
                    copy.mark = Mark::Sound;
                }
                // A check voids the delete if that is still under way, and tells how things stand.
                Mark::Deleting(until) if until <= now && self.nodes[&copy.node].is_live() => {
                    copy.mark = Mark::Deleting(now + PATIENCE);
                    self.timers.insert((now + PATIENCE, key));
                    orders.push((copy.node, Order::Check(key)));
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
            let is_free = |id, node: &Node| helps(id, node) && !node.is_busy();
            let target = self.choose(key, &chosen, &[], is_free).ok_or(Busy)?;
            self.fetch(key, target, orders);
        }
    }

    /// Deletes the copies that are too many, once those that stay have been checked.
    fn trim(&mut self, key: BlockKey, orders: &mut Orders) {
        let due = self.due(key).max(1);
        let mut staying: Vec<NodeId> =
            self.counted(key).filter(|id| self.nodes[id].takes_blocks()).collect();
        if staying.len() < due || self.deletable(key).count() == due {
            return;
        }
        while staying.len() > due {
            let spare = staying.iter().copied().filter(|&id| self.can_spare(&staying, id));
            let fullest =
                spare.max_by(|a, b| self.nodes[a].fullness().total_cmp(&self.nodes[b].fullness()));
            let fullest = fullest.expect("of three nodes, one is not needed for a second rack");
            staying.retain(|&id| id != fullest);
        }

        let (replicas, until) =
            (self.blocks.get_mut(&key).expect("it is due"), self.now + PATIENCE);
        let mut all_are_checked = true;
        for copy in replicas.copies.iter_mut().filter(|copy| staying.contains(&copy.node)) {
            all_are_checked &= matches!(copy.mark, Mark::Checked(_));
            if copy.mark == Mark::Sound {
                copy.mark = Mark::Checking(until);
                self.timers.insert((until, key));
                orders.push((copy.node, Order::Check(key)));
            }
        }
        if all_are_checked {
            self.delete_all_but(key, &staying, orders);
        }
    }

    fn delete_all_but(&mut self, key: BlockKey, staying: &[NodeId], orders: &mut Orders) {
        let doomed: Vec<Replica> = self.deletable(key).collect();
        let until = self.now + PATIENCE;
        for Replica { node, generation, .. } in doomed {
            let copy = self.blocks.get_mut(&key).and_then(|all| all.on(node)).expect("just listed");
            if staying.contains(&node) {
                copy.mark = Mark::Sound;
            } else {
                copy.mark = Mark::Deleting(until);
                self.timers.insert((until, key));
                orders.push((node, Order::Delete { key, reign: self.reign, generation }));
            }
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
        let is_open = |copy: &Replica| !matches!(copy.mark, Mark::Deleting(_));
        let copies = self.blocks[&key].copies.iter().copied();
        copies.filter(is_open).filter(|copy| self.nodes[&copy.node].is_live())
    }
}
