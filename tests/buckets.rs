//! `s3://` paths, against a real server. It takes seconds to start, so a test covers a theme.

use std::{
    io::{BufRead, BufReader, ErrorKind, Write},
    net::TcpListener,
    thread,
};

use rustix::process::Signal;

use crate::cluster::Cluster;
use crate::support::{
    Desk, PATIENCE, kill,
    samples::{gzip, prose},
    seaweed::{KEY_ID, SECRET, Seaweed},
    sorted_lines,
};

#[test]
fn objects_are_read_like_files() {
    let (desk, s3) = (Desk::new(), Seaweed::start());
    let count = |input: &str| s3.with_keys(desk.example("wordcount")).arg("--input").arg(input);
    (0..11).for_each(|hundred| s3.put(&format!("many/{hundred:02}[00-99].txt"), "word\n"));
    count("s3://data/many").succeeds().prints("word\t1100\n").says(["1,100 files"]);
    count("s3://data/many/00?5.*").succeeds().prints("word\t10\n");

    let objects =
        [("a", "a"), ("r%5B1%5D", "bracket"), ("r1", "plain"), ("day%3D1/t%209%2520", "odd")];
    objects.iter().for_each(|(key, word)| s3.put(&format!("in/{key}"), word));
    s3.put("in/_notes/b", "hidden");
    s3.put("in/empty", "");
    s3.put("in/z.gz", gzip("packed"));
    s3.put("inner/c", "neighbour");
    let all = ["a\t1", "bracket\t1", "odd\t1", "packed\t1", "plain\t1"];
    count("s3://data/in").succeeds().has_rows(all).says(["skipping s3://data/in/_notes;"]);
    count("s3a://data/in/*").succeeds().has_rows(all);
    count("s3://data/in/r[1]").succeeds().prints("bracket\t1\n");
    count("s3://data/in/day=1/t 9%20").succeeds().prints("odd\t1\n");
    count("s3://data/in/_notes/").succeeds().prints("hidden\t1\n");
    count("s3://data/in/empty").succeeds().prints("");
    count("s3://data/gone").fails(1, ["there is nothing at s3://data/gone"]);
    count("s3://data/in/*.csv").fails(1, ["no file matches"]);
    count("s3://data/in/../a").fails(2, ["not a path in a bucket"]);
    count("s3://absent/a").fails(1, ["s3://absent/a"]);

    // The job has found its objects by the time that it reads its standard input.
    let (reader, mut writer) = std::io::pipe().unwrap();
    let mut run = count("s3://data/in").args("--input -");
    run.command.stdin(reader);
    let mut job = run.start();
    job.wait_for("skipping");
    s3.put("in/a", "b");
    writer.write_all(b"late\n").map(|()| drop(writer)).unwrap();
    job.finish().exited(1).says(["s3://data/in/a changed while it was read"]);
}

