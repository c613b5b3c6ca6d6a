//! One tenant's files and jobs on a cluster. The command line uses it, and so do nodes, for the
//! tasks that they run.

mod contents;
mod get;
mod job;
mod names;
mod put;
mod read;
mod window;

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Instant,
};

use mr_model::{Change, NodeId, TenantId, random_id};
use mr_net::{
    Credentials, Link, Peers, Role,
    protocol::{Apply, Call},
};
use mr_plan::{Failure, Result};
use mr_store::Store;
use tokio::runtime::Handle;

pub use crate::{
    contents::{Contents, next_file},
    job::{JobReport, JobRequest, JobStatus, Mirrors, RESULTS, Submission, result_folder},
    names::Inputs,
    put::{Content, Item, Lease},
    window::Borrowed,
};

#[derive(Clone)]
pub struct Client {
    pub link: Arc<Link>,
    pub tenant: TenantId,
    /// The node that this runs in, whose blocks need not travel.
    own: Option<(NodeId, Arc<Store>)>,
    runtime: Handle,
    meter: Arc<Meter>,
    /// When each node last failed to answer. Others are asked first.
    suspects: Arc<Mutex<HashMap<NodeId, Instant>>>,
}

/// Counts the bytes of blocks that are read or written.
#[derive(Default)]
pub struct Meter {
    done: AtomicU64,
    moved: AtomicU64,
}

impl Client {
    /// On the current runtime. Nothing is sent yet.
    pub fn new(credentials: &Credentials) -> Result<Self> {
        let Role::Tenant(tenant, _) = credentials.identity()?.role else {
            return Err(Failure::usage("this is an invitation for a node, not a login token")
                .hint("give it to `mr node --join`"));
        };
        let link = Link::new(Arc::new(Peers::new(credentials)?), credentials.contacts.clone());
        Ok(Self::with(Arc::new(link), tenant, None))
    }

    pub fn in_node(link: Arc<Link>, node: NodeId, store: Arc<Store>) -> Self {
        Self::with(link, TenantId::ADMIN, Some((node, store)))
    }

    /// For a node, which may act for anyone.
    pub fn acting_for(&self, tenant: TenantId) -> Self {
        Self { tenant, ..self.clone() }
    }

    /// The same client with a meter of its own.
    pub fn metered(&self) -> (Self, Arc<Meter>) {
        let meter = Arc::<Meter>::default();
        (Self { meter: meter.clone(), ..self.clone() }, meter)
    }

    /// Asks the leader.
    pub async fn ask<C: Call + Clone>(&self, request: C) -> Result<C::Reply> {
        self.link.ask(request).await
    }

    pub async fn apply(&self, change: Change) -> Result<()> {
        self.ask(Apply { id: random_id(), change }).await
    }

    /// For threads outside the runtime.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    fn with(link: Arc<Link>, tenant: TenantId, own: Option<(NodeId, Arc<Store>)>) -> Self {
        let (meter, suspects) = Default::default();
        Self { link, tenant, own, runtime: Handle::current(), meter, suspects }
    }
}

impl Meter {
    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    /// What of that has crossed the network.
    pub fn moved(&self) -> u64 {
        self.moved.load(Relaxed)
    }

    fn count(&self, bytes: u64, has_moved: bool) {
        self.done.fetch_add(bytes, Relaxed);
        self.moved.fetch_add(bytes * u64::from(has_moved), Relaxed);
    }
}

/// Runs work that waits for a disk on a thread of its own.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down.
        Err(Err(_)) => std::future::pending().await,
    }
}
