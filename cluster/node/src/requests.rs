//! Hands each request to whatever answers it. The door has checked the caller's role.

use std::sync::Arc;

use mr_model::{NodeId, TenantId, limits};
use mr_net::{
    Answer, Exchange, Identity, Refusal, Role,
    protocol::{Announce, Request, Whereabouts},
};
use mr_plan::Failure;

use crate::{Node, blocks, leader::Leader, locked, tasks};

/// A node is trusted to act for any tenant.
#[derive(Clone, Copy)]
pub struct Caller(Role);

pub async fn answer(
    node: &Arc<Node>,
    identity: &Identity,
    request: Request,
    exchange: &mut Exchange,
) -> Answer<()> {
    let caller = Caller(identity.role);
    match request {
        Request::WhoLeads(_) => {
            let other = node.control_link.leader().filter(|leader| leader.id != node.id());
            let leader = node.leader().map_or(other, |_| Some(node.contact));
            exchange
                .reply(&Whereabouts { leader, contacts: node.roster().contacts().collect() })
                .await
        }
        Request::Raft(message) => {
            let catalog = locked(&node.catalog).clone();
            let catalog = catalog.ok_or_else(|| Refusal::unavailable("it is starting"))?;
            exchange.reply(&catalog.answer(message).await?).await
        }
        Request::Announce(Announce { epoch, leader }) => {
            if epoch >= node.roster().epoch && node.control_link.leader() != Some(leader) {
                node.control_link.set_leader(Some(leader));
                node.announced.notify_waiters();
            }
            exchange.reply(&()).await
        }
        Request::Write(write) => blocks::write(node, caller, write, exchange).await,
        Request::Read(read) => blocks::read(node, caller, read, exchange).await,
        Request::Check(check) => exchange.reply(&blocks::check(node, caller, check).await?).await,
        Request::RunTask(task) => tasks::run(node, task, exchange).await,
        Request::Prefetch(prefetch) => {
            exchange.reply(&tasks::prefetch(node, prefetch).await?).await
        }
        Request::Free(free) => exchange.reply(&node.tasks.free(free).await).await,
        Request::FetchShuffle(fetch) => {
            caller.check_is(fetch.run.tenant)?;
            tasks::serve_shuffle(node, fetch, exchange).await
        }
        request => {
            let leader = node.leader()?;
            let answer = answer_as_leader(&leader, identity, request, exchange);
            // One that was cut off meanwhile may refuse what its successor would grant.
            let counts = |answer: &Answer<()>| answer.is_ok() || leader.is_in_touch();
            leader.in_office(answer).await.filter(counts).ok_or_else(Refusal::not_leader)?
        }
    }
}

async fn answer_as_leader(
    leader: &Arc<Leader>,
    identity: &Identity,
    request: Request,
    exchange: &mut Exchange,
) -> Answer<()> {
    let caller = Caller(identity.role);
    macro_rules! reply {
        ($answer:expr) => {
            exchange.reply(&$answer?).await
        };
    }
    match request {
        Request::Join(join) => reply!(leader.join(join).await),
        Request::Renew(_) => reply!(leader.renew(identity)),
        Request::Heartbeat(beat) => reply!(leader.hear(caller.node()?, beat)),
        Request::Describe(description) => {
            reply!(leader.describe(caller.node()?, description).await)
        }
        Request::Status(_) => reply!(leader.status().await),
        Request::Invite(invite) => reply!(leader.invite(identity.role, invite).await),
        Request::RemoveNode(removal) => reply!(leader.remove_node(removal).await),
        Request::Backup(_) => reply!(leader.backup().await),

        Request::GetDefaults(_) => exchange.reply(&leader.state(|state| state.defaults)).await,
        Request::Apply(apply) => reply!(leader.apply(caller.tenant()?, apply).await),
        Request::KeepLease(lease) => reply!(leader.keep_lease(caller.tenant()?, lease.0)),
        Request::List(list) => leader.list(caller.tenant()?, list, exchange).await,
        Request::Place(place) => reply!(leader.place(caller, place).await),
        Request::Locate(locate) => reply!(leader.locate(caller, locate).await),

        Request::SubmitJob(job) => reply!(leader.submit(caller.tenant()?, job).await),
        Request::ListJobs(_) => reply!(leader.list_jobs(caller.tenant()?).await),
        Request::WatchJob(watch) => reply!(leader.watch(caller.tenant()?, watch).await),
        Request::CancelJob(job) => reply!(leader.cancel(caller.tenant()?, job.0).await),
        Request::RemoveJob(removal) => reply!(leader.remove_job(caller.tenant()?, removal).await),
        Request::JobFiles(files) => reply!(leader.job_files(caller, files)),
        Request::StageOutput(output) => reply!(leader.stage_output(output).await),

        Request::ListTenants(_) => reply!(leader.list_tenants(caller.tenant()?).await),
        Request::Audit(audit) => reply!(leader.audit(caller.tenant()?, audit).await),
        Request::ChangeTenant(change) => reply!(leader.change_tenant(identity.role, change).await),

        Request::WhoLeads(_)
        | Request::Raft(_)
        | Request::Announce(_)
        | Request::Write(_)
        | Request::Read(_)
        | Request::Check(_)
        | Request::RunTask(_)
        | Request::Prefetch(_)
        | Request::Free(_)
        | Request::FetchShuffle(_) => unreachable!("every node answers these"),
    }
}

impl Caller {
    pub fn node(self) -> Answer<NodeId> {
        if let Role::Node(node) = self.0 { Ok(node) } else { Err(not_yours()) }
    }

    pub fn tenant(self) -> Answer<TenantId> {
        if let Role::Tenant(tenant, _) = self.0 { Ok(tenant) } else { Err(not_yours()) }
    }

    pub fn check_is(self, tenant: TenantId) -> Answer<()> {
        if self.node().is_ok() || self.tenant()? == tenant { Ok(()) } else { Err(not_yours()) }
    }
}

/// The same whether or not the thing exists.
pub fn not_yours() -> Refusal {
    Failure::job("not allowed: that belongs to someone else").into()
}

/// Naming a thing again and again would multiply what a small request costs.
pub fn check_distinct<T: Ord>(things: impl IntoIterator<Item = T>) -> Answer<()> {
    let mut seen = std::collections::BTreeSet::new();
    if things.into_iter().all(|thing| seen.insert(thing)) {
        return Ok(());
    }
    Err(Failure::usage("a request names the same thing twice").into())
}

pub fn check_count(things: usize) -> Answer<()> {
    if things > limits::BLOCKS_PER_REQUEST {
        let most = limits::BLOCKS_PER_REQUEST;
        return Err(Failure::usage(format!("a request may name {most} blocks or files")).into());
    }
    Ok(())
}
