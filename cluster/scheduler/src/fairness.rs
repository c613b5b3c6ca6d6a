//! Shares the slots between tenants.
//!
//! A tenant's *due* is its weight's part of the slots that others leave it. Those below their due
//! go first, and may take slots back. Between equals, and for parts of a slot, the one that has had
//! the least time for its weight goes first. A task that takes the memory of several slots counts
//! as that many: its *size*.

use mr_model::TenantId;

use crate::{Scheduler, Time, tenant::Tenant, work::Work};

/// Where a tenant stands at one moment.
#[derive(Debug, Clone, Copy, Default)]
pub struct Standing {
    pub tenant: TenantId,
    /// Whether it has a task that could start, given room.
    pub is_ready: bool,
    /// What the smallest of those needs.
    pub least_memory: u64,
    /// Slots that it should have beyond those it has.
    pub owed: u64,
    /// Slots that it has beyond those it should have.
    pub spare: u64,
    /// It has no slot, and should have one however small its due.
    pub is_pressing: bool,
    wanted: u64,
    weight: f64,
    credit_spent: f64,
}

impl Scheduler {
    /// A tenant gets no credit for the time that it was away.
    pub(crate) fn activate(&mut self, id: TenantId) -> &mut Tenant {
        let others = self.tenants.values().map(|tenant| tenant.credit_spent);
        let credit_spent = others.reduce(f64::min).unwrap_or_default();
        let share = self.shares.get(&id).copied().unwrap_or_default();
        self.tenants.entry(id).or_insert_with(|| Tenant::new(share, credit_spent, self.now))
    }

    pub(crate) fn advance(&mut self, now: Time) {
        let elapsed = now.saturating_sub(self.now);
        self.now += elapsed;
        self.tenants.retain(|_, tenant| {
            tenant.charge(elapsed);
            if tenant.works.iter().all(|work| self.works[work].ready() == 0) {
                tenant.starved_since = self.now;
            }
            tenant.running > 0 || !tenant.works.is_empty() || tenant.is_lingering(self.now)
        });
    }

    /// How many of its tasks could start, given room.
    pub(crate) fn startable(&self, work: &Work) -> u64 {
        let allowed = self.tenants[&work.tenant].allowance(work.memory).min(work.ready() as u64);
        if self.nodes.any_could_run(work.tenant, work.memory) { allowed } else { 0 }
    }

    /// In the order in which they get the next slot.
    pub(crate) fn standings(&self) -> Vec<Standing> {
        let mut standings: Vec<_> = self.tenants.keys().map(|&id| self.claim(id)).collect();
        // What the modest do not want is shared between the rest.
        let appetite = |one: &Standing| one.wanted as f64 / one.weight;
        standings.sort_by(|a, b| appetite(a).total_cmp(&appetite(b)));
        let mut slots = self.nodes.total_slots as f64;
        let mut weights: f64 = standings.iter().map(|one| one.weight).sum();
        let most_spent = standings.iter().map(|one| one.credit_spent).fold(0.0, f64::max);
        for one in &mut standings {
            let tenant = &self.tenants[&one.tenant];
            let due = (slots * one.weight / weights).min(one.wanted as f64);
            (slots, weights) = (slots - due, weights - one.weight);
            let is_pressing = tenant.is_pressing(most_spent);
            let whole = ((due + 1e-6) as u64).max(is_pressing.into()).min(one.wanted);
            one.owed = whole.saturating_sub(tenant.held);
            one.spare = tenant.held.saturating_sub(whole);
            one.is_pressing = is_pressing && tenant.held == 0;
        }
        standings.sort_by(|a, b| {
            (a.owed == 0).cmp(&(b.owed == 0)).then(a.credit_spent.total_cmp(&b.credit_spent))
        });
        standings
    }

    /// What it would take if it were alone.
    fn claim(&self, id: TenantId) -> Standing {
        let tenant = &self.tenants[&id];
        let (mut more, mut least_memory) = (0, u64::MAX);
        let mut allowed = tenant.allowance(0);
        for work in tenant.works.iter().map(|work| &self.works[work]) {
            let tasks = self.startable(work);
            if tasks > 0 {
                more += tasks.min(allowed) * self.nodes.size_of(work.memory);
                allowed = allowed.saturating_sub(tasks);
                least_memory = least_memory.min(work.memory);
            }
        }
        let is_pausing = tenant.is_lingering(self.now) && tenant.allowance(0) > 0;
        Standing {
            tenant: id,
            is_ready: more > 0,
            least_memory: if more > 0 { least_memory } else { 0 },
            wanted: (tenant.held + more).max(is_pausing.into()),
            weight: tenant.weight(),
            credit_spent: tenant.credit_spent,
            ..Standing::default()
        }
    }
}
