//! The replicated catalog: members, tenants and their files.
//!
//! Every node runs a [`Catalog`], but only those that the leader has chosen as voters have
//! anything in it. A change is acknowledged once most voters have synced it.

mod raft;
mod state;
mod voters;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, MutexGuard},
};

use bytes::Bytes;
use mr_model::{Contact, NodeId, RequestId, Stored, TenantId, Timestamp};
use mr_net::{Answer, Peers, Refusal, protocol};
use mr_plan::{Context, Failure, Result};
use mr_store::disk::{self, Reserve};
use openraft::{
    ChangeMembers, Config, LogId, Membership, ReadPolicy, SnapshotMeta, SnapshotPolicy,
    StoredMembership, Vote, async_runtime::WatchReceiver,
};

use crate::raft::{
    Address, Raft, Sealed,
    log::Log,
    machine::{Machine, SnapshotFile},
    network::{self, Network},
};
pub use crate::{raft::machine::Contents, state::*, voters::choose_voters};

pub struct Catalog {
    raft: Raft,
    machine: Machine,
    pub epoch: u64,
}

/// A node's catalog of one epoch. A restore starts a new epoch, and the old one's log is void.
pub struct CatalogFolder {
    path: PathBuf,
    epoch: u64,
    reserve: Arc<Reserve>,
}

impl CatalogFolder {
    const PREFIX: &str = "catalog-";

    pub fn new(data: &Path, epoch: u64, reserve: Arc<Reserve>) -> Self {
        Self { path: data.join(format!("{}{epoch}", Self::PREFIX)), epoch, reserve }
    }

    /// Makes `state` the catalog, with `voter` as its only voter.
    pub fn found(&self, state: &State, voter: Contact) -> Result<()> {
        disk::empty_folder(&self.path)?;
        let vote = Vote::new(1, voter.id);
        let first = Some(LogId::new(vote.leader_id, 0));
        let voters = Membership::from(BTreeMap::from([(voter.id, Address(voter.address))]));
        let last_membership = StoredMembership::new(first, voters);
        let meta = SnapshotMeta { last_log_id: first, last_membership };
        disk::save(
            &self.path.join("snapshot"),
            &SnapshotFile { meta, state: state.seal().into() },
        )?;
        Ok(self.open()?.0.change(0, |_, head| {
            (head.vote, head.last_purged) = (Some(vote), first);
            Ok(())
        })?)
    }

    /// The state after the whole log, since the lost voters may have committed its end.
    /// `None` for a node that has never voted.
    pub fn salvage(&self) -> Result<Option<State>> {
        let (log, machine) = self.open()?;
        let mut contents = machine.contents();
        for entry in log.entries(contents.next_index().., usize::MAX)? {
            drop(contents.apply(entry)?);
        }
        Ok(Some(contents.state.clone()).filter(|state| state.version > 0))
    }

    fn open(&self) -> Result<(Log, Machine)> {
        let open = || -> Result<_> {
            disk::create_folder(&self.path)?;
            let log = Log::new(disk::open_database(&self.path.join("log"))?, self.reserve.clone())?;
            Ok((log, Machine::open(self.path.join("snapshot"), self.reserve.clone())?))
        };
        open().context(|| format!("cannot open {}", self.path.display()))
    }

    fn remove_earlier(&self) -> Result<()> {
        for entry in fs::read_dir(self.path.parent().expect("it is in the data folder"))? {
            let entry = entry?;
            let name = entry.file_name();
            let epoch =
                name.to_str().and_then(|name| name.strip_prefix(Self::PREFIX)?.parse().ok());
            if epoch.is_some_and(|epoch: u64| epoch < self.epoch) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        Ok(())
    }
}

impl Catalog {
    /// The current runtime will drive it.
    pub async fn start(folder: &CatalogFolder, id: NodeId, peers: Arc<Peers>) -> Result<Self> {
        folder.remove_earlier()?;
        let (log, machine) = folder.open()?;
        let config = Config {
            heartbeat_interval: 250,
            // A follower waits for the maximum, and then for a time between the two.
            election_timeout_min: 750,
            election_timeout_max: 1500,
            install_snapshot_timeout: 600_000,
            enable_pre_vote: Some(true),
            // Orders are fenced by the term, so a leader that restarts needs a new one.
            enable_leader_restore: Some(false),
            // The state machine declines until the log is large enough.
            snapshot_policy: SnapshotPolicy::LogsSinceLast(16),
            max_in_snapshot_log_to_keep: 16,
            ..Config::default()
        };
        let (config, epoch) = (Arc::new(config), folder.epoch);
        let raft = Raft::new(id, config, Network { peers, epoch }, log, machine.clone()).await;
        let catalog = Self { raft: raft.map_err(Failure::job)?, machine, epoch };
        let is_alone = |state: &openraft::RaftState<_>| {
            state.membership_state.effective().voter_ids().collect::<Vec<_>>()
        };
        if catalog.raft.with_raft_state(is_alone).await.map_err(Failure::job)? == [id] {
            catalog.raft.trigger().elect(false).await.map_err(Failure::job)?;
        }
        Ok(catalog)
    }

