//! The replicated catalog: members, tenants and their files.
//!
//! Every node runs a [`Catalog`], but only those that the leader has chosen as voters have
//! anything in it. A change is acknowledged once most voters have synced it.

mod folder;
mod raft;
mod state;
mod voters;

use std::{
    collections::BTreeSet,
    sync::{Arc, MutexGuard},
};

use bytes::Bytes;
use mr_model::{Contact, NodeId, RequestId, Stored, TenantId, Timestamp};
use mr_net::{Answer, Peers, Refusal, protocol};
use mr_plan::{Failure, Result};
use openraft::{ChangeMembers, Config, ReadPolicy, SnapshotPolicy, async_runtime::WatchReceiver};

use crate::raft::{
    Address, Raft, Sealed,
    machine::Machine,
    network::{self, Network},
};
pub use crate::{
    folder::{CatalogFolder, Salvage},
    raft::machine::Contents,
    state::*,
    voters::choose_voters,
};

pub struct Catalog {
    raft: Raft,
    machine: Machine,
    folder: CatalogFolder,
    pub epoch: u64,
}

impl Catalog {
    /// The current runtime will drive it.
    pub async fn start(folder: CatalogFolder, id: NodeId, peers: Arc<Peers>) -> Result<Self> {
        if let Err(failure) = folder.remove_earlier() {
            tracing::warn!(%failure, "an earlier catalog stays until the next start");
        }
        let (log, machine) = folder.open()?;
        let config = Config {
            heartbeat_interval: 250,
            // A follower waits for the maximum, and then for a time between the two.
            election_timeout_min: 750,
            election_timeout_max: 1500,
            enable_pre_vote: Some(true),
            // Or a leader that has lost its quorum keeps those it still reaches from electing another.
            quorum_loss_probe_interval: Some(3000),
            // Or a leader that restarts campaigns with no pre-vote, and may unseat its successor.
            enable_leader_restore: Some(false),
            // The state machine declines until the log is large enough.
            snapshot_policy: SnapshotPolicy::LogsSinceLast(16),
            max_in_snapshot_log_to_keep: 16,
            ..Config::default()
        };
        let (config, epoch) = (Arc::new(config.validate().map_err(Failure::system)?), folder.epoch);
        let raft = Raft::new(id, config, Network { peers, epoch }, log, machine.clone()).await;
        let catalog = Self { raft: raft.map_err(Failure::job)?, machine, folder, epoch };
        let voters = |state: &openraft::RaftState<_>| {
            state.membership_state.effective().voter_ids().collect::<Vec<_>>()
        };
        // A lone voter has no one to wait for.
        if catalog.raft.with_raft_state(voters).await.map_err(Failure::job)? == [id] {
            catalog.raft.trigger().elect(false).await.map_err(Failure::job)?;
        }
        Ok(catalog)
    }

    /// As far as this node has applied the log. Hold it only briefly.
    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.machine.contents()
    }

    /// Takes the leader's word for how long the log is, so that no restore mistakes a copy that
    /// is no longer kept up for the latest. It blocks.
    pub fn note_log_length(&self, length: u64) -> Result<()> {
        // After a restart the log is ahead of what has been applied.
        let own = self.raft.metrics().borrow_watched().last_log_index.map_or(0, |last| last + 1);
        if (1..length).contains(&own) && self.folder.known_length()? <= own {
            self.folder.set_known_length(length)?;
        }
        Ok(())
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
    /// all that was committed before the call. Openraft may elect two nodes in one term, but only
    /// one of them can commit an entry, and so get past this.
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

    /// Does nothing if these are the voters already. New ones catch up before they vote, and it
    /// waits for that without end.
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
