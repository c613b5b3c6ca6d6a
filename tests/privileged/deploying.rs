//! `mr cluster up --hosts`, over real ssh.

use std::{fs, process::Command};

use serde_json::Value;

use super::hosts::Hosts;
use crate::support::{Run, example_module, wait_until};

const UP: &str = "cluster up --hosts hosts";

/// One field of every node, in the order of their addresses.
fn nodes(hosts: &Hosts, field: &str) -> Vec<Value> {
    let mut nodes =
        hosts.mr("cluster status --json").succeeds().json()["nodes"].as_array().unwrap().clone();
    nodes.sort_by_key(|node| node["address"].to_string());
    nodes.iter().map(|node| node[field].clone()).collect()
}

fn count_words(hosts: &Hosts) {
    let job = hosts.mr("submit").arg(example_module("wordcount")).args("--input mr:/book");
    job.succeeds().has_rows(["a\t1", "b\t2"]);
}

/// Whether each start or stop of any node was a start, in the order of their times.
fn starts_and_stops(hosts: &Hosts) -> Vec<bool> {
    let logs = String::from_iter(
        (1..=3).map(|host| fs::read_to_string(hosts.folder(host).join("log")).unwrap()),
    );
    let mut lines = Vec::from_iter(
        logs.lines()
            .filter(|line| line.contains("INFO started node") || line.ends_with("INFO stopped")),
    );
    lines.sort();
    lines.iter().map(|line| line.contains("started")).collect()
}

#[test]
fn a_cluster_is_deployed_grown_upgraded_stopped_and_destroyed() {
    let mut hosts = Hosts::start(3);
    hosts.desk.write("book", "b a b\n");
    hosts.desk.write("hosts", "# ours\n10.77.0.1 east\n10.77.0.2 west\n");
    hosts.desk.write("node.toml", format!("slots = 1\ndata = [{:?}]\n", hosts.desk.path("disk")));
    hosts.desk.write("disk/theirs", "kept");
    hosts
        .mr(UP)
        .args("--user root --config node.toml")
        .succeeds()
        .says(["created the cluster on 10.77.0.1", "added 10.77.0.2"]);
    hosts.mr("fs put book mr:/book").succeeds();
    hosts.mr("cluster up --local 1").fails(1, ["on other hosts"]);

    let pids = nodes(&hosts, "pid");
    hosts.desk.write("hosts", "10.77.0.1 east\n10.77.0.2 west\n10.77.0.3\n");
    hosts.mr(UP).succeeds().says(["added 10.77.0.3"]);
    assert_eq!(nodes(&hosts, "rack"), ["east", "west", "default"]);
    assert_eq!(nodes(&hosts, "slots"), [1; 3]);
    assert_eq!(nodes(&hosts, "pid")[..2], pids, "nothing about the first two has changed");
    count_words(&hosts);

    // A byte at its end makes it another binary. A child writes it, or other tests' children could
    // inherit the open file and make it too busy to run.
    let append = format!("cp {:?} newer && echo >> newer", env!("CARGO_BIN_EXE_mr"));
    let mut shell = Command::new("sh");
    shell.current_dir(hosts.desk.path(""));
    Run::new(shell).arg("-c").arg(append).succeeds();
    let pids = nodes(&hosts, "pid");
    hosts.stop_sshd(3);
    hosts.run("./newer").args(UP).fails(1, ["10.77.0.3: ssh: ", "Connection refused"]);
    assert_eq!(nodes(&hosts, "pid"), pids, "none is stopped while another may be down");
    hosts.start_sshd(3);
    hosts.run("./newer").args(UP).succeeds().says([
        "upgraded 10.77.0.1",
        "upgraded 10.77.0.2",
        "upgraded 10.77.0.3",
    ]);
    assert_eq!(starts_and_stops(&hosts), [true, true, true, false, true, false, true, false, true]);
    for pid in nodes(&hosts, "pid") {
        let binary = fs::read_link(format!("/proc/{pid}/exe")).unwrap();
        assert!(fs::read(&binary).unwrap() == hosts.desk.read("newer"));
        assert_eq!(
            hosts
                .desk
                .list(binary.parent().unwrap())
                .iter()
                .filter(|name| name.starts_with("mr-"))
                .count(),
            1
        );
    }
    count_words(&hosts);

    hosts.mr("tenant revoke admin").succeeds();
    hosts.mr("logout").succeeds();
    hosts.run("./newer").args(UP).succeeds();
    hosts.mr("fs ls mr:/").succeeds().shows(["book"]);

    hosts.desk.write("moved.toml", "data = ['elsewhere']");
    hosts.mr(UP).args("--config moved.toml").fails(2, ["would take a data folder"]);
    hosts.mr("cluster down").succeeds();
    wait_until("nothing runs on the hosts", || {
        (1..=3).all(|host| hosts.processes(host).is_empty())
    });
    hosts.mr("fs ls mr:/").fails(1, ["not logged in"]);
    hosts.mr(UP).args("--config node.toml").succeeds().says(["started 10.77.0.3"]);
    count_words(&hosts);

    hosts.mr(&format!("cluster remove {}", nodes(&hosts, "id")[2])).succeeds();
    assert!(!hosts.folder(3).exists());
    count_words(&hosts);
    hosts.mr("cluster destroy").stdin("n\n").fails(1, ["nothing was done"]);
    hosts.mr("cluster destroy --yes").succeeds();
    wait_until("nothing runs on the hosts", || {
        (1..=3).all(|host| hosts.processes(host).is_empty())
    });
    assert!((1..=3).all(|host| !hosts.folder(host).exists()));
    assert_eq!(hosts.desk.list("disk"), ["theirs"]);
    hosts.mr("cluster down").fails(1, ["no cluster"]);
}

#[test]
fn a_first_deployment_that_cannot_work_starts_nothing() {
    let mut hosts = Hosts::start(2);
    hosts.desk.write("hosts", "10.77.0.1\nroot@10.77.0.2\n");
    hosts.mr(UP).fails(2, ["line 2 is not a host", "--user"]);
    hosts.desk.write("hosts", "10.77.0.1\n10.77.0.2\n");
    hosts
        .mr(UP)
        .args("--user nobody-at-all")
        .fails(1, ["10.77.0.1: ", "10.77.0.2: ", "Permission denied", "without asking"]);
    hosts.stop_sshd(2);
    hosts.mr(UP).args("--user root").fails(1, ["10.77.0.2: ssh: "]);
    assert_eq!(hosts.processes(1), [0; 0]);
    hosts.start_sshd(2);
    hosts.mr("cluster destroy --yes").succeeds();
    assert!(!hosts.folder(1).exists());
}
