//! What tenants see of each other, and how they share the slots.

use super::{Cluster, noise};
use crate::support::{Desk, wait_until};

#[test]
fn a_tenant_sees_nothing_of_another_and_cannot_tell_what_it_stores() {
    let (cluster, content) = (Cluster::new(1), noise(1, 100_000));
    let (ada, eve) = (cluster.tenant("ada"), cluster.tenant("eve"));
    ada.mr("fs put - mr:/secret").stdin(&content).succeeds();
    let job = ada.case("log").detached();

    eve.mr("fs cat mr:/secret").fails(1, ["does not exist"]);
    eve.mr("job logs").arg(&job).fails(1, ["there is no job"]);
    assert_eq!(
        eve.mr("fs put - mr:/guess --json").stdin(&content).succeeds().json()["sent_bytes"],
        100_000
    );
    for command in ["tenant ls", "tenant audit", "job ls", "fs ls -R"] {
        assert!(!eve.mr(command).succeeds().text().contains("ada"));
    }
    for command in [
        "tenant add bob",
        "tenant set eve --jobs 9",
        "cluster invite",
        "cluster backup b",
        "cluster status",
    ] {
        eve.mr(command).fails(1, ["only the cluster's admin"]);
    }
    cluster.mr("tenant audit").succeeds().shows([
        "added tenant ada",
        "put mr:/secret",
        "submitted job",
    ]);

    ada.mr("job wait").arg(&job).succeeds();
    eve.case("log").succeeds();
    assert_eq!(cluster.leader().files("compiled").len(), 2);
}

#[test]
fn a_shared_folder_can_be_read_and_not_changed() {
    let cluster = Cluster::new(2);
    let (ada, eve) = (cluster.tenant("ada"), cluster.tenant("eve"));
    cluster.mr("fs put - mr:/data/census/a").stdin("x y x\n").succeeds();
    cluster.mr("tenant share ada mr:/data/census").succeeds();
    ada.mr("fs cat mr:/shared/census/a").succeeds().prints("x y x\n");
    ada.example("wordcount")
        .args("--input mr:/shared/census")
        .succeeds()
        .has_rows(["x\t2", "y\t1"]);
    for command in [
        "fs rm -r mr:/shared/census",
        "fs put - mr:/shared/census/b",
        "fs mv mr:/shared/census mr:/mine",
        "fs setrep 1 mr:/shared",
    ] {
        ada.mr(command).fails(1, ["read-only"]);
    }
    eve.mr("fs ls mr:/shared").fails(1, ["does not exist"]);
    cluster.mr("tenant unshare ada mr:/data/census").succeeds();
    ada.mr("fs cat mr:/shared/census/a").fails(1, ["does not exist"]);
}

#[test]
fn revoking_cuts_connections_and_cancels_jobs() {
    let cluster = Cluster::new(2);
    let ada = cluster.tenant("ada");
    ada.mr("fs put - mr:/kept").stdin("kept").succeeds();
    let mut attached = ada.case("spin").input("boom\n").start();
    attached.wait_for("spinning");
    cluster.mr("tenant revoke ada").succeeds();
    attached.finish().exited(1).says(["revoked"]);
    wait_until("its task has ended", || {
        !cluster.mr("cluster status").succeeds().text().contains(" 1/")
    });

    let again = Desk::new();
    again.mr("login -").stdin(cluster.mr("tenant token ada").succeeds().stdout).succeeds();
    again.mr("fs cat mr:/kept").succeeds().prints("kept");
    again.mr("job ls").succeeds().shows(["cancelled"]);
    ada.mr("fs ls").fails(1, ["revoked", "new token"]);
    cluster.mr("tenant rm ada --yes").succeeds();
    again.mr("fs ls").fails(1, ["revoked"]);
    wait_until("its blocks are gone", || cluster.copies() == 0);
}

#[test]
fn slots_are_shared_by_weight_and_taken_back() {
    let cluster = Cluster::with(1, "slots = 4");
    let (heavy, light) = (cluster.tenant("heavy --weight 3"), cluster.tenant("light"));
    let slots = || {
        let tenants = cluster.json("tenant ls")["tenants"].clone();
        [1, 2].map(|tenant| tenants[tenant]["used"]["slots"].as_u64().unwrap())
    };
    let alone = light.case("busy").detached();
    wait_until("a lone tenant has all", || slots() == [0, 4]);
    let other = heavy.case("busy").detached();
    wait_until("they share by weight", || slots() == [3, 1]);
    light.mr("job status").arg(&alone).succeeds().shows(["waiting: every slot is busy"]);
    cluster.example("wordcount").input("a\n").succeeds().prints("a\t1\n");
    heavy.mr("job cancel").arg(&other).succeeds();
    wait_until("it has all again", || slots() == [0, 4]);
}
