//! What a node does for one term as the leader. All of it is rebuilt by the next, from the catalog
//! and from the nodes' reports.

mod files;
mod jobs;
mod journal;
mod members;
mod rounds;
mod run;
mod site;
mod tenants;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use dashmap::DashMap;
use mr_catalog::{Applied, Catalog, Command, State};
use mr_engine::Dispatcher;
use mr_keeper::Keeper;
use mr_model::{JobId, LeaseId, NodeId, Reign, RequestId, TenantId, random_id};
use mr_net::{Answer, Refusal};
use mr_plan::{Failure, Result};
use tokio::{
    sync::{Notify, Semaphore},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use self::{members::Seen, run::Run};
use crate::{Node, locked};

/// Without word from most voters for this long, it stops calling itself the leader.
const IN_TOUCH_FOR: Duration = Duration::from_secs(3);

pub struct Leader {
    node: Arc<Node>,
    catalog: Arc<Catalog>,
    term: u64,
    began: Instant,
    ended: CancellationToken,
    confirmed: Mutex<Instant>,
    /// Lock it before the catalog, never after.
    keeper: Mutex<Keeper>,
    /// The version that the keeper knows.
    keepers_roster: Mutex<Option<u64>>,
    seen: Mutex<HashMap<NodeId, Seen>>,
    /// A node has reported, or the catalog has changed.
    news: Notify,
    /// When each lease was last heard of.
    leases: DashMap<(TenantId, LeaseId), Instant>,
    dispatcher: Dispatcher,
    runs: DashMap<(TenantId, JobId), Arc<Run>>,
    /// A permit for each byte of its jobs' requests that a tenant may have loaded at once.
    requests: DashMap<TenantId, Arc<Semaphore>>,
    /// Slot time that the catalog has yet to hear of.
    unspent: DashMap<TenantId, Duration>,
}

/// Runs the catalog, and leads whenever this node is elected. Ends only if the catalog fails.
pub async fn vote_and_lead(node: Arc<Node>) -> Failure {
    let mut roster = node.roster.subscribe();
    loop {
        let folder = node.home.catalog(node.roster().epoch);
        let catalog = match Catalog::start(&folder, node.id(), node.control.peers.clone()).await {
            Ok(catalog) => Arc::new(catalog),
            Err(failure) => return failure,
        };
        *locked(&node.catalog) = Some(catalog.clone());
        let lead_every_term = async {
            loop {
                let term = catalog.own_term();
                tokio::select! {
                    () = catalog.term_changed(term) => {}
                    () = lead(&node, &catalog, term.unwrap_or(0)), if term.is_some() => {}
                }
            }
        };
        tokio::select! {
            never = lead_every_term => never,
            failure = catalog.failure() => return failure,
            () = async { drop(roster.wait_for(|roster| roster.epoch != catalog.epoch).await) } => {}
        }
        tracing::info!("the catalog has been restored elsewhere");
        catalog.stop().await;
    }
}

async fn lead(node: &Arc<Node>, catalog: &Arc<Catalog>, term: u64) {
    while catalog.confirm(term).await.is_err() {
        sleep(Duration::from_millis(20)).await;
    }
    let roster = catalog.contents().state.roster.clone();
    node.adopt(roster).await;

    let reign = Reign { cluster: node.credentials.cluster(), epoch: catalog.epoch, term };
    let dispatcher = {
        let _data = node.data_runtime.enter();
        Dispatcher::start()
    };
    let leader = Arc::new(Leader {
        node: node.clone(),
        catalog: catalog.clone(),
        term,
        began: Instant::now(),
        ended: CancellationToken::new(),
        confirmed: Mutex::new(Instant::now()),
        keeper: Mutex::new(Keeper::new(reign, node.config.dead_after, Duration::ZERO)),
        keepers_roster: Mutex::default(),
        seen: Mutex::default(),
        news: Notify::new(),
        leases: DashMap::new(),
        dispatcher,
        runs: DashMap::new(),
        requests: DashMap::new(),
        unspent: DashMap::new(),
    });
    let _office = Office::take(&leader);
    tracing::info!(term, "leading");
    tokio::join!(
        leader.give_orders(),
        leader.keep_in_touch(),
        leader.seat_voters(),
        leader.keep_house()
    );
}

/// While it lives, requests reach this leader.
struct Office<'a>(&'a Arc<Leader>);

