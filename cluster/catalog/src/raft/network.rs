//! Raft's messages, both as they are sent and as they are answered.

use std::sync::Arc;

use bytes::Bytes;
use mr_model::{Contact, NodeId};
use mr_net::{Answer, Peers, Refusal, decode, protocol};
use mr_plan::Failure;
use openraft::{
    RaftNetworkFactory, RaftNetworkV2, Snapshot,
    errors::{RPCError, ReplicationClosed, StreamingError, Unreachable},
    network::RPCOption,
    raft::{
        AppendEntriesRequest, AppendError, AppendResult, SnapshotResponse, TransferLeaderRequest,
        TransferLeaderResponse, VoteRequest, VoteResponse,
    },
    type_config::alias::{LogIdOf, SnapshotMetaOf, SnapshotOf, VoteOf},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Address, Raft, Types};

#[derive(Clone)]
pub struct Network {
    pub peers: Arc<Peers>,
    pub epoch: u64,
}

pub struct Voter {
    network: Network,
    contact: Contact,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Append(AppendEntriesRequest<Types>),
    PreVote(VoteRequest<Types>),
    Vote(VoteRequest<Types>),
    Snapshot(VoteOf<Types>, SnapshotMetaOf<Types>, Bytes),
    Transfer(TransferLeaderRequest<Types>),
}

/// Openraft leaves the encoding of an [`AppendResult`] to us.
#[derive(Serialize, Deserialize)]
enum Appended {
    Matched(Option<LogIdOf<Types>>),
    Conflict(LogIdOf<Types>),
    HigherVote(VoteOf<Types>),
}

pub async fn answer(raft: &Raft, message: &[u8]) -> Answer<Bytes> {
    fn reply(result: Result<impl Serialize, impl std::fmt::Display>) -> Answer<Bytes> {
        encode(&result.map_err(Refusal::unavailable)?)
    }
    match decode(message)? {
        Message::Append(request) => {
            reply(raft.append_entries(request).await.map(|result| match result {
                Ok(matched) => Appended::Matched(matched),
                Err(AppendError::Conflict { log_id, .. }) => Appended::Conflict(log_id),
                Err(AppendError::HigherVote(vote)) => Appended::HigherVote(vote),
            }))
        }
        Message::PreVote(request) => reply(raft.pre_vote(request).await),
        Message::Vote(request) => reply(raft.vote(request).await),
        Message::Snapshot(vote, meta, snapshot) => {
            reply(raft.install_full_snapshot(vote, Snapshot { meta, snapshot }).await)
        }
        Message::Transfer(request) => reply(raft.handle_transfer_leader(request).await),
    }
}

fn encode(value: &impl Serialize) -> Answer<Bytes> {
    Ok(postcard::to_vec(value).map_err(Failure::system)?.into())
}

impl Voter {
    /// Raft leaves its deadline to us, and it is ignored: one heartbeat is too short for a busy
    /// disk, and the connection notices a peer that is gone.
    async fn call<T: DeserializeOwned>(&self, message: Message) -> Result<T, Unreachable<Types>> {
        let Network { peers, epoch } = &self.network;
        let call = async {
            let request = protocol::Raft { epoch: *epoch, message: encode(&message)? };
            decode(&peers.call(self.contact, request).await?)
        };
        call.await.map_err(|failure: Failure| Unreachable::new(&failure))
    }
}

impl RaftNetworkFactory<Types> for Network {
    type Network = Voter;

    async fn new_client(&mut self, id: NodeId, &Address(address): &Address) -> Voter {
        Voter { network: self.clone(), contact: Contact { id, address } }
    }
}

type Called<T> = Result<T, RPCError<Types>>;

impl RaftNetworkV2<Types> for Voter {
    type SnapshotData = Bytes;

    async fn append_entries(
        &mut self,
        request: AppendEntriesRequest<Types>,
        _: RPCOption,
    ) -> Called<AppendResult<Types>> {
        Ok(match self.call(Message::Append(request)).await? {
            Appended::Matched(matched) => Ok(matched),
            Appended::Conflict(log_id) => Err(AppendError::Conflict { log_id, hint: None }),
            Appended::HigherVote(vote) => Err(AppendError::HigherVote(vote)),
        })
    }

    async fn pre_vote(
        &mut self,
        request: VoteRequest<Types>,
        _: RPCOption,
    ) -> Called<VoteResponse<Types>> {
        Ok(self.call(Message::PreVote(request)).await?)
    }

    async fn vote(
        &mut self,
        request: VoteRequest<Types>,
        _: RPCOption,
    ) -> Called<VoteResponse<Types>> {
        Ok(self.call(Message::Vote(request)).await?)
    }

    async fn full_snapshot(
        &mut self,
        vote: VoteOf<Types>,
        Snapshot { meta, snapshot }: SnapshotOf<Types, Bytes>,
        cancel: impl Future<Output = ReplicationClosed> + Send + 'static,
        _: RPCOption,
    ) -> Result<SnapshotResponse<Types>, StreamingError<Types>> {
        tokio::select! {
            response = self.call(Message::Snapshot(vote, meta, snapshot)) => Ok(response?),
            closed = cancel => Err(closed.into()),
        }
    }

    async fn transfer_leader(
        &mut self,
        request: TransferLeaderRequest<Types>,
        _: RPCOption,
    ) -> Called<TransferLeaderResponse<Types>> {
        Ok(self.call(Message::Transfer(request)).await?)
    }
}
