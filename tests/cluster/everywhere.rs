//! The cases of other tests, on a cluster.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use super::Cluster;
use crate::{
    commands,
    examples::{self, Case},
    languages,
    support::{Desk, samples},
    walls,
};

/// Each on a fresh desk, with the login of `tenant`.
fn run_all(tenant: &Desk, cases: &[Case]) {
    for (name, case) in cases {
        eprintln!("case {name}");
        let desk = Desk::with_own_cache();
        std::fs::copy(tenant.home().join("login"), desk.home().join("login")).unwrap();
        case(&desk);
    }
    assert!(
        tenant.mr("job ls --json").succeeds().json()["jobs"].as_array().unwrap().len()
            >= cases.len()
    );
}

#[test]
fn examples() {
    run_all(&Cluster::new(3).tenant("ada"), examples::CASES);
}

#[test]
fn examples_with_blocks_that_cut_records() {
    run_all(&Cluster::with(3, "block-size = 61").tenant("ada"), examples::CASES);
}

#[test]
fn every_language() {
    let cluster = Cluster::with(2, "slots = 1");
    run_all(&cluster.tenant("ada"), &[languages::CASES, commands::CASES].concat());
}

#[test]
fn guests_that_misbehave_harm_no_other_tenant_and_no_daemon() {
    let cluster = Cluster::with(2, "slots = 2");
    let (mallory, ada, is_over) =
        (cluster.tenant("mallory"), cluster.tenant("ada"), AtomicBool::new(false));
    let text = samples::prose(1, 2000);
    ada.write("in", &text);
    let count_words = || {
        let rows = samples::counts(text.split_ascii_whitespace());
        ada.example("wordcount").args("--input in --split-size 10KB").succeeds().has_rows(rows);
    };
    let resident = || {
        cluster.nodes().iter().map(|node| crate::support::resident_bytes(node.pid)).max().unwrap()
    };
    count_words();
    let before = resident();
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                count_words();
                thread::sleep(std::time::Duration::from_secs(1));
            }
        });
        let outcome = scope.spawn(|| run_all(&mallory, walls::CASES)).join();
        is_over.store(true, Relaxed);
        outcome.unwrap();
    });
    count_words();
    eprintln!("a daemon had {before} bytes, and now has {}", resident());
    crate::support::wait_until("the daemons' memory is as it was", || {
        resident() < before + (100 << 20)
    });
}
