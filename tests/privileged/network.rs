//! Nodes that the client reaches, but that cannot reach each other.

use super::{isolate, shell};
use crate::{
    cluster::{Cluster, Node, noise},
    support::wait_until,
};

#[test]
fn a_put_gets_its_copies_though_no_node_can_pass_blocks_on() {
    isolate();
    let (cluster, content) = (Cluster::new(3), noise(1, 3 << 20));
    shell("ip rule add pref 100 lookup local; ip rule del pref 0");
    for node in cluster.nodes() {
        // Heartbeats use the next port, and go on.
        let (host, port) = node.address.split_once(':').unwrap();
        shell(&format!(
            "ip rule add pref 10 from {host} to {host} ipproto udp dport {port} blackhole"
        ));
    }
    cluster.mr("fs put - mr:/f --block-size 1MiB").stdin(&content).succeeds();
    assert_eq!(cluster.places("mr:/f"), [[1, 2, 3]; 3]);
    cluster.mr("fs cat mr:/f").succeeds().prints(&content);

    // With two of them out of the client's reach too, one copy is not enough.
    for node in cluster.nodes().iter().filter(|node| !node.is_leader) {
        shell(&format!(
            "ip rule add pref 20 ipproto udp dport {} blackhole",
            node.address.split_once(':').unwrap().1
        ));
    }
    cluster.mr("fs put - mr:/g").stdin("lonely").fails(1, ["needs 2 nodes", "nothing was changed"]);
    cluster.mr("fs ls mr:/g").fails(1, ["does not exist"]);
}

#[test]
fn a_leader_that_reaches_only_a_minority_is_replaced() {
    isolate();
    let cluster = Cluster::new(5);
    wait_until("all five vote", || {
        let nodes = cluster.json("cluster status")["nodes"].clone();
        nodes.as_array().unwrap().iter().filter(|node| node["role"] == "voter").count() == 4
    });
    let (mut followers, leader) = (cluster.nodes(), cluster.leader());
    followers.retain(|node| node.id != leader.id);
    let [down, far, farther, _near] = &followers[..] else { panic!("five nodes are up") };

    // A majority now needs the one follower that still hears the leader.
    down.kill();
    shell("ip rule add pref 100 lookup local; ip rule del pref 0");
    let control_port = |node: &Node| node.contact().address.port() + 1;
    for (from, to) in [(&leader, far), (far, &leader), (&leader, farther), (farther, &leader)] {
        let (from, to) = (control_port(from), control_port(to));
        shell(&format!("ip rule add pref 10 ipproto udp sport {from} dport {to} blackhole"));
    }
    cluster.mr("fs put - mr:/f").stdin("heard").succeeds();
    assert_ne!(cluster.leader().id, leader.id);
}
