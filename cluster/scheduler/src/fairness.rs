//! Shares the slots between tenants.
//!
//! A tenant's *due* is its weight's part of the slots that others leave it. Those below their due
//! go first, and may take slots back. Between equals, and for parts of a slot, the one that has had
//! the least time for its weight goes first.

use std::{collections::HashMap, time::Duration};

use mr_model::{NodeId, Quota, TenantId};

use crate::{Ending, Scheduler, Share, Time, WorkId, queue::LOCALITY_WAIT};

/// A tenant keeps its claim on one slot for this long, since a job pauses between its steps.
const LINGER: Duration = Duration::from_millis(500);
const PREEMPT_AFTER: Duration = LOCALITY_WAIT.saturating_add(Duration::from_millis(100));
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
    memory: u64,
    pub active_at: Time,
    /// When it last got a slot, or last had no use for one.
    pub starved_since: Time,
    used: Duration,
    /// Seconds of slot time over its weight.
    credit_spent: f64,
    /// By tenant, or one whose tasks kill their workers could take nodes from the others.
    strikes: HashMap<NodeId, (u8, Time)>,
}

/// Where a tenant stands at one moment.
#[derive(Debug, Clone, Copy)]
pub struct Standing {
    pub tenant: TenantId,
    /// Tasks that it has ready, and that its quotas allow.
    pub ready: u64,
    /// Slots that it should have beyond those it has.
    pub owed: u64,
    /// Slots that it has beyond its due.
    excess: f64,
    credit_spent: f64,
}

impl Tenant {
    pub fn occupy(&mut self, memory: u64, now: Time) {
        self.running += 1;
        self.memory += memory;
        self.starved_since = now;
    }

    pub fn release(&mut self, memory: u64, now: Time) {
        self.running -= 1;
        self.memory -= memory;
        self.active_at = now;
    }

    /// The quota that one more task would exceed.
    pub fn limit(&self, memory: u64) -> Option<Quota> {
        match () {
            () if self.running >= self.share.slots => Some(Quota::Slots),
            () if self.memory.saturating_add(memory) > self.share.memory => Some(Quota::Memory),
            () => None,
        }
    }

    pub fn judge(&mut self, node: NodeId, ending: Ending, now: Time) {
        match ending {
            Ending::Succeeded { .. } => _ = self.strikes.remove(&node),
            Ending::Failed { may_retry: false } => {}
            _ => {
                let (strikes, at) = self.strikes.entry(node).or_default();
                (*strikes, *at) = (strikes.saturating_add(1), now);
            }
        }
    }

    pub fn has_set_aside(&self, node: NodeId, now: Time) -> bool {
        let is_out = |&(strikes, at): &(u8, Time)| strikes >= STRIKES && now < at + SET_ASIDE_FOR;
        self.strikes.get(&node).is_some_and(is_out)
    }
}

impl Scheduler {
    /// A tenant gets no credit for the time that it was away.
    pub(crate) fn activate(&mut self, id: TenantId) -> &mut Tenant {
        let others = self.tenants.values().map(|tenant| tenant.credit_spent);
        let credit_spent = others.reduce(f64::min).unwrap_or_default();
        let (share, starved_since) = (self.shares.get(&id).copied().unwrap_or_default(), self.now);
        let new = || Tenant { share, starved_since, credit_spent, ..Tenant::default() };
        self.tenants.entry(id).or_insert_with(new)
    }

    pub(crate) fn advance(&mut self, now: Time) {
        let elapsed = now.saturating_sub(self.now);
        self.now += elapsed;
        self.tenants.retain(|_, tenant| {
            let used = elapsed.mul_f64(tenant.running as f64);
            tenant.used += used;
            tenant.credit_spent += used.as_secs_f64() / f64::from(tenant.share.weight);
            if tenant.works.iter().all(|work| self.works[work].ready() == 0) {
                tenant.starved_since = self.now;
            }
            tenant.running > 0 || !tenant.works.is_empty() || now < tenant.active_at + LINGER
        });
    }

    /// In the order in which they get the next slot.
    pub(crate) fn standings(&self) -> Vec<Standing> {
        let mut claims: Vec<_> = (self.tenants.iter())
            .map(|(&id, tenant)| {
                let works = tenant.works.iter().map(|work| &self.works[work]);
                let allowed = works.filter(|work| tenant.limit(work.memory).is_none());
                let ready = allowed.map(|work| work.ready() as u64).sum::<u64>();
                let ready = ready.min(tenant.share.slots.saturating_sub(tenant.running));
                let is_pausing = tenant.running == 0 && self.now < tenant.active_at + LINGER;
                let wanted = (tenant.running + ready).max(is_pausing.into());
                (id, tenant, ready, wanted, f64::from(tenant.share.weight))
            })
            .collect();
        // What the modest do not want is shared between the rest.
        claims.sort_by(|a, b| (a.3 as f64 / a.4).total_cmp(&(b.3 as f64 / b.4)));
        let mut slots = self.nodes.total_slots as f64;
        let mut weights: f64 = claims.iter().map(|claim| claim.4).sum();
        let most_spent = claims.iter().map(|claim| claim.1.credit_spent).fold(0.0, f64::max);
        let stand = |(id, tenant, ready, wanted, weight): (TenantId, &Tenant, u64, u64, f64)| {
            let due = (slots * weight / weights).min(wanted as f64);
            (slots, weights) = (slots - due, weights - weight);
            let Tenant { credit_spent, running, used, .. } = *tenant;
            let is_pressing = used < NEWCOMER_TIME || credit_spent + FAR_BEHIND_SECONDS < most_spent;
            let whole = ((due + 1e-6) as u64).max(is_pressing.into()).min(wanted);
            let (owed, excess) = (whole.saturating_sub(running), running as f64 - due.max(whole as f64));
            Standing { tenant: id, ready, owed, excess, credit_spent }
        };
        let mut standings: Vec<_> = claims.into_iter().map(stand).collect();
        standings.sort_by(|a, b| {
            (a.owed == 0).cmp(&(b.owed == 0)).then(a.credit_spent.total_cmp(&b.credit_spent))
        });
        standings
    }

    /// Stops the youngest attempts of those that have too much, for those that have waited.
    pub(crate) fn preempt(&mut self) {
        let mut standings = self.standings();
        for Standing { tenant: id, ready, owed, .. } in standings.clone() {
            let tenant = self.tenants.get_mut(&id).expect("it has a standing");
            if owed.min(ready) == 0 || self.now < tenant.starved_since + PREEMPT_AFTER {
                continue;
            }
            let least_memory = tenant.works.iter().map(|work| self.works[work].memory).min();
            let on_their_way = self.running.values().filter(|attempt| attempt.is_stopped).count();
            for _ in on_their_way as u64..owed.min(ready) {
                let richest = standings.iter_mut().max_by(|a, b| a.excess.total_cmp(&b.excess));
                let Some(richest) = richest.filter(|richest| richest.excess > 1e-6) else { return };
                let is_of_use = |node| {
                    let node = self.nodes.get(node).zip(least_memory);
                    node.is_some_and(|(node, memory)| node.could_run(id, memory))
                };
                let youngest = self.running.iter().rev().find(|(_, attempt)| {
                    attempt.tenant == richest.tenant && !attempt.is_stopped && is_of_use(attempt.node)
                });
                let Some((&youngest, _)) = youngest else { break };
                richest.excess -= 1.0;
                self.stop(youngest);
            }
        }
    }
}