    /// As far as this node has applied the log. Hold it only briefly.
    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.machine.contents()
    }

    pub async fn propose(
        &self,
        id: RequestId,
        tenant: TenantId,
        command: Command,
    ) -> Answer<Applied> {
        let sealed = Proposal { id, tenant, time: Timestamp::now(), command }.seal();
        let written = self.raft.client_write(Sealed(sealed.into())).await;
        Ok(written.map_err(|_| Refusal::not_leader())?.data?)
    }

    /// Returns once most voters have confirmed that this node leads in `term`, and it has applied
    /// all that was committed before the call.
    pub async fn confirm(&self, term: u64) -> Answer<()> {
        match self.raft.ensure_linearizable(ReadPolicy::ReadIndex).await {
            Ok(_) if self.own_term() == Some(term) => Ok(()),
            _ => Err(Refusal::not_leader()),
        }
    }

    /// The term in which this node takes itself for the leader.
    pub fn own_term(&self) -> Option<u64> {
        let metrics = self.raft.server_metrics();
        let metrics = metrics.borrow_watched();
        metrics.state.is_leader().then_some(metrics.vote.leader_id.term)
    }

    /// Waits until [`Catalog::own_term`] is no longer `known`.
    pub async fn term_changed(&self, known: Option<u64>) {
        let mut metrics = self.raft.server_metrics();
        while self.own_term() == known {
            if metrics.changed().await.is_err() {
                return std::future::pending().await;
            }
        }
    }

    /// Waits until Raft stops, as it does at an entry or a disk that it cannot handle.
    pub async fn failure(&self) -> Failure {
        let mut metrics = self.raft.metrics();
        while metrics.borrow_watched().running_state.is_ok() && metrics.changed().await.is_ok() {}
        let reason = metrics.borrow_watched().running_state.clone().err();
        Failure::system(reason.map_or("no reason given".into(), |reason| reason.to_string()))
            .context("the catalog has stopped")
    }

    pub fn voters(&self) -> BTreeSet<NodeId> {
        self.raft.server_metrics().borrow_watched().membership_config.voter_ids().collect()
    }

    /// Does nothing if these are the voters already. New ones catch up before they vote.
    pub async fn set_voters(&self, voters: &[Contact]) -> Answer<()> {
        let current = self.raft.server_metrics().borrow_watched().membership_config.clone();
        let change = async |change: ChangeMembers<NodeId, Address>| {
            self.raft.change_membership(change, false).await.map(drop).map_err(Refusal::unavailable)
        };
        let ids: BTreeSet<_> = voters.iter().map(|voter| voter.id).collect();
        for &Contact { id, address } in voters {
            let known = current.membership().get_node(&id);
            if known.is_some_and(|known| known.0 != address) {
                // No other node can answer there in its name, as certificates are checked.
                change(ChangeMembers::SetNodes([(id, Address(address))].into())).await?;
            }
            if current.voter_ids().all(|voter| voter != id) {
                self.raft
                    .add_learner(id, Address(address), true)
                    .await
                    .map_err(Refusal::unavailable)?;
            }
        }
        if current.membership().get_joint_config()[..] != [ids.clone()] {
            change(ChangeMembers::ReplaceAllVoters(ids.clone())).await?;
            tracing::info!(voters = ?ids.iter().map(|id| id.0).collect::<Vec<_>>(), "the voters have changed");
        }
        let unused: BTreeSet<_> =
            current.membership().non_write_voter_ids().filter(|id| !ids.contains(id)).collect();
        if unused.is_empty() { Ok(()) } else { change(ChangeMembers::RemoveNodes(unused)).await }
    }

    pub async fn hand_over(&self, to: NodeId) {
        let _ = self.raft.trigger().transfer_leader(to).await;
    }

    pub async fn answer(&self, request: protocol::Raft) -> Answer<Bytes> {
        if request.epoch != self.epoch {
            return Err(Refusal::unavailable("its catalog is of another epoch"));
        }
        network::answer(&self.raft, &request.message).await
    }

    pub async fn stop(&self) {
        let _ = self.raft.shutdown().await;
    }
}
