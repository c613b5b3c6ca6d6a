//! A real worker is behind the wall that `host/worker/src/confine` tests with native code.

use std::fs;

use crate::support::{Desk, children};

#[test]
fn every_thread_of_a_worker_is_confined_and_it_holds_only_its_tasks_files() {
    let desk = Desk::new();
    desk.write("in", "boom\n");
    let mut run = desk.case("spin").args("--input in --slots 1");
    run.command.env("SECRET", "sings");
    let mut job = run.start();
    job.wait_for("spinning");
    let [worker] = children(job.id())[..] else { panic!("one slot needs one worker") };
    let list = |folder| {
        fs::read_dir(format!("/proc/{worker}/{folder}")).unwrap().map(|it| it.unwrap().path())
    };
    let filters = |status: &str| {
        let count = status.lines().find_map(|line| line.strip_prefix("Seccomp_filters:\t"));
        count.unwrap().parse::<u32>().unwrap()
    };

    // The test may itself run under a filter.
    let inherited = filters(&fs::read_to_string("/proc/self/status").unwrap());
    for thread in list("task") {
        let status = fs::read_to_string(thread.join("status")).unwrap();
        assert_eq!(filters(&status), inherited + 1);
        assert!(
            status.contains("NoNewPrivs:\t1") && status.contains("CapEff:\t0000000000000000"),
            "{status}"
        );
    }

    let limits = fs::read_to_string(format!("/proc/{worker}/limits")).unwrap();
    let limit =
        |name| limits.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    assert_eq!((limit("Max core file size"), limit("Max open files")), (Some("0"), Some("1024")));
    assert_ne!(limit("Max data size").unwrap(), "unlimited");
    let environment = fs::read_to_string(format!("/proc/{worker}/environ")).unwrap();
    assert!(environment.split_terminator('\0').all(|it| it.contains("glibc.")), "{environment}");

    let own = fs::canonicalize(desk.path("..")).unwrap();
    for target in list("fd").map(|descriptor| fs::read_link(descriptor).unwrap()) {
        let is_nameless = ["socket:", "/memfd:", "/dev/null"]
            .iter()
            .any(|it| target.to_string_lossy().starts_with(it));
        assert!(is_nameless || target.starts_with(&own), "it holds {}", target.display());
    }
}