#[test]
fn a_result_is_uploaded_and_marked_whole() {
    let (desk, s3) = (Desk::new(), Seaweed::start());
    let sort = |arguments: &str| s3.with_keys(desk.example("sort")).args(arguments);
    let large = twenty_megabytes();
    let sorted = sorted_lines(&large).join("\n") + "\n";
    desk.write("large", &large);
    sort("--input large --reducers 1 --output s3://data/out").succeeds().says(["to s3://data/out"]);
    assert_eq!(s3.list("out"), ["_SUCCESS", "part-00000"]);
    // The tag of an object that came in pieces ends in their number.
    assert!(s3.get("out/part-00000").shows(["-3\""]).text().ends_with(&sorted));
    sort("--input s3://data/out --split-size 3000001").succeeds().prints(&sorted);

    desk.write("small", prose(1, 200));
    sort("--input small --output s3://data/out").fails(1, ["already exists", "--overwrite"]);
    sort("--input s3://data/out --output s3://data/out --overwrite")
        .fails(1, ["which the job reads"]);
    sort("--input small --output s3://data --overwrite").fails(1, ["is a whole bucket"]);
    sort("--input small --output s3://data/out/part-00000").fails(1, ["is an object"]);
    let failing = s3.with_keys(desk.case("map_panic")).input("boom\n");
    failing.args("--output s3://data/out --overwrite").fails(1, []);
    assert_eq!(s3.list("out"), ["_SUCCESS", "part-00000"]);

    s3.put("out/kept/part-00000", "named output");
    s3.put("out/_notes", "the user's own");
    s3.put("out/part-00007", "of the run before");
    s3.put("outer", "neighbour");
    s3.put("own/notes", "the user's own");
    sort("--input small --output s3://data/own --overwrite").fails(1, ["not the result of a job"]);
    sort("--input small --reducers 2 --output s3://data/out --overwrite-written").succeeds();
    let mut keys = s3.list("out");
    keys.sort();
    assert_eq!(keys, ["_SUCCESS", "_notes", "kept/part-00000", "part-00000", "part-00001"]);
    let small = sort("--input small").succeeds().stdout;
    sort("--input s3://data/out").succeeds().prints(small).says([", s3://data/out/kept;"]);

    // As a job leaves it that is killed while its parts take their names.
    s3.put("out/_UNFINISHED", "");
    sort("--input s3://data/out").fails(1, ["s3://data/out holds an unfinished result"]);
    sort("--input s3://data/out/part-*").fails(1, ["unfinished"]);
    sort("--input s3://data/out/kept").fails(1, ["s3://data/out holds an unfinished result"]);
    for flag in ["", "--overwrite-written"] {
        // Before the job, which would fail in its own words.
        let failing = s3.with_keys(desk.case("map_panic")).input("boom\n").args(flag);
        let says = ["holds an unfinished result", "--overwrite replaces the whole folder"];
        failing.args("--output s3://data/out").fails(1, says);
    }
    sort("--input small --reducers 1 --output s3://data/out --overwrite").succeeds();
    assert_eq!(s3.list("out"), ["_SUCCESS", "part-00000"]);
    s3.get("outer").shows(["neighbour"]);
    desk.holds_only(["large", "small"]);
}

#[test]
fn an_upload_that_fails_or_is_killed_leaves_the_old_result() {
    let (desk, s3) = (Desk::new(), Seaweed::start());
    let sort = |arguments: &str| s3.with_keys(desk.example("sort")).args(arguments);
    let overwrite = || sort("--input large --reducers 2 --output s3://data/out --overwrite");
    let is_intact = || {
        assert_eq!(s3.list("out"), ["_SUCCESS", "part-00000"]);
        sort("--input s3://data/out").succeeds().prints("old\n");
    };
    desk.write("large", twenty_megabytes());
    sort("--reducers 1 --output s3://data/out").input("old\n").succeeds();

    let (failing, _) = s3.over_bad_line(overwrite());
    failing.fails(1, ["cannot write s3://data/out/part-0000"]);
    is_intact();
    assert!(!s3.get("?uploads=").text().contains("<Upload>"), "its pieces are gone");

    let (hanging, stuck) = s3.over_bad_line(overwrite());
    let (job, _connection) = (hanging.start(), stuck.recv_timeout(PATIENCE).unwrap());
    drop(job);
    is_intact();
    s3.get("?uploads=").shows(["<Upload>"]);

    overwrite().succeeds();
    sort("--input s3://data/out").succeeds().has_rows(twenty_megabytes().lines());
}

fn twenty_megabytes() -> String {
    let line = |number: u64| {
        format!("{:016x} {}\n", number.wrapping_mul(0x9e37_79b9_7f4a_7c15), "x".repeat(180))
    };
    (0..100_000).map(line).collect()
}

