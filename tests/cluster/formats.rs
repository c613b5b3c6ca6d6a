//! What a release has stored opens in every later one, and its messages keep their bytes.

use std::{fs, process::Command};

use mr_model::{NodeId, Stored, TenantId};
use mr_net::{Authority, Role, frame, protocol::VERSION};
use rustix::process::Signal;

use super::access::{Target, table};
use crate::support::{Desk, kill, project};

#[test]
fn requests_are_encoded_as_their_version_says() {
    let line = |(request, ..): (mr_net::protocol::Request, _, _)| {
        let hex: String =
            frame(&request).unwrap().iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{} {hex}\n", request.name())
    };
    let encoded: String = table(Target::fixed()).into_iter().map(line).collect();
    let golden =
        fs::read_to_string(project(&format!("tests/golden/{}.txt", VERSION.replace('/', "-"))));
    assert!(
        golden.is_ok_and(|golden| golden == encoded),
        "a change needs a new protocol version:\n{encoded}"
    );
}

/// `scripts/golden-node.sh` says what is in it.
fn unpack(desk: &Desk) -> String {
    let archive = project("tests/golden/node-1.tar.gz");
    assert!(
        Command::new("tar")
            .arg("xzf")
            .arg(archive)
            .current_dir(desk.path(""))
            .status()
            .unwrap()
            .success()
    );
    format!("127.{}.0.3:7470", fastrand::u8(1..))
}

#[test]
fn a_data_folder_of_format_1_opens_whole_and_its_job_goes_on() {
    let desk = Desk::new();
    let address = unpack(&desk);
    // Its certificates will have expired one day, but not its authority.
    let catalog = mr_catalog::State::unseal(&desk.read("backup")).unwrap();
    let identity = catalog.credentials(Role::Node(NodeId(1)), Authority::LIFE).unwrap();
    assert_eq!(
        mr_net::Credentials::unseal(&desk.read("node/identity")).unwrap().cluster(),
        identity.cluster()
    );
    desk.write("node/identity", identity.seal());
    let mut token = catalog.token_for(TenantId::ADMIN).unwrap();
    token.contacts[0].address = address.parse().unwrap();

    let mut node = desk.mr(&format!("node --data node --address {address}")).start();
    node.wait_for("leading");
    desk.mr("login").arg(token.to_token()).succeeds();
    desk.mr("fs cat mr:/small mr:/folder/large")
        .succeeds()
        .prints(format!("small\n{}", "large\n".repeat(100_000)));
    desk.mr("fs fsck").succeeds().shows(["0 missing, 0 short of copies, 0 damaged"]);
    desk.mr("tenant ls").succeeds().shows(["ada (weight 2)", "reads mr:/folder"]);
    let jobs = desk.mr("job ls --json").succeeds().json();
    let job =
        |command, number: usize| desk.mr(command).arg(jobs["jobs"][number]["id"].as_str().unwrap());
    job("job status", 0).succeeds().shows(["failed", "the fuse was lit", "row: boom"]);
    job("job wait", 1).succeeds();
    assert_eq!(job("job logs", 1).succeeds().text().matches("first step").count(), 1);
    desk.mr("fs cat mr:/resumed").succeeds().has_rows(["a\t2", "slow\t1"]);
    kill(node.id(), Signal::TERM);
    node.finish().exited(0);
}

#[test]
fn a_newer_format_is_refused() {
    for (file, name) in [
        ("roster", "roster"),
        ("identity", "token"),
        ("owner", "data-folder"),
        ("catalog-0/snapshot", "snapshot"),
    ] {
        let desk = Desk::new();
        let address = unpack(&desk);
        desk.write(format!("node/{file}"), format!("mr {name} 2\nwhatever it holds"));
        desk.mr(&format!("node --data node --address {address}"))
            .fails(1, ["has format 2", "upgrade mr"]);
    }
}
