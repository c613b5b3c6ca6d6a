//! Who gets in, and how much they may ask.

use std::{
    sync::{Arc, Mutex},
    time::Instant,
};

use dashmap::DashMap;
use mr_model::{Quota, TenantId, limits, revoked};
use mr_net::{Answer, Exchange, Identity, Port, Refusal, Role, Visitor, protocol::Request};
use mr_plan::Failure;
use tokio::sync::Semaphore;

use crate::{Node, locked, requests};

/// One for each tenant, and one for all who are invited. Nodes pass freely.
#[derive(Default)]
pub struct Gates(DashMap<Option<TenantId>, Arc<Gate>>);

struct Gate {
    connections: Arc<Semaphore>,
    requests: Arc<Semaphore>,
    /// When the current second began, and the requests in it and in the one before.
    rate: Mutex<(Instant, u64, u64)>,
}

pub async fn open(node: Arc<Node>, port: Port) -> Failure {
    let listener = if port == Port::Data { &node.data } else { &node.control };
    while let Some(handshake) = listener.accept().await {
        let node = node.clone();
        tokio::spawn(async move {
            if let Some(visitor) = handshake.await
                && let Err(reason) = attend(&node, &visitor, port).await
            {
                visitor.turn_away(&reason);
            }
        });
    }
    Failure::system("a port has closed")
}

async fn attend(node: &Arc<Node>, visitor: &Visitor, port: Port) -> Result<(), Failure> {
    let identity = &visitor.identity;
    let gate = match identity.role {
        Role::Node(_) => None,
        _ if port == Port::Control => return Err(Failure::usage("this port is for nodes")),
        Role::Invited => Some(node.gates.of(None)),
        Role::Tenant(tenant, _) => Some(node.gates.of(Some(tenant))),
    };
    let mut roster = node.roster.subscribe();
    roster.mark_changed();
    let _counted = gate
        .as_ref()
        .map(|gate| gate.connections.clone().try_acquire_owned())
        .transpose()
        .map_err(|_| {
            Failure::job(format!("a tenant may have {} connections to a node", limits::CONNECTIONS))
                .hint("run fewer commands at once")
        })?;
    // A request that waits for its turn does not keep a revocation waiting.
    let (mut was_known, mut waiting) = (false, None);
    loop {
        let turn = async {
            if waiting.is_none() {
                waiting = Some(visitor.next_request().await?);
            }
            match &gate {
                Some(gate) => Some(gate.requests.clone().acquire_owned().await.ok()),
                None => Some(None),
            }
        };
        let permit = tokio::select! {
            turn = turn => match turn {
                None => return Ok(()),
                permit => permit,
            },
            _ = roster.changed() => None,
        };
        let standing = match check_standing(node, identity) {
            Err(Refusal::Failed(failure)) => return Err(failure),
            Err(_) if was_known => return Err(revoked()),
            standing => standing,
        };
        was_known = standing.is_ok();
        let Some((permit, mut exchange)) =
            permit.and_then(|permit| Some((permit, waiting.take()?)))
        else {
            continue;
        };
        let (node, identity, gate) = (node.clone(), identity.clone(), gate.clone());
        tokio::spawn(async move {
            let answer = async {
                standing?;
                answer(&node, &identity, gate.as_deref(), &mut exchange).await
            };
            if let Err(refusal) = answer.await {
                let _ = exchange.send(&Answer::<()>::Err(refusal)).await;
            }
            drop(permit);
        });
    }
}

async fn answer(
    node: &Arc<Node>,
    identity: &Identity,
    gate: Option<&Gate>,
    exchange: &mut Exchange,
) -> Answer<()> {
    let request: Request = exchange.receive().await?;
    if !request.access().admits(identity.role) {
        let (name, role) = (request.name(), identity.role);
        tracing::info!(request = name, %role, "refused");
        return Err(Failure::job(format!("not allowed: {}", request.access().rule())).into());
    }
    if let (Role::Tenant(tenant, _), Some(gate)) = (identity.role, gate) {
        node.roster().account(tenant)?.check(Quota::Requests, gate.count_request())?;
    }
    requests::answer(node, identity, request, exchange).await
}

/// A failure is for good. A node that does not lead may only have an old roster.
fn check_standing(node: &Node, identity: &Identity) -> Answer<()> {
    let roster = node.roster();
    match identity.role {
        _ if identity.has_expired() => Err(Failure::job("the token has expired").into()),
        Role::Node(id) if roster.has_removed(id) => {
            Err(Failure::job(format!("node {id} has been removed from the cluster")).into())
        }
        Role::Invited | Role::Node(_) => Ok(()),
        Role::Tenant(tenant, login) => match roster.accounts.get(&tenant) {
            Some(account) if account.login == login && !account.is_revoked => Ok(()),
            Some(account) if account.login > login => Err(revoked().into()),
            _ if node.leader().is_ok() => Err(revoked().into()),
            _ => Err(Refusal::unavailable("it does not know this login")),
        },
    }
}

impl Gates {
    /// In the last whole second.
    pub fn request_rate(&self, tenant: TenantId) -> u64 {
        let gate = self.of(Some(tenant));
        let (began, current, before) = *locked(&gate.rate);
        [before, current].get(began.elapsed().as_secs() as usize).copied().unwrap_or(0)
    }

    fn of(&self, tenant: Option<TenantId>) -> Arc<Gate> {
        let new = || Gate {
            connections: Arc::new(Semaphore::new(limits::CONNECTIONS)),
            requests: Arc::new(Semaphore::new(limits::OPEN_REQUESTS)),
            rate: Mutex::new((Instant::now(), 0, 0)),
        };
        self.0.entry(tenant).or_insert_with(|| Arc::new(new())).clone()
    }
}

impl Gate {
    /// Returns how many there have been in this second.
    fn count_request(&self) -> u64 {
        let (began, current, before) = &mut *locked(&self.rate);
        if let seconds @ 1.. = began.elapsed().as_secs() {
            (*began, *before, *current) =
                (Instant::now(), if seconds == 1 { *current } else { 0 }, 0);
        }
        *current += 1;
        *current
    }
}
