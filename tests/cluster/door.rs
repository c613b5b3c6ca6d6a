//! How much a node lets one tenant hold open, and how soon it stops serving a login.

use mr_model::{Block, Outline, TenantId, limits};
use mr_net::{
    Credentials, Exchange, Pass, Peers,
    protocol::{Read, Request, WhoLeads, Write},
};
use tokio::runtime::Runtime;

use super::{
    Cluster,
    wire::{ask, login_of},
};
use crate::support::{Desk, wait_until};

/// A tenant that has no connection yet.
fn add_tenant(cluster: &Cluster, name: &str) -> Credentials {
    cluster.mr("tenant add").arg(name).succeeds().text().parse().unwrap()
}

#[test]
fn a_request_that_waits_for_its_turn_is_refused_once_its_token_is_revoked() {
    let cluster = Cluster::new(1);
    let (ada, node) = (add_tenant(&cluster, "ada"), cluster.leader().contact());
    Runtime::new().unwrap().block_on(async {
        let peers = Peers::new(&ada).unwrap();
        let stall = async || -> Exchange {
            let mut exchange = peers.open(node).await.unwrap();
            exchange.send_bytes(vec![1].into()).await.unwrap();
            exchange
        };
        let mut stalled = Vec::new();
        for _ in 1..limits::OPEN_REQUESTS {
            stalled.push(stall().await);
        }
        peers.call(node, WhoLeads).await.unwrap();
        stalled.push(stall().await);
        let mut queued = peers.open(node).await.unwrap();
        queued.send(&Request::from(WhoLeads)).await.unwrap();

        cluster.mr("fs ls").succeeds();
        cluster.mr("tenant revoke ada").succeeds();
        let refusal = queued.answer::<()>().await.unwrap_err().to_string();
        assert!(refusal.contains("revoked"), "{refusal}");
    });
}

#[test]
fn a_tenant_has_only_so_many_connections() {
    let cluster = Cluster::new(1);
    let (ada, node) = (add_tenant(&cluster, "ada"), cluster.leader().contact());
    let runtime = Runtime::new().unwrap();
    let connect = || {
        runtime.block_on(async {
            let peers = Peers::new(&ada).unwrap();
            peers.call(node, WhoLeads).await.map(|_| peers).map_err(|refusal| refusal.to_string())
        })
    };
    let open = [(); limits::CONNECTIONS].map(|()| connect().unwrap());
    assert!(connect().is_err_and(|refusal| refusal.contains("128 connections")));
    cluster.mr("fs ls").succeeds();
    runtime.block_on(open[0].close());
    wait_until("there is room again", || connect().is_ok());
}

#[test]
fn a_large_block_has_only_eight_writers_at_once() {
    let cluster = Cluster::new(1);
    let (login, node, runtime) =
        (login_of(&cluster), cluster.leader().contact(), Runtime::new().unwrap());
    let (.., roster) = mr_node::NodeHome::membership(&cluster.leader().data).unwrap().unwrap();
    let peers = runtime.block_on(async { Peers::new(&login) }).unwrap();
    let write = |content| {
        let key = Block { hash: [content; 32], len: 17 << 20 }.of(TenantId::ADMIN);
        let request = Write { blocks: vec![(key, Pass::new(&roster, key))], onward: vec![] };
        runtime.block_on(peers.start(node, request)).map_err(|refusal| refusal.to_string())
    };
    let mut writers = Vec::from([1; 8].map(|content| write(content).unwrap()));
    assert!(write(1).is_err_and(|refusal| refusal.contains("too many are writing")));
    assert!(write(2).is_ok());
    writers.pop();
    wait_until("there is room again", || write(1).is_ok());
}

#[test]
fn a_node_that_could_have_missed_a_revocation_serves_no_blocks() {
    let cluster = Cluster::new(2);
    cluster.mr("fs put - mr:/f").stdin("content").succeeds();
    let spans = vec![Outline::of(b"content").block.of(TenantId::ADMIN).whole()];
    let (request, node) = (Read { spans }.into(), cluster.follower().contact());
    let read = || ask(&login_of(&cluster), node, &request);
    assert_eq!(mr_net::decode::<Vec<bool>>(&read().unwrap()).unwrap(), [true]);
    cluster.leader().kill();
    wait_until("it refuses", || read().is_err_and(|refusal| refusal.contains("cut off")));
    cluster.revive();
    wait_until("it serves again", || read().is_ok());
}

#[test]
fn the_admins_token_can_be_replaced() {
    let (cluster, thief) = (Cluster::new(3), Desk::new());
    let (leaked, node) = (login_of(&cluster), cluster.leader().contact());
    thief.mr("login -").stdin(leaked.to_token()).succeeds();
    let invitation = thief.mr("cluster invite").succeeds().stdout;
    let new = Runtime::new().unwrap().block_on(async {
        let peers = Peers::new(&leaked).unwrap();
        peers.call(node, WhoLeads).await.unwrap();
        let mut begun = peers.open(node).await.unwrap();
        let request = mr_net::frame(&Request::from(WhoLeads)).unwrap();
        begun.send_bytes(request.slice(..1)).await.unwrap();

        let new = cluster.mr("tenant revoke admin").succeeds().stdout;
        let _ = begun.send_bytes(request.slice(1..)).await;
        assert!(begun.answer::<()>().await.unwrap_err().to_string().contains("revoked"));
        new
    });
    thief.mr("fs ls").fails(1, ["revoked"]);
    let join = thief.mr(&format!("node --join - --data node --address {}:7472", cluster.host));
    join.stdin(invitation).fails(1, ["the invitation was revoked"]);
    Desk::new().mr("login -").stdin(new).succeeds().says(["as admin"]);
    cluster.mr("tenant audit").succeeds().shows(["revoked tenant admin"]);

    // `up` finds the token that the leader has left.
    cluster.mr("cluster down").succeeds();
    cluster.revive();
    cluster.mr("tenant rm admin --yes").fails(2, ["other than admin"]);
    thief.mr("fs ls").fails(1, ["revoked"]);
}