#[test]
fn credentials_come_only_from_where_the_user_says() {
    let (desk, s3) = (Desk::new(), Seaweed::start());
    s3.put("in", "word");
    let metadata = TcpListener::bind("127.0.0.1:0").unwrap();
    let metadata_url = format!("http://{}", metadata.local_addr().unwrap());
    let count = |variables: &[(&str, &str)]| {
        let mut run = s3.without_keys(desk.example("wordcount")).args("--input s3://data/in");
        run.command.env("AWS_METADATA_ENDPOINT", &metadata_url).envs(variables.iter().copied());
        run
    };
    count(&[]).fails(1, ["no usable keys", "AWS_PROFILE"]);
    count(&[("AWS_ACCESS_KEY_ID", KEY_ID)]).fails(1, ["no usable keys"]);
    count(&[("MR_S3_CREDENTIALS", "anonymous")]).fails(1, ["check the keys"]);
    count(&[("MR_S3_CREDENTIALS", "role")]).fails(2, ["keys, instance or anonymous"]);
    let wrong = count(&[("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", "hush")]);
    assert!(!wrong.fails(1, ["check the keys"]).stderr.contains("hush"));

    desk.write(
        ".aws/credentials",
        format!("[work]\naws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n"),
    );
    count(&[("AWS_PROFILE", "work")]).succeeds().prints("word\t1\n");
    count(&[("AWS_PROFILE", "play")]).fails(1, ["no AWS profile \"play\""]);
    metadata.set_nonblocking(true).unwrap();
    assert_eq!(metadata.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    metadata.set_nonblocking(false).unwrap();
    let instance = count(&[("MR_S3_CREDENTIALS", "instance")]);
    thread::spawn(move || serve_role(&metadata));
    instance.succeeds().prints("word\t1\n");
}

/// Stands in for a cloud's metadata service: a session, the role's name, its keys.
fn serve_role(listener: &TcpListener) {
    let keys = serde_json::json!({
        "AccessKeyId": KEY_ID, "SecretAccessKey": SECRET, "Token": "", "Expiration": "2200-01-01T00:00:00Z",
    });
    for body in ["session", "role", &keys.to_string()] {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().map(Result::unwrap).find(String::is_empty);
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
    }
}

#[test]
fn a_cluster_copies_to_and_from_a_bucket_and_runs_jobs_on_it() {
    let (desk, s3) = (Cluster::new(1), Seaweed::start());
    let fs = |arguments: &str| s3.with_keys(desk.mr("fs")).args(arguments);
    let large = prose(3, 1000).repeat(300);
    assert!(large.len() > 9 << 20);
    s3.put("in/deep/large", &large);
    s3.put("in/empty", "");
    s3.put("in/_note", "hidden ");
    s3.put("in/word-[10-29]", "word ");

    fs("put s3://data/in mr:/copy --block-size 1MiB").succeeds().says(["put 23 files"]);
    fs("cat mr:/copy/deep/large").succeeds().prints(&large);
    fs("cat mr:/copy/_note mr:/copy/empty mr:/copy/word-29").succeeds().prints("hidden word ");
    fs("put s3://data/in/word-1? s3://data/in/_note mr:/some/").succeeds().says(["put 11 files"]);
    fs("put s3://data/gone mr:/gone").fails(1, ["there is nothing at s3://data/gone"]);

    fs("get mr:/copy s3://data/back").succeeds().says(["got 23 files"]);
    assert_eq!(s3.list("back"), s3.list("in"));
    assert!(s3.get("back/deep/large").text().ends_with(&large));
    fs("get mr:/some s3://data/back").fails(1, ["already exists"]);
    fs("get mr:/copy/_note s3://data/back/").fails(1, ["s3://data/back/_note already exists"]);
    fs("get mr:/some s3://data/back --overwrite").succeeds();
    assert_eq!(s3.list("back").len(), 11);
    fs("get mr:/copy/word-29 s3://data").succeeds();
    s3.get("word-29").shows(["word "]);
    fs("get mr:/copy/word-29 s3://data/back --overwrite").fails(1, ["is a folder", "a slash"]);

    let (hanging, stuck) = s3.over_bad_line(fs("get mr:/copy s3://data/back --overwrite"));
    let (get, _connection) = (hanging.start(), stuck.recv_timeout(PATIENCE).unwrap());
    kill(get.id(), Signal::INT);
    get.finish().exited(130);
    assert_eq!(s3.list("back").len(), 11);

    let job = s3
        .with_keys(desk.example("wordcount"))
        .args("--input s3://data/back --output s3://data/counts --json");
    assert!(job.args("--reducers 1").succeeds().json()["job"].is_string(), "it ran on the cluster");
    s3.get("counts/part-00000").shows(["word\t10\n"]);
}
