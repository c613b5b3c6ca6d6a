//! Clusters of real daemons on loopback.

mod access;
mod caught;
mod door;
mod everywhere;
mod files;
mod flags;
mod formats;
mod job_faults;
mod jobs;
mod members;
mod quotas;
mod rig;
mod storage_faults;
mod tenants;
mod wire;

pub use rig::{Cluster, Node, Pipe, noise};
