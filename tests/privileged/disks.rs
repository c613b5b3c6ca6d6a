//! Disks that fill up, and that lose power.

use std::{fs, path::Path};

use super::{isolate, shell};
use crate::{
    cluster::{Cluster, noise},
    support::{Desk, samples::lines_of, wait_until},
};

/// A file system in a file, where the cluster's folder will be.
struct Disk(String);

impl Disk {
    fn mount(desk: &Desk, size: &str) -> Self {
        let disk = Self(desk.home().display().to_string());
        disk.run(&format!("truncate -s {size} image; mkfs.ext4 -q -m0 image; mkdir cluster; mount -o loop image cluster"));
        disk
    }

    fn run(&self, script: &str) {
        shell(&format!("cd '{}'; {script}", self.0));
    }
}

/// The desk goes first, and cannot remove a mount point.
impl Drop for Disk {
    fn drop(&mut self) {
        self.run("umount -l cluster");
        fs::remove_dir_all(Path::new(&self.0).parent().unwrap()).unwrap();
    }
}

#[test]
fn a_file_is_whole_if_the_power_goes_after_put_has_returned() {
    isolate();
    let desk = Desk::in_memory();
    let disk = Disk::mount(&desk, "400M");
    let cluster = Cluster::at(desk, 3, "");
    let (nodes, large) = (cluster.nodes(), noise(1, 5 << 20));
    cluster.write("d/large", &large);
    cluster.write("d/small", "small");
    cluster.mr("fs put d mr:/d").succeeds();
    nodes.iter().for_each(|node| node.kill());
    // The image has only what was written to the device, and nothing that was still in memory.
    disk.run("cp image wreck; umount -l cluster; mount -o loop wreck cluster");
    cluster.revive();
    cluster.mr("fs cat mr:/d").succeeds().prints([&large[..], b"small"].concat());
}

#[test]
fn a_full_disk_fails_puts_and_jobs_whole_and_files_can_still_be_removed() {
    isolate();
    let desk = Desk::in_memory();
    let disk = Disk::mount(&desk, "230M");
    let cluster = Cluster::at(desk, 3, "lease-time = '3s'");
    let text = lines_of(0..400_000, |number| format!("{number:020}"));
    cluster.mr("fs put - mr:/kept").stdin(&text).succeeds();
    let count =
        || cluster.example("sort").args("--input mr:/kept --output mr:/out --max-attempts 2");
    cluster.example("sort").input("compiled\n").succeeds();

    disk.run("cat /dev/zero > cluster/junk 2>/dev/null || true");
    count().start().finish().exited(1);
    cluster.mr("fs ls mr:/out").fails(1, ["does not exist"]);
    cluster.mr("fs cat mr:/kept").succeeds().prints(&text);
    cluster.mr("fs mv mr:/kept mr:/doomed").succeeds();
    cluster.mr("fs rm mr:/doomed").succeeds();
    assert_eq!(cluster.nodes().len(), 3);

    fs::remove_file(cluster.home().join("cluster/junk")).unwrap();
    cluster.mr("fs put - mr:/kept").stdin(&text[..2100]).succeeds();
    count().succeeds();
    cluster.mr("fs cat mr:/out").succeeds().prints(&text[..2100]);

    // Last, since its space comes back bit by bit, and the junk would not keep the disk full.
    cluster
        .mr("fs put - mr:/huge --block-size 4MiB")
        .stdin(noise(2, 80 << 20))
        .fails(1, ["full", "nothing was changed"]);
    cluster.mr("fs ls mr:/huge").fails(1, ["does not exist"]);
    wait_until("it has been collected", || cluster.copies() < 20);
}
