//! Nodes: letting them in, showing them, and letting them go.

use std::time::Duration;

use bytes::Bytes;
use mr_catalog::{Applied, Command};
use mr_client::blocking;
use mr_model::{Layout, Liveness, NodeId, Stored, TenantId, random_id};
use mr_net::{
    Answer, Authority, Credentials, Identity, Refusal, Role,
    protocol::{ClusterStatus, Describe, Invite, Join, Joined, NodeStatus, RemoveNode},
};
use mr_plan::Failure;

use super::Leader;
use crate::{locked, requests::not_yours};

const ADMIN: TenantId = TenantId::ADMIN;

impl Leader {
    pub async fn join(&self, Join { id, public_key, profile }: Join) -> Answer<Joined> {
        let (theirs, own) = (profile.address, self.node.contact.address);
        if theirs.ip().is_loopback() != own.ip().is_loopback() {
            return Err(Failure::usage(format!(
                "a node at {theirs} and the leader at {own} cannot reach each other"
            ))
            .hint("give every node an --address that the others can reach")
            .into());
        }
        mr_plan::check_name("a rack", &profile.rack)?;
        let authority = self.state(|state| state.authority.clone());
        // No member is added for a key that cannot be certified.
        authority.certify(Role::Invited(0), &public_key, Duration::ZERO)?;
        let Applied::Joined(node) = self.propose(id, ADMIN, Command::Join(profile)).await? else {
            return Err(Failure::usage("that request id is taken").into());
        };
        tracing::info!(%node, address = %theirs, "a node has joined");
        let certificate = authority.certify(Role::Node(node), &public_key, Authority::LIFE)?;
        Ok(Joined { certificate, roster: self.state(|state| state.roster.clone()) })
    }

    pub fn renew(&self, identity: &Identity) -> Answer<Vec<u8>> {
        let authority = self.state(|state| state.authority.clone());
        Ok(authority.certify(identity.role, &identity.public_key, Authority::LIFE)?)
    }

    pub async fn describe(
        &self,
        node: NodeId,
        Describe { profile, block_size, copies }: Describe,
    ) -> Answer<()> {
        if self.node.roster().members.get(&node).is_none_or(|member| member.profile != profile) {
            self.propose(random_id(), ADMIN, Command::Describe(node, profile)).await?;
        }
        let old = self.state(|state| state.defaults);
        let new = Layout {
            block_size: block_size.unwrap_or(old.block_size),
            copies: copies.unwrap_or(old.copies),
        };
        if new != old {
            self.propose(random_id(), ADMIN, Command::SetDefaults(new)).await?;
        }
        Ok(())
    }

    pub async fn status(&self) -> Answer<ClusterStatus> {
        self.confirm().await?;
        self.settle().await;
        let (roster, voters, defaults) =
            (self.node.roster(), self.catalog.voters(), self.state(|state| state.defaults));
        let (keeper, seen) = (self.keeper(), locked(&self.seen));
        let node = |(&id, member): (_, &mr_model::Member)| {
            let state = keeper.node(id)?;
            let seen = seen.get(&id).filter(|_| state.liveness == Liveness::Live);
            Some(NodeStatus {
                id,
                member: member.clone(),
                liveness: state.liveness,
                is_voter: voters.contains(&id),
                pid: seen.map(|seen| seen.pid),
                blocks: state.blocks,
                bytes: state.bytes,
                free: state.free,
                tasks: seen.map_or(0, |seen| seen.tasks),
                scratch: seen.iter().flat_map(|seen| &seen.shelves).map(|(_, bytes)| bytes).sum(),
            })
        };
        let (cluster, nodes) =
            (self.node.credentials.cluster(), roster.members.iter().filter_map(node).collect());
        Ok(ClusterStatus {
            cluster,
            leader: self.node.id(),
            defaults,
            health: keeper.health(),
            nodes,
        })
    }

    pub async fn invite(&self, asker: Role, Invite { life }: Invite) -> Answer<Credentials> {
        let Role::Tenant(ADMIN, login) = asker else { return Err(not_yours()) };
        let life = life.min(Authority::LIFE);
        self.note(format!("made an invitation for {}", humantime::format_duration(life))).await?;
        Ok(self.state(|state| state.credentials(Role::Invited(login), life))?)
    }

    pub async fn remove_node(
        &self,
        RemoveNode { node, is_forced }: RemoveNode,
    ) -> Answer<Option<u64>> {
        let roster = self.node.roster();
        if roster.has_removed(node) && node.0 > 0 {
            return Ok(None);
        }
        if roster.members.get(&node).is_none_or(|member| !member.is_leaving) {
            self.propose(random_id(), ADMIN, Command::Drain(node)).await?;
        }
        let (state, health) = {
            let keeper = self.keeper();
            (keeper.node(node).ok_or_else(Refusal::not_leader)?, keeper.health())
        };
        let is_spare = match state.liveness {
            _ if is_forced => true,
            _ if health.is_waiting_for_reports => false,
            Liveness::Live => state.blocks == 0,
            Liveness::Silent => false,
            Liveness::Dead if health.missing == 0 => true,
            Liveness::Dead => {
                return Err(Failure::job(format!(
                    "node {node} is down, and may have the last copy of some blocks"
                ))
                .hint("start it again; or see `mr fs fsck`, and give them up with --force")
                .into());
            }
        };
        if !is_spare || self.catalog.voters().contains(&node) {
            return Ok(Some(state.blocks));
        }
        self.propose(random_id(), ADMIN, Command::Remove(node)).await.map(|_| None)
    }

    pub async fn backup(&self) -> Answer<Bytes> {
        self.note("made a backup of the catalog".into()).await?;
        let state = self.state(Clone::clone);
        Ok(blocking(move || state.seal()).await.into())
    }

    async fn note(&self, deed: String) -> Answer<()> {
        self.propose(random_id(), ADMIN, Command::Note(deed)).await.map(drop)
    }
}
