//! `mr fs`

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use rustix::process::Signal;

use super::{Cluster, Pipe, noise};
use crate::support::{kill, wait_until};

fn paths(cluster: &Cluster, command: &str) -> Vec<String> {
    let report = cluster.json(command);
    report["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["path"].as_str().unwrap().into())
        .collect()
}

#[test]
fn any_content_comes_back_at_any_block_size() {
    let (cluster, mut random) = (Cluster::new(3), fastrand::Rng::with_seed(4));
    for (round, block) in
        [1, 7, 16 << 10, (16 << 10) + 1, 256 << 10, 700_001, 3 << 20].into_iter().enumerate()
    {
        let sizes = [0, block, block + 1, random.usize(..3 * block), random.usize(..3 * block)];
        let contents = sizes.map(|size| noise(random.u64(..), size));
        contents
            .iter()
            .enumerate()
            .for_each(|(name, content)| cluster.write(format!("in{round}/{name}"), content));
        cluster
            .mr(&format!(
                "fs put in{round} mr:/{round} --block-size {block} --replicas {}",
                round % 3 + 1
            ))
            .succeeds();
        cluster.mr(&format!("fs get mr:/{round} out{round}")).succeeds();
        for (name, content) in contents.iter().enumerate() {
            assert!(
                cluster.read(format!("out{round}/{name}")) == *content,
                "block size {block}, file {name}"
            );
        }
        cluster.mr(&format!("fs cat mr:/{round}")).succeeds().prints(contents.concat());
    }
}

#[test]
fn folders_keep_their_names_and_can_be_listed_moved_and_removed() {
    let cluster = Cluster::new(1);
    for name in ["d/r[1]", "d/r1", "d/.hidden", "d/day=1/t 09:30,%20", "d/\x1b[2J"] {
        cluster.write(name, name);
    }
    fs::create_dir(cluster.path("d/empty")).unwrap();
    cluster.mr("fs put d mr:/").succeeds().says(["put 5 files"]);
    cluster.mr("fs get mr:/d copy").succeeds();
    assert_eq!(cluster.list("copy"), cluster.list("d"));
    assert_eq!(cluster.read("copy/day=1/t 09:30,%20"), b"d/day=1/t 09:30,%20");
    assert!(!cluster.mr("fs ls mr:/d").succeeds().shows([r"\u{1b}[2J"]).stdout.contains(&0x1b));

    cluster.mr("fs cat mr:/d/r[1]").succeeds().prints("d/r[1]");
    cluster.mr("fs get mr:/d/r[0-9] -").succeeds().prints("d/r1");
    assert_eq!(paths(&cluster, "fs ls mr:/**/r*"), ["mr:/d/r1", "mr:/d/r[1]"]);
    let usage = &cluster.json("fs du -s mr:/d")["entries"][0];
    assert_eq!((usage["files"].as_u64(), usage["bytes"].as_u64()), (Some(5), Some(44)));

    cluster.mr("fs mv mr:/d/r* mr:/moved/").succeeds();
    cluster.mr("fs mv mr:/moved/r1 mr:/moved/r2").succeeds();
    assert_eq!(paths(&cluster, "fs ls mr:/moved"), ["mr:/moved/r2", "mr:/moved/r[1]"]);
    cluster.mr("fs mv mr:/d mr:/d/empty").fails(1, ["one holds the other"]);
    cluster.mr("fs rm mr:/d").fails(1, ["not empty", "-r"]);
    cluster.mr("fs rm mr:/gone").fails(1, ["mr:/gone does not exist"]);
    cluster.mr("fs rm -rf mr:/gone mr:/*").succeeds();
    assert!(paths(&cluster, "fs ls").is_empty());
    wait_until("the blocks have been collected", || cluster.copies() == 0);
}

#[test]
fn nothing_is_replaced_or_half_copied_by_mistake() {
    let cluster = Cluster::new(1);
    cluster.mr("fs put - mr:/f").stdin("old").succeeds();
    cluster.mr("fs put - mr:/f").stdin("new").fails(1, ["mr:/f already exists", "--overwrite"]);
    cluster.write("f", "mine");
    cluster.mr("fs get mr:/f").fails(1, ["already exists", "--overwrite"]);
    assert_eq!(cluster.read("f"), b"mine");
    cluster.mr("fs get mr:/f --overwrite").succeeds();
    assert_eq!(cluster.read("f"), b"old");
    cluster.mr("fs put - mr:/f --overwrite").stdin("new").succeeds();
    cluster.mr("fs cat mr:/f").succeeds().prints("new");

    cluster.write("a/f", "other");
    cluster.mr("fs put f a/f mr:/both").fails(2, ["two things named f"]);
    cluster.mr("fs put f gone mr:/both").fails(1, ["cannot read gone"]);
    cluster.mr("fs put - mr:/").fails(2, ["needs a name"]);
    cluster.mr("fs put f mr:/../f").fails(2, ["cannot be empty, `.` or `..`"]);
    cluster.mr("fs put f mr:/f/below").fails(1, ["a file is in the way"]);
    cluster.write(OsStr::from_bytes(b"a/\xff"), "");
    cluster.mr("fs put a mr:/a").fails(1, ["not UTF-8"]);
    assert_eq!(paths(&cluster, "fs ls -R"), ["mr:/f"]);
    assert_eq!(cluster.list(""), ["a", "f"]);
}

#[test]
fn a_put_that_was_cut_shows_nothing_and_resumes() {
    let (cluster, content) = (Cluster::new(3), noise(1, 12 << 20));
    let put = || cluster.mr("fs put - mr:/f --block-size 1MiB --json");
    let mut cut = Pipe::to(put());
    cut.feed(&content[..9 << 20]);
    wait_until("a batch has been written", || cluster.copies() == 3 * 8);
    kill(cut.command.id(), Signal::KILL);
    assert!(paths(&cluster, "fs ls").is_empty());

    assert_eq!(put().stdin(&content).succeeds().json()["sent_bytes"], 4 << 20);
    cluster.mr("fs cat mr:/f").succeeds().prints(&content);
    cluster.write("same", &content);
    assert_eq!(cluster.json("fs put same mr:/ --block-size 1MiB")["sent_bytes"], 0);
    wait_until("each block has three copies", || cluster.copies() == 3 * 12);
}

#[test]
fn a_put_whose_lease_has_lapsed_fails_and_is_collected() {
    let cluster = Cluster::with(1, "lease-time = '3s'");
    let mut put = Pipe::to(cluster.mr("fs put - mr:/f --block-size 1MiB"));
    put.feed(&noise(1, 9 << 20));
    wait_until("a batch has been written", || cluster.copies() == 8);
    kill(put.command.id(), Signal::STOP);
    wait_until("it has been collected", || cluster.copies() == 0);
    kill(put.command.id(), Signal::CONT);
    put.finish().exited(1).says(["lapsed", "nothing was changed"]);
    assert!(paths(&cluster, "fs ls").is_empty());
}

#[test]
fn a_file_is_whole_though_equal_content_is_deleted_while_it_is_put() {
    let (cluster, content) = (Cluster::new(3), noise(2, 20 << 20));
    cluster.mr("fs put - mr:/old --block-size 1MiB").stdin(&content).succeeds();
    let mut put = Pipe::to(cluster.mr("fs put - mr:/new --block-size 1MiB"));
    put.feed(&content[..15 << 20]);
    cluster.mr("fs rm mr:/old").succeeds();
    put.feed(&content[15 << 20..]);
    put.finish().exited(0);
    cluster.wait_until_sound();
    cluster.mr("fs cat mr:/new").succeeds().prints(&content);
}

#[test]
fn copies_follow_setrep() {
    let cluster = Cluster::new(3);
    cluster
        .mr("fs put - mr:/f --block-size 100KB --replicas 1")
        .stdin(noise(3, 950_000))
        .succeeds();
    for copies in [3, 2] {
        cluster.mr(&format!("fs setrep {copies} mr:/f --wait")).succeeds();
        // A block that is on its way to an emptier node has one more for a moment.
        assert!(cluster.places("mr:/f").iter().all(|nodes| nodes.len() >= copies));
        wait_until("it is even", || cluster.copies() == 10 * copies as u64);
    }
    cluster.mr("fs setrep 0 mr:/f").fails(2, ["from 1 to 16 copies"]);
}

#[test]
fn small_files_take_little_more_than_their_size() {
    let cluster = Cluster::new(1);
    (0..5000).for_each(|name| cluster.write(format!("in/{name}"), noise(name, 100)));
    cluster.mr("fs put in mr:/in").succeeds();
    let node = cluster.leader();
    assert!(node.files("blocks").is_empty());
    let taken = std::os::unix::fs::MetadataExt::blocks(
        &fs::metadata(node.data.join("small-blocks")).unwrap(),
    ) * 512;
    assert!(taken < 5000 * 500, "{taken} bytes");
    cluster.mr("fs get mr:/in out").succeeds();
    assert!((0..5000).all(|name| cluster.read(format!("out/{name}")) == noise(name, 100)));
}
