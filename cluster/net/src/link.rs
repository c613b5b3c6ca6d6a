//! Finds the leader, and finds the next one when that is lost.

use std::{
    collections::{HashSet, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use mr_model::Contact;
use mr_plan::{Failure, Result};
use tokio::time::sleep;

use crate::{
    Answer, Exchange, Peers, Refusal,
    protocol::{Call, WhoLeads},
};

const ASKED_AT_ONCE: usize = 8;
const PAUSE: Duration = Duration::from_millis(100);

pub struct Link {
    pub peers: Arc<Peers>,
    known: Mutex<Known>,
}

struct Known {
    leader: Option<Contact>,
    contacts: Vec<Contact>,
    /// Some node has answered at some time.
    has_met: bool,
}

impl Link {
    pub fn new(peers: Arc<Peers>, contacts: Vec<Contact>) -> Self {
        Self { peers, known: Mutex::new(Known { leader: None, contacts, has_met: false }) }
    }

    /// Asks again, of whoever leads, until there is an answer or the cluster seems down.
    pub async fn ask<C: Call + Clone>(&self, request: C) -> Result<C::Reply> {
        Ok(self.start(request).await?.0)
    }

    /// Like [`Link::ask`], for a request that has more than one reply.
    pub async fn start<C: Call + Clone>(&self, request: C) -> Result<(C::Reply, Exchange)> {
        let mut first_failure = None;
        loop {
            let reason = match self.try_once(request.clone()).await {
                Ok(started) => return Ok(started),
                Err(Refusal::Failed(failure)) => return Err(failure),
                Err(Refusal::Unavailable(reason)) => reason,
            };
            // An election is worth waiting for. A cluster that is not there is not.
            let patience = Duration::from_secs(if self.known().has_met { 30 } else { 3 });
            if first_failure.get_or_insert_with(Instant::now).elapsed() > patience {
                return Err(Failure::system(format!("cannot reach the cluster: {reason}"))
                    .hint("check that most of its voters are running and can be reached"));
            }
            sleep(PAUSE).await;
        }
    }

    pub async fn try_once<C: Call>(&self, request: C) -> Answer<(C::Reply, Exchange)> {
        let known = self.known().leader;
        let leader = match known {
            Some(leader) => leader,
            None => self.find_leader().await?,
        };
        let started = self.peers.start(leader, request).await;
        if let Err(Refusal::Unavailable(_)) = started {
            self.known().leader.take_if(|known| *known == leader);
        }
        started
    }

    pub fn leader(&self) -> Option<Contact> {
        self.known().leader
    }

    pub fn set_leader(&self, leader: Option<Contact>) {
        self.known().leader = leader;
    }

    pub fn contacts(&self) -> Vec<Contact> {
        self.known().contacts.clone()
    }

    pub fn set_contacts(&self, contacts: Vec<Contact>) {
        self.known().contacts = contacts;
    }

    /// Asks several nodes at once, and goes on asking those that answer while it waits for the
    /// others, so that a dead node delays nothing.
    async fn find_leader(&self) -> Answer<Contact> {
        let mut unasked = VecDeque::from(self.contacts());
        let mut asking = FuturesUnordered::new();
        let mut heard_of: HashSet<Contact> = unasked.iter().copied().collect();
        let mut undecided = heard_of.clone();
        let mut refusal = Refusal::unavailable("no node is known");
        let mut has_answer = false;
        let ask = async |node, pause| {
            if pause {
                sleep(PAUSE).await;
            }
            (node, self.peers.call(node, WhoLeads).await)
        };
        while !undecided.is_empty() {
            let more = ASKED_AT_ONCE.saturating_sub(asking.len()).max(1).min(unasked.len());
            asking.extend(unasked.drain(..more).map(|node| ask(node, false)));
            let Some((node, answer)) = asking.next().await else { break };
            undecided.remove(&node);
            match answer {
                Ok(whereabouts)
                    if whereabouts.leader.is_some_and(|leader| leader.id == node.id) =>
                {
                    let mut known = self.known();
                    (known.leader, known.has_met) = (Some(node), true);
                    let others =
                        whereabouts.contacts.into_iter().filter(|other| other.id != node.id);
                    known.contacts = [node].into_iter().chain(others).collect();
                    return Ok(node);
                }
                Ok(whereabouts) => {
                    (has_answer, self.known().has_met) = (true, true);
                    for other in whereabouts.contacts.into_iter().chain(whereabouts.leader) {
                        if heard_of.insert(other) {
                            undecided.insert(other);
                            unasked.push_front(other);
                        }
                    }
                    asking.push(ask(node, true));
                }
                Err(failed @ Refusal::Failed(_)) => return Err(failed),
                Err(unavailable) => refusal = unavailable,
            }
        }
        Err(if has_answer { Refusal::unavailable("it has no leader") } else { refusal })
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().expect("nothing panics while it holds the contacts")
    }
}
