//! What one tenant holds, has had, and has learnt about the nodes.

use std::{collections::HashMap, time::Duration};

use mr_model::{NodeId, Quota};

use crate::{Attempt, Share, Time, WorkId};

/// A tenant keeps its claim on one slot for this long, since a job pauses between its steps.
const LINGER: Duration = Duration::from_millis(500);
/// A tenant whose due is less than a slot may still take one back: until it has had this much
/// time, so that a small job need not wait for long tasks, and whenever it is this far behind.
const NEWCOMER_TIME: Duration = Duration::from_secs(2);
const FAR_BEHIND_SECONDS: f64 = 600.0;
/// After this many failures in a row, a node gets none of the tenant's tasks for a while.
const STRIKES: u8 = 3;
const SET_ASIDE_FOR: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub struct Tenant {
    pub share: Share,
    pub works: Vec<WorkId>,
    pub running: u64,
    /// The sizes of its attempts.
    pub held: u64,
    memory: u64,
    pub active_at: Time,
    /// When it last got a slot, or last had no use for one.
    pub starved_since: Time,
    /// Since when it has had less than its due, and tasks to fill that with.
    pub owed_since: Option<Time>,
    used: Duration,
    /// Seconds of slot time over its weight.
    pub credit_spent: f64,
    /// Each doubles how far behind it must fall, or two tenants could stop each other's long
    /// tasks for ever.
    turns_taken: i32,
    /// By tenant, or one whose tasks kill their workers could take nodes from the others.
    strikes: HashMap<NodeId, (u8, Time)>,
}

impl Tenant {
    pub fn new(share: Share, credit_spent: f64, now: Time) -> Self {
        Self { share, credit_spent, starved_since: now, ..Self::default() }
    }

    pub fn weight(&self) -> f64 {
        self.share.weight.max(1).into()
    }

    pub fn occupy(&mut self, attempt: &Attempt) {
        self.running += 1;
        self.held += attempt.size;
        self.memory += attempt.memory;
        self.starved_since = attempt.started;
    }

    pub fn release(&mut self, attempt: &Attempt, now: Time) {
        self.running -= 1;
        self.held -= attempt.size;
        self.memory -= attempt.memory;
        self.active_at = now;
    }

    pub fn charge(&mut self, elapsed: Duration) {
        let used = elapsed.saturating_mul(self.held.try_into().unwrap_or(u32::MAX));
        self.used = self.used.saturating_add(used);
        self.credit_spent += used.as_secs_f64() / self.weight();
    }

    pub fn is_lingering(&self, now: Time) -> bool {
        now < self.active_at + LINGER
    }

    /// Whether it should have a slot however small its due.
    pub fn is_pressing(&self, most_spent: f64) -> bool {
        let patience = FAR_BEHIND_SECONDS * 2f64.powi(self.turns_taken);
        self.used < NEWCOMER_TIME || self.credit_spent + patience < most_spent
    }

    /// It has stopped another's attempt because it was pressing.
    pub fn take_turn(&mut self) {
        self.turns_taken += i32::from(self.used >= NEWCOMER_TIME);
    }

    /// How many more tasks of this size its quotas allow.
    pub fn allowance(&self, memory: u64) -> u64 {
        let by_memory = self.share.memory.saturating_sub(self.memory).checked_div(memory);
        self.share.slots.saturating_sub(self.running).min(by_memory.unwrap_or(u64::MAX))
    }

    /// The quota that one more task would exceed.
    pub fn limit(&self, memory: u64) -> Option<Quota> {
        let quota = if self.running >= self.share.slots { Quota::Slots } else { Quota::Memory };
        (self.allowance(memory) == 0).then_some(quota)
    }

    pub fn strike(&mut self, node: NodeId, now: Time) {
        let (strikes, at) = self.strikes.entry(node).or_default();
        (*strikes, *at) = (strikes.saturating_add(1), now);
    }

    pub fn forgive(&mut self, node: NodeId) {
        self.strikes.remove(&node);
    }

    pub fn has_set_aside(&self, node: NodeId, now: Time) -> bool {
        let is_out = |&(strikes, at): &(u8, Time)| strikes >= STRIKES && now < at + SET_ASIDE_FOR;
        self.strikes.get(&node).is_some_and(is_out)
    }
}
