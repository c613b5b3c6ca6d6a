//! Every quota refuses by name, and says who can raise it.

use super::{Cluster, noise};
use crate::support::wait_until;

#[test]
fn storage_and_files() {
    let cluster = Cluster::new(1);
    let ada = cluster.tenant("ada --storage 1MB --files 20");
    let put = |name: &str, bytes| {
        ada.mr("fs put - --replicas 1").arg(name).stdin(noise(bytes as u64, bytes))
    };
    put("mr:/a", 600_000).succeeds();
    put("mr:/b", 600_001)
        .fails(1, ["ada's storage quota of 976.6 KiB", "mr tenant set ada --storage"]);
    ada.mr("fs setrep 2 mr:/a").fails(1, ["storage quota"]);
    assert_eq!(
        ada.mr("tenant ls --json").succeeds().json()["tenants"][0]["used"]["storage"],
        600_000
    );
    (0..30).for_each(|name| ada.write(format!("many/{name}"), ""));
    ada.mr("fs put many mr:/").fails(1, ["files quota of 20"]);

    cluster.mr("tenant set ada --storage 5MB").succeeds();
    put("mr:/b", 600_001).succeeds();
    ada.example("sort")
        .args("--input mr:/a --input mr:/b --output mr:/out --output-format pairs --replicas 3")
        .fails(1, ["storage quota"]);
    ada.mr("fs ls mr:/out").fails(1, ["does not exist"]);
}

#[test]
fn jobs_slots_memory_and_scratch() {
    let cluster = Cluster::with(1, "slots = 4");
    let ada = cluster.tenant("ada --jobs 1 --slots 2 --memory 200MB --scratch 20MB");
    ada.case("endless_rows").args("--memory 32MiB").fails(1, ["scratch quota", "--scratch"]);
    ada.case("log").args("--memory 300MB").fails(1, ["memory quota", "--memory"]);
    let job = ada.case("busy").args("--memory 50MB").detached();
    wait_until("it is held back", || {
        ada.mr("job status").arg(&job).succeeds().text().contains("slots quota")
    });
    wait_until("it has its two slots", || {
        ada.mr("tenant ls --json").succeeds().json()["tenants"][0]["used"]["slots"] == 2
    });
    ada.case("log").fails(1, ["jobs quota of 1", "--jobs"]);
}

#[test]
fn cpu_time_and_requests() {
    let cluster = Cluster::with(1, "slots = 1");
    let ada = cluster.tenant("ada --cpu-time 2s");
    ada.case("busy").fails(1, ["cpu-time quota of 2s a day", "--cpu-time"]);
    ada.case("log").fails(1, ["cpu-time quota"]);
    cluster.mr("tenant set ada --requests 2").succeeds();
    let folders: Vec<_> = (0..500).map(|name| format!("mr:/{name}")).collect();
    ada.mr("fs mkdir")
        .args(&folders.join(" "))
        .fails(1, ["requests quota of 2 a second", "--requests"]);
}
