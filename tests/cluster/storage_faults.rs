//! Nodes that die, and copies that rot.

use std::{fs, io::Read, os::unix::fs::FileExt};

use super::{Cluster, Pipe, noise};
use crate::support::wait_until;

#[test]
fn a_put_outlives_any_node() {
    let cluster = Cluster::new(3);
    for (seed, victim) in [(1, Cluster::follower as fn(&_) -> _), (2, Cluster::leader)] {
        let (content, before) = (noise(seed, 30 << 20), cluster.copies());
        let mut put = Pipe::to(cluster.mr(&format!("fs put - mr:/{seed} --block-size 1MiB")));
        put.feed(&content[..9 << 20]);
        wait_until("it has begun", || cluster.copies() > before);
        let victim = victim(&cluster);
        put.feed(&content[9 << 20..25 << 20]);
        victim.kill();
        put.feed(&content[25 << 20..]);
        put.finish().exited(0);
        cluster.mr(&format!("fs cat mr:/{seed}")).succeeds().prints(&content);
        cluster.revive();
        cluster.wait_until_sound();
    }
}

#[test]
fn a_get_outlives_any_node() {
    let (cluster, content) = (Cluster::new(3), noise(3, 48 << 20));
    cluster.mr("fs put - mr:/f --block-size 3MiB").stdin(&content).succeeds();
    for victim in [Cluster::follower as fn(&_) -> _, Cluster::leader] {
        let (mut output, writer) = std::io::pipe().unwrap();
        let mut run = cluster.mr("fs cat mr:/f");
        run.command.stdout(writer);
        let (get, mut got) = (run.start(), vec![0; 1 << 20]);
        output.read_exact(&mut got).unwrap();
        victim(&cluster).kill();
        output.read_to_end(&mut got).unwrap();
        get.finish().exited(0);
        assert!(got == content);
        cluster.revive();
    }
}

#[test]
fn repair_outlives_the_leader() {
    let (cluster, content) = (Cluster::new(5), noise(4, 40 << 20));
    cluster.mr("fs put - mr:/f --block-size 100KB").stdin(&content).succeeds();
    let (first, leader) = (cluster.follower(), cluster.leader());
    first.kill();
    wait_until("it is taken for dead", || {
        cluster.json("cluster status")["nodes"][first.id as usize - 1]["state"] == "dead"
    });
    leader.kill();
    cluster.wait_until_sound();
    let survives = |nodes: &Vec<u64>| {
        nodes.len() == 3 && !nodes.contains(&first.id) && !nodes.contains(&leader.id)
    };
    assert!(cluster.places("mr:/f").iter().all(survives));
    cluster.mr("fs cat mr:/f").succeeds().prints(&content);

    cluster.revive();
    let due = 3 * content.len().div_ceil(100_000) as u64;
    wait_until("the spare copies have been trimmed", || cluster.copies() == due);
    cluster.wait_until_sound();
}

#[test]
fn all_that_was_acknowledged_outlives_the_whole_cluster() {
    let (cluster, large) = (Cluster::new(3), noise(5, 9 << 20));
    cluster.mr("fs put - mr:/large").stdin(&large).succeeds();
    let mut unfinished = Pipe::to(cluster.mr("fs put - mr:/unfinished --block-size 1MiB"));
    unfinished.feed(&large);
    let nodes = cluster.nodes();
    cluster.mr("fs put - mr:/small").stdin("small").succeeds();
    nodes.iter().for_each(|node| node.kill());
    drop(unfinished);
    cluster.mr("fs ls").fails(1, ["cannot reach the cluster"]);

    for _ in 0..2 {
        cluster.revive();
        cluster.mr("fs cat mr:/*").succeeds().prints([&large[..], b"small"].concat());
        cluster.mr("cluster down").succeeds();
    }
}

#[test]
fn a_damaged_copy_is_never_served_and_is_repaired_in_place() {
    let (cluster, content) = (Cluster::new(3), noise(6, 4 << 20));
    cluster.mr("fs put - mr:/f --block-size 1MiB").stdin(&content).succeeds();
    cluster.wait_until_sound();
    let nodes = cluster.nodes();
    let originals: Vec<_> =
        nodes[0].files("blocks").iter().map(|path| fs::read(path).unwrap()).collect();
    // Each block keeps one sound copy.
    for (block, original) in originals.iter().enumerate() {
        for node in [&nodes[block % 3], &nodes[(block + 1) % 3]] {
            let name = nodes[(block + 2) % 3]
                .files("blocks")
                .into_iter()
                .find(|path| fs::read(path).unwrap() == *original)
                .unwrap();
            let path = node.data.join(name.strip_prefix(&nodes[(block + 2) % 3].data).unwrap());
            let file = fs::File::options().write(true).open(&path).unwrap();
            let flip = |at: usize| file.write_all_at(&[!original[at]], at as u64).unwrap();
            match block {
                0 => flip(700_000),
                1 => flip(original.len() - 1),
                2 => file.set_len(10).unwrap(),
                _ => fs::remove_file(path).unwrap(),
            }
        }
    }
    (0..3).for_each(|_| _ = cluster.mr("fs cat mr:/f").succeeds().prints(&content));
    cluster.wait_until_sound();
    for node in &nodes {
        assert!(
            node.files("blocks")
                .iter()
                .map(|path| fs::read(path).unwrap())
                .eq(originals.iter().cloned())
        );
    }
}

#[test]
fn the_scrub_finds_damage_that_no_one_reads() {
    let cluster = Cluster::with(2, "scrub-every = '1s'");
    cluster.mr("fs put - mr:/f").stdin(noise(7, 300_000)).succeeds();
    let path = cluster.follower().files("blocks").remove(0);
    let original = fs::read(&path).unwrap();
    fs::write(&path, noise(8, original.len())).unwrap();
    wait_until("it has been repaired", || fs::read(&path).is_ok_and(|now| now == original));
}

#[test]
fn a_block_with_no_sound_copy_is_an_error_and_leaves_no_file() {
    let cluster = Cluster::new(1);
    cluster.mr("fs put - mr:/f").stdin(noise(9, 300_000)).succeeds();
    fs::write(cluster.leader().files("blocks").remove(0), noise(8, 300_064)).unwrap();
    cluster.mr("fs get mr:/f").fails(1, ["cannot read mr:/f", "no sound copy"]);
    assert!(cluster.list("").is_empty());
    cluster.mr("fs fsck").start().finish().exited(1).shows(["missing  mr:/f"]);
}
