//! The daemon. Every node stores blocks and runs tasks; some vote, and one of those leads.
//!
//! It has two runtimes. One thread serves the control port: Raft, heartbeats and the leader's
//! clock, which must never wait behind data. The others serve everything else.

mod blocks;
mod config;
mod door;
mod heartbeat;
mod home;
mod leader;
mod metrics;
mod requests;
mod start;
mod tasks;
mod upkeep;

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use mr_catalog::Catalog;
use mr_client::{Client, blocking};
use mr_model::{Contact, NodeId, Roster};
use mr_net::{Answer, Credentials, Link, Listener, Refusal};
use mr_store::Store;
use tokio::{
    runtime::Handle,
    sync::{Notify, watch},
};

pub use crate::{
    config::Config,
    home::NodeHome,
    start::{Machine, run},
};
use crate::{door::Gates, leader::Leader, tasks::Tasks};

struct Node {
    contact: Contact,
    config: Config,
    home: NodeHome,
    credentials: Credentials,
    roster: watch::Sender<Arc<Roster>>,
    /// Held while the roster is being replaced.
    adopting: tokio::sync::Mutex<()>,
    store: Arc<Store>,
    data: Listener,
    control: Listener,
    /// To the leader's control port.
    control_link: Link,
    /// The leader has made itself known.
    announced: Notify,
    /// When a leader last answered its heartbeat.
    answered: Mutex<Option<Instant>>,
    /// Over the data port. It has to be told whom it acts for.
    client: Client,
    data_runtime: Handle,
    catalog: Mutex<Option<Arc<Catalog>>>,
    leader: Mutex<Option<Arc<Leader>>>,
    gates: Gates,
    writers: blocks::Writers,
    metrics: metrics::Metrics,
    tasks: Tasks,
}

impl Node {
    fn id(&self) -> NodeId {
        self.contact.id
    }

    fn roster(&self) -> Arc<Roster> {
        self.roster.borrow().clone()
    }

    fn contact_of(&self, node: NodeId) -> Answer<Contact> {
        let contact = self.roster().contact(node);
        contact.ok_or_else(|| Refusal::unavailable(format!("node {node} is not known")))
    }

    fn leader(&self) -> Answer<Arc<Leader>> {
        let leader = locked(&self.leader).clone();
        leader.filter(|leader| leader.is_in_touch()).ok_or_else(Refusal::not_leader)
    }

    fn has_heard_within(&self, time: Duration) -> bool {
        locked(&self.answered).is_some_and(|answered| answered.elapsed() < time)
    }

    /// Takes a roster, if it is later than its own.
    async fn adopt(self: &Arc<Self>, roster: Roster) {
        let _alone = self.adopting.lock().await;
        if roster.edition() <= self.roster().edition() {
            return;
        }
        let (node, roster) = (self.clone(), Arc::new(roster));
        let saved = roster.clone();
        if let Err(failure) = blocking(move || node.home.save_roster(&saved)).await {
            tracing::warn!(%failure, "the roster is kept only in memory");
        }
        self.roster.send_replace(roster);
        self.refresh_contacts();
    }

    /// Its own address may be newer than the roster's.
    fn refresh_contacts(&self) {
        let others =
            self.roster().contacts().filter(|other| other.id != self.id()).collect::<Vec<_>>();
        let contacts = [&[self.contact], &others[..]].concat();
        self.control_link.set_contacts(contacts.clone());
        self.client.link.set_contacts(contacts);
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("a panic ends the daemon")
}
