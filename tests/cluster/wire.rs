//! Talks to a node without `mr`'s help.

use std::{fs, time::Duration};

use mr_model::{Contact, NodeId, TenantId};
use mr_net::{Answer, Authority, Credentials, Peers, Role, frame, protocol::Request};

use super::Cluster;
use crate::support::{Desk, resident_bytes};

pub fn login_of(desk: &Desk) -> Credentials {
    fs::read_to_string(desk.home().join("login")).unwrap().parse().unwrap()
}

/// It claims to be the admin, and trusts the cluster, but another authority has signed it.
pub fn nobody(cluster: &Cluster) -> Credentials {
    let (real, role) = (login_of(cluster), Role::Tenant(TenantId::ADMIN, 0));
    let forged =
        Authority::create().unwrap().credentials(role, Authority::LIFE, real.contacts).unwrap();
    Credentials { authority: real.authority, ..forged }
}

/// Sends these bytes and no more. Returns the first reply, still encoded, or why there is none.
pub fn exchange(credentials: &Credentials, node: Contact, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let talk = async {
        let peers = Peers::new(&Credentials { contacts: vec![node], ..credentials.clone() })?;
        let mut exchange = peers.open(node).await?;
        // A node that stops reading has sent its reason.
        let _ = exchange.send_bytes(bytes.to_vec().into()).await;
        exchange.finish();
        let length = exchange.receive_exactly(4).await?;
        let reply = exchange
            .receive_exactly(u32::from_le_bytes(length[..].try_into().unwrap()) as usize)
            .await?;
        peers.close().await;
        match reply.split_first() {
            Some((0, body)) => Ok(body.to_vec()),
            _ => mr_net::decode::<Answer<Vec<u8>>>(&reply)?,
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let reply =
        runtime.block_on(async { tokio::time::timeout(Duration::from_secs(30), talk).await });
    reply
        .expect("it neither answers nor refuses")
        .map_err(|refusal: mr_net::Refusal| refusal.to_string())
}

pub fn ask(credentials: &Credentials, node: Contact, request: &Request) -> Result<Vec<u8>, String> {
    exchange(credentials, node, &frame(request).unwrap())
}

#[test]
fn bad_messages_are_refused_in_bounded_memory() {
    let cluster = Cluster::new(1);
    let (login, node) = (login_of(&cluster.tenant("eve")), cluster.leader().contact());
    let before = resident_bytes(cluster.leader().pid);
    let refusal = |length: u32, body: &[u8]| {
        exchange(&login, node, &[&length.to_le_bytes(), body].concat()).unwrap_err()
    };
    assert!(refusal(u32::MAX, &vec![0; 8 << 20]).contains("a message may have 1.0 MiB"));
    assert!(refusal(1 << 20, b"short").contains("finished early"));
    assert!(refusal(0, b"").contains("malformed"));
    assert!(refusal(2, &[0, 0]).contains("malformed"));
    let read = Request::NAMES.iter().position(|name| *name == "Read").unwrap() as u8;
    // It claims 2^56 spans.
    assert!(refusal(10, &[read, 128, 128, 128, 128, 128, 128, 128, 128, 1]).contains("malformed"));

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut body = super::noise(random.u64(..), random.usize(1..40));
        body[0] %= Request::NAMES.len() as u8;
        let _ = exchange(&login, node, &[&(body.len() as u32).to_le_bytes(), &body[..]].concat());
    }
    let socket = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    (0..2000).for_each(|seed| _ = socket.send_to(&super::noise(seed, 1200), node.address).unwrap());
    assert!(resident_bytes(cluster.leader().pid) < before + (32 << 20));
    cluster.mr("fs put - mr:/still-serving").succeeds();
}

#[test]
fn a_small_request_cannot_multiply_itself() {
    use mr_net::protocol::{JobFiles, Write};
    let cluster = Cluster::new(1);
    let (login, node) = (login_of(&cluster), cluster.leader().contact());
    let refusal = |request: Request| ask(&login, node, &request).unwrap_err();
    let chain = |onward: Vec<u64>| {
        refusal(Write { blocks: vec![], onward: onward.into_iter().map(NodeId).collect() }.into())
    };
    assert!(chain(vec![2, 3, 2]).contains("twice") && chain(vec![1]).contains("twice"));
    assert!(chain((2..1000).collect()).contains("to 16 copies"));
    let files = vec![mr_plan::FileId(1); 2];
    assert!(
        refusal(JobFiles { tenant: TenantId::ADMIN, job: 1.into(), files }.into())
            .contains("twice")
    );
}