impl<'a> Office<'a> {
    fn take(leader: &'a Arc<Leader>) -> Self {
        leader.catalog.contents().needs.watch();
        *locked(&leader.node.leader) = Some(leader.clone());
        Self(leader)
    }
}

impl Drop for Office<'_> {
    fn drop(&mut self) {
        let leader = self.0;
        leader.ended.cancel();
        locked(&leader.node.leader).take();
        leader.catalog.contents().needs.stop_watching();
        leader.runs.clear();
        tracing::info!(term = leader.term, "no longer leading");
    }
}

impl Leader {
    pub fn is_in_touch(&self) -> bool {
        locked(&self.confirmed).elapsed() < IN_TOUCH_FOR
    }

    /// `None` if the term ends first.
    pub async fn in_office<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.ended.run_until_cancelled(work).await
    }

    /// Looks at the catalog. Be brief.
    pub fn state<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.catalog.contents().state)
    }

    /// After this, the catalog has all that anyone was told before it.
    async fn confirm(&self) -> Answer<()> {
        let asked = Instant::now();
        timeout(IN_TOUCH_FOR, self.catalog.confirm(self.term))
            .await
            .map_err(|_| Refusal::not_leader())??;
        let mut confirmed = locked(&self.confirmed);
        *confirmed = asked.max(*confirmed);
        Ok(())
    }

    async fn propose(&self, id: RequestId, tenant: TenantId, command: Command) -> Answer<Applied> {
        let applied = timeout(4 * IN_TOUCH_FOR, self.catalog.propose(id, tenant, command)).await;
        let known = self.node.roster().edition();
        if let Some(roster) =
            self.state(|state| (state.roster.edition() > known).then(|| state.roster.clone()))
        {
            self.node.adopt(roster).await;
        }
        self.news.notify_waiters();
        applied.map_err(|_| Refusal::not_leader())?
    }

    /// For the leader's own changes, which it keeps proposing for as long as it leads.
    async fn decree(&self, tenant: TenantId, command: Command) -> Result<()> {
        let id = random_id();
        loop {
            match self.propose(id, tenant, command.clone()).await {
                Ok(_) => return Ok(()),
                Err(Refusal::Failed(failure)) => return Err(failure),
                Err(Refusal::Unavailable(_)) if self.ended.is_cancelled() => {
                    return Err(Failure::interrupted());
                }
                Err(Refusal::Unavailable(_)) => sleep(Duration::from_millis(100)).await,
            }
        }
    }

    /// The keeper, told of all that the catalog has applied.
    fn keeper(&self) -> MutexGuard<'_, Keeper> {
        let mut keeper = locked(&self.keeper);
        let contents = &mut *self.catalog.contents();
        // Otherwise the changes are for this node's next term.
        if !self.ended.is_cancelled() {
            let roster = &contents.state.roster;
            if locked(&self.keepers_roster).replace(roster.version) != Some(roster.version) {
                let members = roster.members.iter();
                keeper.set_members(
                    members.map(|(id, member)| (*id, &*member.profile.rack, member.is_leaving)),
                );
            }
            contents.needs.take_changes(|key, need| keeper.set_need(key, need));
        }
        keeper
    }

    /// Returns whether it came to hold in time.
    async fn wait_until(&self, patience: Duration, mut holds: impl FnMut() -> bool) -> bool {
        let wait = async {
            loop {
                let news = self.news.notified();
                if holds() {
                    return;
                }
                let _ = timeout(Duration::from_millis(250), news).await;
            }
        };
        timeout(patience, wait).await.is_ok()
    }

    /// Gives the nodes a moment to report to a new leader.
    async fn settle(&self) {
        let patience = Duration::from_millis(1500).saturating_sub(self.began.elapsed());
        let has_all = || {
            let keeper = self.keeper();
            self.node.roster().members.keys().all(|&id| members::is_live(&keeper, id))
        };
        if !patience.is_zero() {
            self.wait_until(patience, has_all).await;
        }
    }
}
