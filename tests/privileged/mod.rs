//! Tests that need root: they mount disks and cut networks, in namespaces of their own.

mod deploying;
mod disks;
mod hosts;
mod network;

use std::process::Command;

use rustix::thread::{UnshareFlags, unshare_unsafe};

/// Gives this thread, and all that it starts, its own mounts and its own network.
#[allow(unsafe_code)]
fn isolate() {
    // SAFETY: the table of descriptors stays shared.
    unsafe { unshare_unsafe(UnshareFlags::NEWNS | UnshareFlags::NEWNET) }
        .expect("this test needs root");
    shell("mount --make-rprivate / && ip link set lo up");
}

#[track_caller]
fn shell(script: &str) {
    assert!(Command::new("sh").args(["-ec", script]).status().unwrap().success(), "{script}");
}
