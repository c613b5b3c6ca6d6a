//! Keeps the keeper's picture of each node's blocks up to date.

use mr_model::{BlockKey, BlockReport, Holding, NodeId, Session};

use crate::{
    Keeper, PATIENCE, PAUSE, Time,
    replicas::{Mark, Replica},
};

impl Keeper {
    /// An error is the session in which the node has to report from the start.
    pub fn report(&mut self, id: NodeId, report: BlockReport, now: Time) -> Result<(), Session> {
        self.advance(now);
        let BlockReport { session, sequence, changes, is_complete, free } = report;
        let in_session = (self.nodes.get_mut(&id))
            .filter(|node| session.reign == self.reign && session.number >= node.latest.0);
        let Some(node) = in_session else {
            self.sessions += 1;
            return Err(Session { reign: self.reign, number: self.sessions });
        };
        // A later report has overtaken this one, and has repeated what it says.
        if (session.number, sequence) <= node.latest {
            return Ok(());
        }
        if session.number > node.latest.0 {
            (node.unconfirmed, node.is_current) = (Some(node.blocks.clone()), false);
        }
        (node.latest, node.heard, node.free) = ((session.number, sequence), now, free);
        changes.into_iter().for_each(|(key, holding)| self.set_holding(id, key, holding));

        if is_complete {
            let gone = self.node_mut(id).unconfirmed.take();
            gone.into_iter().flatten().for_each(|key| self.set_holding(id, key, None));
            self.node_mut(id).is_current = true;
        }
        let dead_after = self.dead_after;
        if self.node_mut(id).judge(now, dead_after) {
            self.review_blocks_of(id);
        }
        Ok(())
    }

    pub(crate) fn set_holding(&mut self, id: NodeId, key: BlockKey, holding: Option<Holding>) {
        let node = self.nodes.get_mut(&id).expect("only members hold blocks");
        let is_news =
            node.unconfirmed.as_mut().map(|unconfirmed| unconfirmed.remove(&key)).is_none();
        let replicas = self.blocks.entry(key).or_default();
        let before = replicas.on(id).copied();
        replicas.copies.retain(|copy| copy.node != id);
        if let Some(Holding { generation, is_damaged }) = holding {
            let mark = match before {
                Some(before) if before.generation == generation => before.mark,
                _ if is_damaged => Mark::Damaged,
                // In a report from the start, a new generation may only mean a restart.
                Some(Replica { mark: Mark::Checking(_), .. }) if is_news => {
                    Mark::Checked(self.now + PATIENCE)
                }
                _ => Mark::Sound,
            };
            replicas.copies.push(Replica { node: id, generation, mark });
            node.bytes += u64::from(node.blocks.insert(key)) * key.bytes();
        } else {
            node.bytes -= u64::from(node.blocks.remove(&key)) * key.bytes();
        }
        node.recount(key, before.map(|copy| copy.mark), replicas.on(id).map(|copy| copy.mark));
        match holding {
            Some(Holding { is_damaged: false, .. }) => {
                self.stop_expecting(key, |node, _| node == id)
            }
            _ => self.expect_little_of(key, Some(id)),
        }
        self.enqueue(key);
    }

    pub(crate) fn expect(&mut self, key: BlockKey, id: NodeId) {
        self.stop_expecting(key, |node, _| node == id);
        let until = self.now + PATIENCE;
        self.blocks.entry(key).or_default().expected.push((id, until));
        self.timers.insert((until, key));
        self.node_mut(id).incoming_bytes += key.bytes();
    }

    /// Waits only a moment longer for one node's copy, or for any.
    pub(crate) fn expect_little_of(&mut self, key: BlockKey, only: Option<NodeId>) {
        for (node, until) in self.blocks.get_mut(&key).into_iter().flat_map(|all| &mut all.expected)
        {
            if only.is_none_or(|only| only == *node) {
                *until = (self.now + PAUSE).min(*until);
                self.timers.insert((*until, key));
            }
        }
    }

    pub(crate) fn stop_expecting(&mut self, key: BlockKey, which: impl Fn(NodeId, Time) -> bool) {
        let Some(replicas) = self.blocks.get_mut(&key) else { return };
        for (id, _) in replicas.expected.extract_if(.., |(node, until)| which(*node, *until)) {
            if let Some(node) = self.nodes.get_mut(&id) {
                node.fetching_bytes -= u64::from(node.fetching.remove(&key)) * key.bytes();
                node.incoming_bytes -= key.bytes();
            }
        }
        if replicas.expected.is_empty() {
            replicas.expected = Vec::new();
        }
    }

    pub(crate) fn node_mut(&mut self, id: NodeId) -> &mut crate::node::Node {
        self.nodes.get_mut(&id).expect("it is a member")
    }
}
