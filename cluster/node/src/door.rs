//! Who gets in, and how much they may ask.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use dashmap::DashMap;
use mr_model::{Quota, TenantId, limits, revoked};
use mr_net::{Answer, Exchange, Identity, Port, Refusal, Role, Visitor, protocol::Request};
use mr_plan::Failure;
use tokio::{
    sync::Semaphore,
    time::{sleep, timeout},
};

use crate::{Node, locked, requests};

/// Longer than a change to a tenant takes to be answered.
const ADMINS_GRACE: Duration = Duration::from_secs(10);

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
        Role::Invited(_) => Some(node.gates.of(None)),
        Role::Tenant(tenant, _) => Some(node.gates.of(Some(tenant))),
    };
    let _counted = gate
        .as_ref()
        .map(|gate| gate.connections.clone().try_acquire_owned())
        .transpose()
        .map_err(|_| {
            Failure::job(format!("a tenant may have {} connections to a node", limits::CONNECTIONS))
                .hint("run fewer commands at once")
        })?;
    tokio::select! {
        biased;
        reason = loss_of_standing(node, identity) => Err(reason),
        () = take_requests(node, visitor, gate) => Ok(()),
    }
}

/// Waits until a visitor's connection has to be cut.
async fn loss_of_standing(node: &Node, identity: &Identity) -> Failure {
    let (mut roster, mut was_known) = (node.roster.subscribe(), false);
    let reason = loop {
        match check_standing(node, identity) {
            Ok(()) => was_known = true,
            Err(Refusal::Failed(failure)) => break failure,
            Err(Refusal::Unavailable(_)) if was_known => break revoked(),
            Err(Refusal::Unavailable(_)) => {}
        }
        // Certificates also expire.
        let _ = timeout(Duration::from_secs(60), roster.changed()).await;
    };
    // Its next token is on the way, and closing would drop that. New requests fail meanwhile.
    if was_known && matches!(identity.role, Role::Tenant(TenantId::ADMIN, _)) {
        sleep(ADMINS_GRACE).await;
    }
    reason
}

async fn take_requests(node: &Arc<Node>, visitor: &Visitor, gate: Option<Arc<Gate>>) {
    while let Some(mut exchange) = visitor.next_request().await {
        let permit = match &gate {
            Some(gate) => gate.requests.clone().acquire_owned().await.ok(),
            None => None,
        };
        let (node, identity, gate) = (node.clone(), visitor.identity.clone(), gate.clone());
        tokio::spawn(async move {
            if let Err(refusal) = answer(&node, &identity, gate.as_deref(), &mut exchange).await {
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
    check_standing(node, identity)?;
    if !request.access().admits(identity.role) {
        let (name, role) = (request.name(), identity.role);
        tracing::info!(request = name, %role, "refused");
        return Err(Failure::job(format!("not allowed: {}", request.access().rule())).into());
    }
    if let (Role::Tenant(tenant, _), Some(gate)) = (identity.role, gate) {
        node.roster().account(tenant)?.check(Quota::Requests, gate.count_request())?;
        let is_read = matches!(request, Request::Read(_) | Request::FetchShuffle(_));
        // The login may have been revoked since.
        if is_read && !node.has_heard_within(node.config.dead_after.max(mr_keeper::SILENT_AFTER)) {
            return Err(Refusal::unavailable("it is cut off from the leader"));
        }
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
        Role::Invited(login) if roster.account(TenantId::ADMIN)?.login > login => {
            Err(Failure::job("the invitation was revoked with the admin's token").into())
        }
        Role::Invited(_) | Role::Node(_) => Ok(()),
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
