//! What openraft needs of us: a log, a state machine and a network.

pub mod log;
pub mod machine;
pub mod network;
#[cfg(test)]
mod tests;

use std::{fmt, net::SocketAddr};

use bytes::Bytes;
use mr_model::NodeId;
use serde::{Deserialize, Serialize};

use crate::Applied;

openraft::declare_raft_types!(
    pub Types:
        D = Sealed,
        R = mr_plan::Result<Applied>,
        NodeId = NodeId,
        Node = Address,
);

pub type Raft = openraft::Raft<Types, machine::Machine>;

/// A proposal. It is opened only when it is applied, where one of a newer format stops the node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sealed(pub Bytes);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address(pub SocketAddr);

impl Default for Address {
    fn default() -> Self {
        Self(([0; 4], 0).into())
    }
}

impl fmt::Display for Sealed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} bytes", self.0.len())
    }
}

/// Runs disk work where it does not hold up heartbeats.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> std::io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
