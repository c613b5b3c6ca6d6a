//! Nodes that the client reaches, but that cannot reach each other.

use super::{isolate, shell};
use crate::cluster::{Cluster, noise};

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
