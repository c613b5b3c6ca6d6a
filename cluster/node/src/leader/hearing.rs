//! What the leader makes of the nodes' heartbeats.

use mr_keeper::Keeper;
use mr_model::{Liveness, NodeId, Order, Profile, RunId};
use mr_net::{
    Answer, Refusal,
    protocol::{Heartbeat, Instructions},
};
use mr_scheduler::{Capacity, Event};

use super::Leader;
use crate::locked;

/// What a node's latest heartbeat said, and what the next will be told.
#[derive(Default)]
pub struct Seen {
    pub pid: u32,
    boot: u64,
    pub edition: (u64, u64),
    pub shelves: Vec<(RunId, u64)>,
    pub tasks: u32,
    pub orders: Vec<Order>,
    /// What the scheduler takes it for.
    capacity: Option<Capacity>,
}

pub fn is_live(keeper: &Keeper, node: NodeId) -> bool {
    keeper.node(node).is_some_and(|node| node.liveness == Liveness::Live)
}

impl Leader {
    pub fn hear(&self, node: NodeId, beat: Heartbeat) -> Answer<Instructions> {
        let Heartbeat { pid, boot, edition, blocks, shelves, tasks } = beat;
        let roster = self.node.roster();
        if edition.0 > roster.epoch {
            return Err(Refusal::not_leader());
        }
        let blocks = self.keeper().report(node, blocks, self.began.elapsed());
        let ended =
            shelves.iter().map(|(run, _)| *run).filter(|run| !self.needs_shelf(*run)).collect();
        let orders = {
            let mut all = locked(&self.seen);
            let seen = all.entry(node).or_default();
            // Its scratch files have gone with the restart.
            if seen.boot != boot && seen.capacity.take().is_some() {
                self.dispatcher.tell(Event::NodeDown(node));
            }
            (seen.pid, seen.boot, seen.edition, seen.shelves, seen.tasks) =
                (pid, boot, edition, shelves, tasks);
            std::mem::take(&mut seen.orders)
        };
        self.tell_scheduler(node);
        self.news.notify_waiters();
        let roster = (edition < roster.edition()).then(|| (*roster).clone());
        let log_length =
            (!self.catalog.voters().contains(&node)).then(|| self.catalog.contents().next_index());
        Ok(Instructions { blocks, orders, roster, log_length, ended })
    }

    /// Tells it whether a node takes tasks, if that has changed.
    pub(super) fn tell_scheduler(&self, node: NodeId) {
        let (roster, is_live) = (self.node.roster(), is_live(&self.keeper(), node));
        let member = roster.members.get(&node).filter(|member| is_live && !member.is_leaving);
        let capacity = member.map(|member| {
            let Profile { rack, slots, memory, is_confined, .. } = &member.profile;
            Capacity {
                rack: rack.clone(),
                slots: (*slots).into(),
                memory: *memory,
                is_confined: *is_confined,
            }
        });
        let mut all = locked(&self.seen);
        if let Some(seen) = all.get_mut(&node).filter(|seen| seen.capacity != capacity) {
            tracing::info!(%node, takes_tasks = capacity.is_some(), "a node has come or gone");
            seen.capacity.clone_from(&capacity);
            self.dispatcher
                .tell(capacity.map_or(Event::NodeDown(node), |up| Event::NodeUp(node, up)));
        }
    }
}
