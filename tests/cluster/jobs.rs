//! `mr submit` to a cluster, and `mr job`.

use rustix::process::Signal;

use super::Cluster;
use crate::support::{
    children, example_module, kill,
    samples::{counts, prose},
    test_module, wait_until,
};

#[test]
fn a_job_reads_and_writes_the_store() {
    let (cluster, text) = (Cluster::new(3), prose(1, 30_000));
    cluster.write("d/in", &text);
    cluster.write("d/_skipped", "never");
    cluster.mr("fs put d mr:/d --block-size 300KB --replicas 1").succeeds();
    let count = |flags: &str| cluster.example("wordcount").args("--input mr:/d").args(flags);
    let expected = counts(text.split_ascii_whitespace());

    count("--output mr:/out --reducers 2").succeeds().says(["skipping mr:/d/_skipped"]);
    cluster.mr("fs ls mr:/out").succeeds().shows(["_SUCCESS", "part-00000", "part-00001"]);
    count("--output mr:/out").fails(1, ["mr:/out already exists", "--overwrite"]);
    count("--output mr:/d --overwrite").fails(1, ["holds mr:/d/in, which the job reads"]);
    cluster.mr("fs put d mr:/own").succeeds();
    for flags in ["--reducers 1", "--local --reducers 1"] {
        count("--output mr:/own --overwrite").args(flags).fails(1, ["not the result of a job"]);
        count("--output mr:/own/in --overwrite").args(flags).fails(1, ["is a file"]);
        count("--output mr:/out --overwrite").args(flags).succeeds();
        assert_eq!(cluster.json("fs ls mr:/out")["entries"].as_array().unwrap().len(), 2);
        cluster.mr("fs cat mr:/out").succeeds().has_rows(&expected);
    }
    cluster.example("distinct").args("--input mr:/out").succeeds().has_rows(&expected);
    count("--local").succeeds().has_rows(&expected);
    count("--dry-run").succeeds().shows(["mr:/d/in"]);
    count("--detach --output here").fails(2, ["can write only to the cluster"]);
    count("--memory 100TB").fails(2, ["no node can give a task"]);
    assert!(!cluster.mr("fs ls").succeeds().text().contains("_results"));
    wait_until("the scratch files are gone", || {
        cluster.nodes().iter().all(|node| {
            node.files("scratch").iter().all(|path| path.parent().unwrap().ends_with("scratch"))
        })
    });
}

#[test]
fn code_moves_to_the_data_once() {
    let cluster = Cluster::new(3);
    cluster.mr("fs put - mr:/in --block-size 1MB --replicas 1").stdin(prose(2, 600_000)).succeeds();
    let run = || {
        let job = cluster.example("index").args("--input mr:/in --reducers 3").detached();
        cluster.mr("job wait").arg(&job[..5]).succeeds().says(["done in", "mr:/_results/"]);
        cluster.json(&format!("job status {job}"))
    };
    let (first, second, module) =
        (run(), run(), std::fs::metadata(example_module("index")).unwrap().len());
    let bytes = |status: &serde_json::Value, name: &str| status[name].as_u64().unwrap();
    assert!(bytes(&first, "code_bytes_moved") <= module, "{first}");
    assert_eq!(bytes(&second, "code_bytes_moved"), 0);
    assert!(bytes(&second, "input_bytes_local") > bytes(&second, "input_bytes_moved"), "{second}");
    assert!(bytes(&second, "shuffle_bytes_moved") > 0);
    assert!(cluster.nodes().iter().all(|node| node.files("compiled").len() <= 1));
    assert_eq!(second["slowest_tasks"].as_array().unwrap().len(), 5);
    assert!(second["heaviest_keys"][0]["records"].as_u64().unwrap() > 1, "{second}");
}

#[test]
fn a_job_outlives_its_client_until_it_is_cancelled() {
    let cluster = Cluster::new(1);
    let state = |job: usize| cluster.json("job ls")["jobs"][job]["state"].clone();
    for (job, signal) in [Signal::KILL, Signal::INT].into_iter().enumerate() {
        let mut client = cluster.case("spin").input("boom\n").args("--output mr:/out").start();
        client.wait_for("spinning");
        kill(client.id(), signal);
        client.finish();
        let id = cluster.json("job ls")["jobs"][job]["id"].as_str().unwrap().to_owned();
        if signal == Signal::KILL {
            assert_eq!(state(job), "running");
            cluster
                .case("sum")
                .input("")
                .args("--output mr:/out/inner")
                .fails(1, ["is being written by job"]);
            cluster.mr("job rm").arg(&id).fails(1, ["cancel it first"]);
            cluster.mr("job cancel").arg(&id).succeeds();
        }
        wait_until("it has been cancelled", || state(job) == "cancelled");
        cluster.mr("job logs").arg(&id).succeeds().shows(["spinning"]);
        cluster.mr("job wait").arg(&id).fails(1, ["cancelled"]);
        assert_eq!(
            cluster.json(&format!("job status {id}"))["slowest_tasks"][0]["state"],
            "stopped"
        );
        cluster.mr("fs ls mr:/out").fails(1, ["does not exist"]);
        wait_until("its task has ended", || {
            cluster.json("cluster status")["nodes"][0]["tasks"] == 0
        });
    }
    assert!(children(cluster.leader().pid).len() <= 2);
    cluster.mr("job status zzz").fails(1, ["there is no job zzz"]);
}

#[test]
fn a_failed_task_runs_again_here_and_a_job_with_a_corrected_module() {
    let cluster = Cluster::new(2);
    // The same names, with a fuse that no longer matches the line.
    let broken = std::fs::read(test_module("features")).unwrap();
    cluster.write("fixed.wasm", bstr::ByteSlice::replace(&broken[..], "boom", "bang"));
    for case in ["map_panic", "reduce_panic"] {
        let job =
            cluster.case(case).input("a\nboom\n").args(&format!("--output mr:/{case}")).detached();
        let says = ["the fuse was lit", "row: boom", "explode"];
        cluster.mr("job wait").arg(&job).fails(1, says);
        cluster.mr("job status").arg(&job).succeeds().shows(says);
        let rerun = |flags| cluster.mr("job rerun").arg(&job).args(flags);
        rerun("--task").fails(1, says);
        rerun("--task --module fixed.wasm").succeeds().has_rows(["a", "boom"]);
        rerun("--module fixed.wasm").succeeds();
        cluster.mr(&format!("fs cat mr:/{case}")).succeeds().has_rows(["a", "boom"]);
        cluster.mr("job rm").arg(&job).succeeds();
    }
    assert_eq!(cluster.json("job ls")["jobs"].as_array().unwrap().len(), 2);
}

#[test]
fn bad_rows_and_named_outputs_are_committed_with_the_result() {
    let cluster = Cluster::new(2);
    let branch = |flags| {
        cluster.case("branch").input("k 1\nnothing\nk 2\n").args("--max-bad-rows 1").args(flags)
    };
    branch("--output mr:/out").succeeds().says(["saved in mr:/out/_rejects.jsonl"]);
    cluster.mr("fs cat mr:/out").succeeds().has_rows(["k\t1", "k\t2"]);
    cluster.mr("fs cat mr:/out/sums").succeeds().prints("k\t3\n");
    branch("--output out").succeeds();
    assert_eq!(cluster.parts("out/counts"), ["k\t2\n"]);
    cluster
        .mr("fs cat mr:/out/_rejects.jsonl")
        .succeeds()
        .prints(cluster.read("out/_rejects.jsonl"));
}
