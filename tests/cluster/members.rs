//! Nodes that join and leave, and a catalog that is restored.

use std::{fs, os::unix::fs::PermissionsExt};

use rustix::process::Signal;

use super::{Cluster, noise};
use crate::support::{Desk, Run, Running, kill, wait_until};

fn node(cluster: &Cluster, port: u16) -> Run {
    cluster.mr(&format!("node --data own-{port} --address {}:{port}", cluster.host))
}

fn join(cluster: &Cluster, port: u16, flags: &str) -> Running {
    let (invitation, before) =
        (cluster.mr("cluster invite").succeeds().stdout, cluster.nodes().len());
    let mut node = node(cluster, port).args(flags).args("--join -").stdin(invitation).start();
    node.wait_for("started");
    wait_until("it is live", || cluster.nodes().len() > before);
    node
}

#[test]
fn the_first_node_creates_a_cluster_and_stops_cleanly() {
    let desk = Desk::new();
    let address = format!("127.{}.0.2:7470", fastrand::u8(1..));
    desk.write(
        "etc/node.toml",
        format!("address = '{address}'\ndata = ['a', 'b']\ncopies = 2\njson-log = true\n"),
    );
    let mut node = desk.mr("node --config etc/node.toml").start();
    node.wait_for(r#""message":"started""#);
    desk.mr("node --config etc/node.toml").fails(1, ["a node is running there"]);
    desk.mr("login -").stdin(desk.read("etc/a/admin.token")).succeeds().says(["as admin"]);
    desk.mr("fs put - mr:/f").stdin("x").succeeds();
    assert_eq!(desk.mr("fs ls --json").succeeds().json()["entries"][0]["copies"], 2);
    kill(node.id(), Signal::TERM);
    let log = node.finish().exited(0).says(["stopped"]).stderr;

    let token = String::from_utf8(desk.read("etc/a/admin.token")).unwrap();
    assert!(!log.contains(&token[token.len() / 2..][..20]));
    for secret in [
        desk.path("etc/a"),
        desk.path("etc/a/admin.token"),
        desk.path("etc/a/identity"),
        desk.home().join("login"),
    ] {
        assert_eq!(fs::metadata(&secret).unwrap().permissions().mode() & 0o077, 0, "{secret:?}");
    }
    desk.write("etc/node.toml", "adress = 'x'");
    desk.mr("node --config etc/node.toml").fails(2, ["unknown field `adress`"]);
    desk.mr("node --data c --address 0.0.0.0").fails(2, ["other nodes cannot reach"]);
}

#[test]
fn new_nodes_get_a_seat_and_a_share_of_the_blocks() {
    let (cluster, content) = (Cluster::with(1, "slots = 1"), noise(1, 30 << 20));
    cluster.mr("fs put - mr:/f --block-size 1MiB --replicas 2").stdin(&content).succeeds();
    let _second = join(&cluster, 7472, "");
    wait_until("there is a second copy", || cluster.copies() == 60);
    let _third = join(&cluster, 7474, "--rack other");
    wait_until("each block is on both racks", || {
        cluster.places("mr:/f").iter().all(|nodes| nodes.len() == 2 && nodes.contains(&3))
    });
    wait_until("all three vote", || {
        !cluster.mr("cluster status").succeeds().text().contains("member")
    });
    cluster.node(1).kill();
    cluster.mr("fs cat mr:/f").succeeds().prints(&content);
}

#[test]
fn a_node_that_is_lost_on_its_way_to_a_seat_holds_up_no_other() {
    let cluster = Cluster::with(1, "slots = 1");
    let invitation = cluster.mr("cluster invite").succeeds().stdout;
    let start = |port| node(&cluster, port).args("--join -").stdin(&invitation).start();
    // It still counts as live when the third joins, and both are offered a seat.
    let lost = join(&cluster, 7472, "");
    kill(lost.id(), Signal::KILL);
    let mut third = start(7474);
    third.wait_for("started");
    let _fourth = start(7476);
    wait_until("the three that are left vote", || {
        let nodes = cluster.json("cluster status")["nodes"].clone();
        [2, 3].iter().all(|&index| nodes[index]["role"] == "voter")
    });
}

#[test]
fn only_a_good_invitation_lets_a_node_in() {
    let cluster = Cluster::new(1);
    let expired = cluster.mr("cluster invite --valid 0s").succeeds().stdout;
    let token = cluster.mr("tenant add ada").succeeds().stdout;
    node(&cluster, 7472).args("--join -").stdin(&expired).fails(1, ["expired"]);
    node(&cluster, 7472).args("--join -").stdin(&token).fails(1, ["not an invitation"]);
    node(&cluster, 7472).args("--join -").stdin(&token[..100]).fails(1, ["damaged or cut short"]);
    cluster.mr("login -").stdin(expired).fails(2, ["not a login token"]);
    assert_eq!(cluster.nodes().len(), 1);
}

#[test]
fn a_node_is_drained_before_it_leaves_even_if_it_leads() {
    let (cluster, content) = (Cluster::new(3), noise(2, 30 << 20));
    cluster.mr("fs put - mr:/f --block-size 1MiB --replicas 1").stdin(&content).succeeds();
    for left in [2, 1] {
        let leader = cluster.leader();
        cluster.mr(&format!("cluster remove {}", leader.id)).succeeds();
        assert!(!leader.data.exists());
        assert_eq!(cluster.nodes().len(), left);
        cluster.mr("fs cat mr:/f").succeeds().prints(&content);
    }
    cluster.mr(&format!("cluster remove {}", cluster.leader().id)).fails(1, ["the cluster's last"]);
    cluster.mr("cluster remove 9").fails(1, ["there is no node 9"]);
}

#[test]
fn a_cluster_that_has_lost_most_voters_is_restored() {
    for from in ["", "--from backup --force"] {
        let cluster = Cluster::new(3);
        let ada = cluster.tenant("ada");
        cluster.mr("fs put - mr:/f").stdin(noise(3, 100_000)).succeeds();
        cluster.mr("cluster backup backup").succeeds();
        cluster.mr("tenant revoke ada").succeeds();
        let mut nodes = cluster.nodes();
        // Another voter may not have the last change yet.
        nodes.sort_by_key(|node| node.is_leader);
        nodes.iter().for_each(|node| node.kill());
        nodes[..2].iter().for_each(|node| fs::remove_dir_all(&node.data).unwrap());

        let restore = || cluster.mr("cluster restore --data").arg(&nodes[2].data);
        restore().args("--from backup").fails(1, ["may have later files", "--force"]);
        restore().args(from).succeeds();
        cluster.revive();
        cluster.mr("fs cat mr:/f").succeeds().prints(noise(3, 100_000));
        cluster.mr("fs put - mr:/g").stdin("new").succeeds();
        ada.mr("fs ls").fails(1, ["revoked"]);
        cluster.mr(&format!("cluster remove {} --force", nodes[0].id)).succeeds();
    }
}

#[test]
fn a_node_that_has_lost_its_seat_restores_only_by_force() {
    let cluster = Cluster::new(4);
    let voters = || {
        let nodes = cluster.json("cluster status")["nodes"].as_array().unwrap().clone();
        let voters = nodes.into_iter().filter(|node| node["role"] == "voter");
        Vec::from_iter(voters.map(|node| node["id"].as_u64().unwrap()))
    };
    wait_until("the seats are taken", || voters().len() == 2);
    let unseated = cluster.node(voters()[0]);
    unseated.kill();
    wait_until("it has lost its seat", || !voters().contains(&unseated.id) && voters().len() == 2);
    let note = unseated.data.join("catalog-0/log-length");
    let before = fs::read(&note).ok();
    cluster.revive();
    wait_until("it has heard so", || fs::read(&note).ok() != before);
    cluster.mr("cluster backup backup").succeeds();
    cluster.mr("cluster down").succeeds();

    let restore = || cluster.mr("cluster restore --data").arg(&unseated.data);
    restore().fails(1, ["lost its seat", "--force"]);
    restore().args("--from backup").fails(1, ["may have later files"]);
    restore().arg("--force").succeeds();
}

#[test]
fn nodes_that_come_back_follow_a_restored_catalog() {
    let cluster = Cluster::new(3);
    cluster
        .mr("fs put - mr:/f --replicas 1 --block-size 1MiB")
        .stdin(noise(4, 30 << 20))
        .succeeds();
    let nodes = cluster.nodes();
    cluster.mr("cluster down").succeeds();
    cluster.mr("cluster restore --data").arg(&nodes[1].data).succeeds();
    cluster.revive();
    wait_until("the old catalogs are gone", || {
        nodes.iter().all(|node| !node.data.join("catalog-0").exists())
    });
    cluster.revive();
    cluster.mr("fs cat mr:/f").succeeds().prints(noise(4, 30 << 20));
}

#[test]
fn destroy_asks_first_and_down_goes_back_to_this_machine() {
    let cluster = Cluster::new(1);
    let node = cluster.leader();
    cluster.mr("cluster destroy").stdin("n\n").fails(1, ["nothing was done"]);
    cluster.mr("cluster down").succeeds();
    cluster.mr("fs ls").fails(1, ["not logged in"]);
    assert!(
        cluster.example("wordcount").input("a\n").arg("--json").succeeds().json()["job"].is_null()
    );
    cluster.mr("cluster destroy").stdin("y\n").succeeds();
    assert!(!node.data.exists());
}
