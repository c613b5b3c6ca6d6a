//! Flags, paths and tokens are treated alike by every command.

use std::{
    fs::{File, Permissions},
    os::unix::fs::PermissionsExt,
};

use super::Cluster;
use crate::support::example_module;

#[test]
fn a_url_is_not_taken_for_the_name_of_a_folder() {
    let cluster = Cluster::new(1);
    cluster.write("f", "word\n");
    cluster.mr("fs put f mr://f").succeeds();
    for command in ["fs put f s3://b/f", "fs mv mr:/f s3://b/f", "fs mkdir s3://b"] {
        cluster.mr(command).fails(2, ["s3:// is not in the cluster"]);
    }
    let says = ["cannot reach hdfs:// paths"];
    cluster.mr("fs get mr:/f hdfs://host/f").fails(2, says);
    cluster.example("wordcount").args("--input f --output hdfs://host/out").fails(2, says);
    cluster.example("wordcount").args("--input hdfs://host/f").fails(2, says);
    assert_eq!(cluster.json("fs ls")["entries"].as_array().unwrap().len(), 1);
    cluster.holds_only(["f"]);
}

#[test]
fn rerun_wait_and_inspect_take_their_flags_as_submit_does() {
    let cluster = Cluster::new(1);
    let job = cluster.case("spin").input("boom\n").args("--task-timeout 300ms").detached();
    cluster.mr("job wait").arg(&job).fails(1, ["no progress for 300ms"]);
    let rerun = |flags| cluster.mr("job rerun").arg(&job).args(flags);
    rerun("").fails(1, ["no progress for 300ms"]);
    rerun("--task-timeout 400ms").fails(1, ["no progress for 400ms"]);

    let job = cluster.example("wordcount").input("word\n").detached();
    assert_eq!(cluster.mr("job wait --quiet").arg(&job).succeeds().stderr, "");
    cluster.mr("job wait --counters").arg(&job).succeeds().says(["step 1: "]);

    let inspect = cluster.mr("inspect").arg(example_module("grep"));
    inspect.args("--param pattern=a --param pattern=b").fails(2, ["is given twice"]);
}

#[test]
fn a_file_that_a_token_is_printed_to_becomes_private() {
    let cluster = Cluster::new(1);
    for command in ["tenant add ada", "tenant token ada", "cluster invite"] {
        let file = File::create(cluster.path("token")).unwrap();
        file.set_permissions(Permissions::from_mode(0o644)).unwrap();
        let mut run = cluster.mr(command);
        run.command.stdout(file.try_clone().unwrap());
        run.succeeds();
        let written = file.metadata().unwrap();
        assert!(written.len() > 0 && written.permissions().mode() & 0o777 == 0o600, "{command}");
    }
}

#[test]
fn up_and_down_say_what_to_do_next() {
    let cluster = Cluster::new(2);
    cluster.mr("cluster up").fails(2, ["--local <N>|--hosts <FILE>"]);
    cluster.mr("cluster down").succeeds().says(["`mr cluster up --local 2`"]);
    cluster.mr("cluster up --local 2").succeeds().says(["0 missing\n"]);
}
