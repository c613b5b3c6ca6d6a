//! Taking office when elected, and leaving it.

use std::{
    mem::DropGuard,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use dashmap::DashMap;
use mr_catalog::Catalog;
use mr_engine::{Allowance, Dispatcher};
use mr_keeper::Keeper;
use mr_model::{Reign, limits};
use mr_plan::Failure;
use tokio::{sync::Notify, time::sleep};
use tokio_util::sync::CancellationToken;

use super::Leader;
use crate::{Node, locked};

/// Runs the catalog, and leads whenever this node is elected. Ends only if the catalog fails.
pub async fn vote_and_lead(node: Arc<Node>) -> Failure {
    let mut roster = node.roster.subscribe();
    loop {
        let folder = node.home.catalog(node.roster().epoch);
        let catalog = match Catalog::start(folder, node.id(), node.control.peers.clone()).await {
            Ok(catalog) => Arc::new(catalog),
            Err(failure) => return failure,
        };
        *locked(&node.catalog) = Some(catalog.clone());
        let lead_every_term = async {
            loop {
                let term = catalog.own_term();
                tokio::select! {
                    () = catalog.term_changed(term) => {}
                    () = lead(&node, &catalog, term.unwrap_or(0)), if term.is_some() => {}
                }
            }
        };
        tokio::select! {
            never = lead_every_term => never,
            failure = catalog.failure() => return failure,
            () = async { drop(roster.wait_for(|roster| roster.epoch != catalog.epoch).await) } => {}
        }
        tracing::info!("the catalog has been restored elsewhere");
        catalog.stop().await;
    }
}

async fn lead(node: &Arc<Node>, catalog: &Arc<Catalog>, term: u64) {
    while catalog.confirm(term).await.is_err() {
        sleep(Duration::from_millis(20)).await;
    }
    let roster = catalog.contents().state.roster.clone();
    node.adopt(roster).await;

    let reign = Reign { cluster: node.credentials.cluster(), epoch: catalog.epoch, term };
    let dispatcher = {
        let _data = node.data_runtime.enter();
        Dispatcher::start()
    };
    let leader = Arc::new(Leader {
        node: node.clone(),
        catalog: catalog.clone(),
        term,
        began: Instant::now(),
        ended: CancellationToken::new(),
        confirmed: Mutex::new(Instant::now()),
        keeper: Mutex::new(Keeper::new(reign, node.config.dead_after, Duration::ZERO)),
        keepers_roster: Mutex::default(),
        seen: Mutex::default(),
        news: Notify::new(),
        leases: DashMap::new(),
        dispatcher,
        runs: DashMap::new(),
        loaded_requests: Allowance::new(limits::JOB_REQUEST_BYTES as u32),
        unspent: DashMap::new(),
    });
    let _office = take_office(&leader);
    tracing::info!(term, "leading");
    tokio::join!(
        leader.give_orders(),
        leader.keep_in_touch(),
        leader.seat_voters(),
        leader.keep_house(),
        leader.leave_admin_tokens()
    );
}

/// While the guard lives, requests reach this leader.
fn take_office(leader: &Arc<Leader>) -> impl Sized {
    leader.catalog.contents().needs.watch();
    *locked(&leader.node.leader) = Some(leader.clone());
    DropGuard::new(leader, |leader| {
        leader.ended.cancel();
        locked(&leader.node.leader).take();
        leader.catalog.contents().needs.stop_watching();
        leader.runs.clear();
        tracing::info!(term = leader.term, "no longer leading");
    })
}
