//! Guests and inputs that would take for ever.

use std::io::Write;

use super::{command, job};
use crate::support::{Desk, wat};

const BRIEF: &str = "--task-timeout 200ms";
const STOPPED: [&str; 2] = ["no progress for 200ms", "look for a loop that does not end"];
const SPIN: &str = "(loop (br 0))";

pub fn spin(desk: &Desk) {
    job(desk, &wat::job("", SPIN)).args(BRIEF).fails(1, STOPPED);
    desk.case("driver_spin").args(BRIEF).fails(1, STOPPED);
    // Input that has ended is no progress, however often it is asked for.
    command(desk, &wat::command("", "(loop (drop (call $read (i32.const 0))) (br 0))"))
        .args(BRIEF)
        .fails(1, STOPPED);
}

pub fn spin_during_instantiation(desk: &Desk) {
    let start = format!("(func $spin {SPIN}) (start $spin)");
    job(desk, &wat::job(&start, "")).args(BRIEF).fails(1, STOPPED);
    command(desk, &wat::command(&start, "")).args(BRIEF).fails(1, STOPPED);
}

/// One sleep of centuries takes no time, and sleeping on and on is no progress.
pub fn endless_sleep(desk: &Desk) {
    let sleep = "(call $sleep (i64.const 0x7fffffffffffffff))";
    job(desk, &wat::job("", sleep)).succeeds();
    command(desk, &wat::command("", sleep)).succeeds();
    let endless = format!("(loop {sleep} (br 0))");
    job(desk, &wat::job("", &endless)).args(BRIEF).fails(1, STOPPED);
    command(desk, &wat::command("", &endless)).args(BRIEF).fails(1, STOPPED);
}

/// Every loop needs to know every local, so the work is their product.
pub fn slow_to_compile(desk: &Desk) {
    const COUNT: usize = 6000;
    let each = |text: fn(usize) -> String| (0..COUNT).map(text).collect::<String>();
    let tangle = format!(
        "(func (export \"tangle\") (param i32) (result i32) (local {}) {} {} {} local.get 0)",
        "i32 ".repeat(COUNT),
        "loop ".repeat(COUNT),
        each(|at| format!("local.get {at} local.get {} i32.add local.set {at} ", at + 1)),
        "local.get 0 br_if 0 end ".repeat(COUNT),
    );
    command(desk, &wat::command(&tangle, ""))
        .fails(1, ["cannot run command.wasm", "to compile, far more than its size explains"]);
}

/// They all go to one reducer, which shows that they do collide. In a table with the same hash
/// they would take a million times a million steps.
pub fn colliding_keys(desk: &Desk) {
    desk.case("colliding_keys").args("--reducers 7").succeeds().prints("1000000\n");
}

pub fn input_that_unpacks_without_end(desk: &Desk) {
    desk.write("lines.zst", bomb(&[&[b'a'; 65_535][..], b"\n"].concat()));
    let run = desk.example("grep").args("--input lines.zst --param pattern=b");
    run.fails(1, ["lines.zst", "it unpacks to more than", "unpack it first"]);
}

/// 16 GiB of this text, in under a megabyte.
pub fn bomb(text: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.write_all(&text.repeat((1 << 26) / text.len())).unwrap();
    encoder.finish().unwrap().repeat(256)
}
