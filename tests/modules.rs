//! Files that are not jobs, jobs that break the contract, and what a guest can see.

use std::fs;

use crate::support::{
    Desk, Run,
    wat::{emitting, job},
};

fn submit(desk: &Desk, wat: &str) -> Run {
    desk.module("job.wasm", wat);
    desk.mr("submit job.wasm").input("a\n")
}

#[track_caller]
fn refused<const N: usize>(wat: &str, says: [&str; N]) {
    let desk = Desk::with_own_cache();
    submit(&desk, wat).args("--output out --memory 8MiB").fails(1, says);
    desk.holds_only(["job.wasm"]);
}

#[test]
fn a_missing_file_is_named() {
    let desk = Desk::new();
    desk.mr("submit gone.wasm --output out").fails(1, ["cannot read gone.wasm", "check the path"]);
    desk.example("sort")
        .args("--input gone --output out")
        .fails(1, ["cannot read gone", "check the path"]);
    desk.mr("inspect .").fails(2, [". is a folder"]);
    desk.holds_only([]);
}

#[test]
fn a_file_that_is_not_webassembly_is_refused() {
    let (desk, whole) = (Desk::new(), wat::parse_str(job("", "")).unwrap());
    let not_wasm = "not a WebAssembly file";
    let files: [(&[u8], _); 4] = [
        (b"", not_wasm),
        (b"fn main() {}", not_wasm),
        (&whole[..whole.len() - 1], "not valid WebAssembly"),
        (b"\0asm\x01\0\0\0\xff", "damaged"),
    ];
    for (content, says) in files {
        desk.write("job.wasm", content);
        desk.mr("submit job.wasm --output out").input("").fails(1, ["job.wasm", says, "hint:"]);
        desk.holds_only(["job.wasm"]);
    }
}

#[test]
fn wrong_imports_and_exports_are_named() {
    let hint = "wit/job.wit";
    refused("(module)", ["does not export `mr:job/mapper@0.1.0`", hint]);
    refused("(component)", ["does not export `mr:job/mapper@0.1.0`", hint]);
    refused(r#"(module (import "env" "system" (func)))"#, ["env", hint]);
    refused(&job("", "").replace("get-random-u64", "get-lucky"), ["get-lucky", hint]);
    refused(&job("", "").replace("task@0.1.0", "task@0.9.0"), ["mr:job/task@0.9.0", hint]);
    refused(&job("", "").replace(r#""entry" string"#, r#""a" u32) (param "b" u32"#), [hint]);
}

#[test]
fn a_job_needs_no_driver_and_its_spans_may_overlap() {
    let desk = Desk::with_own_cache();
    submit(&desk, &emitting("", 8, &[0, 3, 3, 8, 2, 6, 0, 0], 2))
        .succeeds()
        .prints("key\tvalue\nyval\t\n");
    desk.mr("inspect job.wasm").succeeds().shows(["does not describe itself"]);
}

#[test]
fn malformed_batches_are_refused() {
    for (spans, width) in [
        (&[0, 3, 3, 9][..], 2),
        (&[0, 3, u32::MAX, u32::MAX], 2),
        (&[3, 0, 3, 8], 2),
        (&[0, 3, 3], 2),
        (&[0, 3], 1),
        (&[0, 3, 3, 8], 0),
    ] {
        refused(&emitting("", 8, spans, width), ["malformed batch", "wit/job.wit"]);
    }
    refused(&emitting("", 1 << 20, &[0, 3, 3, 8], 2), ["broke its contract", "wit/job.wit"]);
}

#[test]
fn a_trap_or_an_exit_fails_the_job_even_during_start_up() {
    let faults = [
        ("unreachable", "crashed"),
        ("(drop (i32.load (i32.const -1)))", "out of bounds"),
        ("(call $exit (i32.const 0))", "exited with status 0 before its work was done"),
        ("(call $exit (i32.const 1))", "exited with status 1"),
    ];
    for (fault, says) in faults {
        refused(&job("", fault), [says]);
        refused(&job(&format!("(func $start {fault}) (start $start)"), ""), [says]);
    }
}

#[test]
fn a_guest_has_no_folders_a_virtual_clock_and_seeded_randomness() {
    let desk = Desk::with_own_cache();
    let body = "(call $folders (i32.const 0))
        (i64.store (i32.const 8) (call $now)) (i64.store (i32.const 16) (call $random))";
    let seen = |seed| {
        let run = submit(&desk, &emitting(body, 24, &[4, 16, 16, 24], 2));
        run.args("--output-format raw --seed").arg(seed).succeeds().stdout
    };
    let (no_folders, one_tick) = (0_u32.to_le_bytes(), 1000_u64.to_le_bytes());
    assert_eq!(seen("1")[..12], [&no_folders[..], &one_tick].concat());
    assert_eq!(seen("1"), seen("1"));
    assert_ne!(seen("1"), seen("2"));
}

#[test]
fn compiled_code_is_cached_by_content_and_checked() {
    let desk = Desk::with_own_cache();
    let run = |end| submit(&desk, &emitting("", 8, &[0, end, 3, 8], 2)).succeeds();
    run(3).prints("key\tvalue\n");
    let entries = || desk.list(desk.home().join("compiled"));
    let entry = desk.home().join("compiled").join(&entries()[0]);
    let mut code = fs::read(&entry).unwrap();
    code.iter_mut().step_by(50).for_each(|byte| *byte ^= 1);
    fs::write(&entry, &code).unwrap();
    run(3).prints("key\tvalue\n");
    assert!(entries().len() == 1 && fs::read(&entry).unwrap() != code);
    run(1).prints("k\tvalue\n");
    assert_eq!(entries().len(), 2);
}
