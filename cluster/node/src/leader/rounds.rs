//! What the leader does by the clock.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use mr_catalog::{Command, choose_voters};
use mr_client::blocking;
use mr_model::{Change, JobFolder, Liveness, Quota, TenantId, Timestamp};
use mr_net::{Refusal, protocol::Announce};
use mr_scheduler::{Event, Share};
use tokio::time::{sleep, timeout};

use super::{Leader, hearing::is_live};
use crate::locked;

impl Leader {
    /// Hands the keeper's orders to the nodes, and the nodes to the scheduler.
    pub(super) async fn give_orders(&self) {
        loop {
            let orders = self.keeper().tick(self.began.elapsed());
            // A leader that has been replaced may have decided on stale needs.
            while !orders.is_empty() && self.confirm().await.is_err() {
                sleep(Duration::from_millis(100)).await;
            }
            for (node, order) in orders {
                locked(&self.seen).entry(node).or_default().orders.push(order);
            }
            let nodes: Vec<_> = locked(&self.seen).keys().copied().collect();
            nodes.into_iter().for_each(|node| self.tell_scheduler(node));
            sleep(Duration::from_millis(100)).await;
        }
    }

    pub(super) async fn keep_in_touch(&self) {
        let announcement = Announce { epoch: self.catalog.epoch, leader: self.node.contact };
        loop {
            let mut silent: Vec<_> = self.node.roster().contacts().collect();
            silent.retain(|node| !is_live(&self.keeper(), node.id));
            for node in silent.into_iter().filter(|_| self.is_in_touch()) {
                let (peers, announcement) = (self.node.control.peers.clone(), announcement.clone());
                tokio::spawn(async move { peers.call(node, announcement).await });
            }
            sleep(Duration::from_millis(500)).await;
            let _ = self.confirm().await;
        }
    }

    pub(super) async fn seat_voters(&self) {
        loop {
            self.settle().await;
            let (roster, current, own) =
                (self.node.roster(), self.catalog.voters(), self.node.id());
            let liveness =
                |id| self.keeper().node(id).map_or(Liveness::Silent, |node| node.liveness);
            let chosen = choose_voters(&roster, &current, liveness);
            // It keeps its seat until another has taken over.
            let seated =
                roster.contacts().filter(|node| chosen.contains(&node.id) || node.id == own);
            let seated: Vec<_> = seated.collect();
            // It would never catch up, and meanwhile no other seat could change.
            let is_newcomer_lost =
                || chosen.difference(&current).any(|&id| !is_live(&self.keeper(), id));
            let changed = tokio::select! {
                changed = self.catalog.set_voters(&seated) => changed,
                _ = self.wait_until(Duration::from_secs(600), is_newcomer_lost) => {
                    Err(Refusal::unavailable("a new voter has not caught up"))
                }
            };
            match changed {
                Ok(()) if !chosen.contains(&own) => self.step_down().await,
                Ok(()) => {}
                Err(refusal) => tracing::warn!(%refusal, "the voters were not changed"),
            }
            sleep(Duration::from_millis(200)).await;
        }
    }

    /// Has another voter take over, which is quicker than an election.
    pub async fn step_down(&self) {
        let is_fit = |id: &_| *id != self.node.id() && is_live(&self.keeper(), *id);
        let roster = self.node.roster();
        let is_leaving = |id: &_| roster.members.get(id).is_none_or(|member| member.is_leaving);
        if let Some(next) = self.catalog.voters().into_iter().filter(is_fit).min_by_key(is_leaving)
        {
            self.catalog.hand_over(next).await;
            let _ = timeout(Duration::from_millis(500), self.ended.cancelled()).await;
        }
    }

    pub(super) async fn keep_house(self: &Arc<Self>) {
        let mut shares = HashMap::new();
        loop {
            for (&tenant, account) in &self.node.roster().accounts {
                let (slots, memory) = (account.quotas[Quota::Slots], account.quotas[Quota::Memory]);
                let share = Share { weight: account.weight, slots, memory };
                if shares.insert(tenant, share) != Some(share) {
                    self.dispatcher.tell(Event::SetShare(tenant, share));
                }
            }
            self.match_runs_to_jobs();
            self.charge_time().await;
            self.end_leases().await;
            self.unpin_ended_jobs().await;
            let version = self.node.roster().version;
            self.wait_until(Duration::from_secs(1), || self.node.roster().version != version).await;
        }
    }

    /// Once the admin's first token is void, every leader leaves a good one in its folder. So an
    /// admin whose answer got lost is not locked out.
    pub(super) async fn leave_admin_tokens(&self) {
        let (mut roster, mut left) = (self.node.roster.subscribe(), 0);
        loop {
            let login = roster.borrow_and_update().accounts[&TenantId::ADMIN].login;
            if std::mem::replace(&mut left, login) != login {
                let (node, token) =
                    (self.node.clone(), self.state(|state| state.token_for(TenantId::ADMIN)));
                if let Err(failure) = blocking(move || node.home.save_admin_token(&token?)).await {
                    tracing::warn!(%failure, "the admin's token was not saved");
                }
            }
            roster.changed().await.expect("the node keeps its roster");
        }
    }

    async fn charge_time(&self) {
        let tenants: Vec<_> = self.unspent.iter().map(|entry| *entry.key()).collect();
        for (tenant, time) in tenants.iter().filter_map(|tenant| self.unspent.remove(tenant)) {
            let _ = self.decree(tenant, Command::Spend(time)).await;
            if let Err(refusal) = self.check_cpu_time(tenant) {
                let runs = self.runs.iter().filter(|run| run.id.tenant == tenant);
                runs.for_each(|run| run.stop(Some(refusal.clone())));
            }
        }
    }

    async fn end_leases(&self) {
        let open: HashSet<_> = self.state(|state| {
            let tenants = state.tenants.iter();
            tenants
                .flat_map(|(id, tenant)| tenant.files.leases.keys().map(|lease| (*id, *lease)))
                .collect()
        });
        self.leases.retain(|lease, _| open.contains(lease));
        for (tenant, lease) in open {
            let heard = *self.leases.entry((tenant, lease)).or_insert_with(Instant::now);
            if heard.elapsed() > self.node.config.lease_time {
                let _ = self.decree(tenant, Command::Files(Change::Release(lease))).await;
            }
        }
    }

    async fn unpin_ended_jobs(&self) {
        let (now, folders) = (Timestamp::now(), JobFolder::BY_ID.map(JobFolder::path));
        let is_due = |job: &mr_catalog::Job| {
            job.record.ended.is_some_and(|ended| now.since(ended) > self.node.config.lease_time)
                && folders.iter().any(|folder| job.files.get(folder).is_some())
        };
        let due: Vec<_> = self.state(|state| {
            let jobs = state
                .tenants
                .iter()
                .flat_map(|(tenant, own)| own.jobs.0.iter().map(move |job| (*tenant, job)));
            jobs.filter(|(_, (_, job))| is_due(job))
                .map(|(tenant, (id, _))| (tenant, *id))
                .collect()
        });
        for (tenant, job) in due {
            let moves = folders.iter().map(|folder| (folder.clone(), None)).collect();
            let _ = self.rearrange(tenant, job, moves).await;
        }
    }
}
