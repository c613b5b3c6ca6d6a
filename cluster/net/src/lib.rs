//! How nodes and clients talk: QUIC with mutual TLS under the cluster's own authority.
//!
//! Each request has a stream of its own, an [`Exchange`]. The messages are in [`protocol`].
//! A node has two ports. The first serves everyone. The next one carries only Raft and
//! heartbeats, so that they never queue behind blocks.

mod endpoint;
mod exchange;
mod identity;
mod link;
mod pass;
mod peers;
pub mod protocol;
mod refusal;

pub use endpoint::{Listener, Port, Visitor};
pub use exchange::{Exchange, decode, frame};
pub use identity::{Authority, Credentials, Identity, Role, new_key};
pub use link::Link;
pub use pass::Pass;
pub use peers::Peers;
pub use refusal::{Answer, Refusal};
