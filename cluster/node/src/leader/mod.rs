//! What a node does for one term as the leader. All of it is rebuilt by the next, from the catalog
//! and from the nodes' reports.

mod files;
mod hearing;
mod jobs;
mod journal;
mod log;
mod members;
mod office;
mod rounds;
mod run;
mod site;
mod tenants;
mod wrap_up;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use dashmap::DashMap;
use mr_catalog::{Applied, Catalog, Command, JobChange, Moves, State};
use mr_engine::{Allowance, Dispatcher};
use mr_keeper::Keeper;
use mr_model::{JobId, LeaseId, NodeId, RequestId, TenantId, random_id};
use mr_net::{Answer, Refusal};
use mr_plan::{Failure, Result};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

pub use self::office::vote_and_lead;
use self::{hearing::Seen, run::Run};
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
    /// In bytes, of the jobs that are running.
    loaded_requests: Allowance,
    /// Slot time that the catalog has yet to hear of.
    unspent: DashMap<TenantId, Duration>,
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

    async fn rearrange(&self, tenant: TenantId, job: JobId, moves: Moves) -> Result<()> {
        self.decree(tenant, Command::Job(job, JobChange::Rearrange(moves))).await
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
            self.node.roster().members.keys().all(|&id| hearing::is_live(&keeper, id))
        };
        if !patience.is_zero() {
            self.wait_until(patience, has_all).await;
        }
    }
}
