//! `mr inspect` on every kind of module.

use serde_json::json;

use crate::support::{Desk, example_module, test_module, wat};

#[test]
fn a_job_shows_its_exports_and_imports() {
    let desk = Desk::new();
    desk.mr("inspect").arg(example_module("wordcount")).succeeds().shows([
        "It is a job, built as a core module",
        "mr:job/driver@0.1.0",
        "mr:job/task@0.1.0",
        "Rust",
    ]);
    desk.module("job.wasm", &wat::job("", ""));
    desk.mr("inspect job.wasm")
        .succeeds()
        .shows(["a job, built as a component", "wasi:cli, wasi:clocks"]);
}

#[test]
fn a_command_says_how_to_run_it() {
    let desk = Desk::new();
    desk.module("small.wasm", &wat::command("", ""));
    let module = &desk.mr("inspect small.wasm --json").succeeds().json()["module"];
    let expected = json!({
        "kind": "command",
        "is_component": false,
        "exports": ["_start", "memory"],
        "imports": ["wasi_snapshot_preview1"],
        "memory": 1 << 16,
        "producers": [],
        "problem": null,
    });
    assert_eq!(*module, expected);
    let go = desk.mr("inspect").arg(test_module("commands/words-go"));
    go.succeeds().shows(["Run it as --map", "It is a WASI command", "Go"]);
}

#[test]
fn a_module_that_cannot_run_shows_what_it_is_and_why() {
    let desk = Desk::new();
    let newer = r#"(component (instance $run) (export "wasi:cli/run@0.2.0" (instance $run)))"#;
    let browser = r#"(module (import "env" "alert" (func)) (memory (export "memory") 1) (func (export "_start")))"#;
    for (wat, shown, problem) in [
        (
            r#"(module (func (export "add")))"#,
            ["neither a job nor a command", "add"],
            "does not export",
        ),
        (browser, ["a WASI command", "env.alert"], "`env::alert`"),
        (newer, ["a WASI command, built as a component", "wasi:cli/run"], "a command for WASI 0.2"),
        (
            r#"(module (func (export "_start")))"#,
            ["a WASI command", "_start"],
            "must export `memory`",
        ),
    ] {
        desk.module("odd.wasm", wat);
        let inspect = |flags| desk.mr("inspect odd.wasm").args(flags).start().finish().exited(1);
        inspect("").shows(shown).says(["cannot run odd.wasm", problem, "hint:"]);
        assert!(inspect("--json").json()["module"]["problem"].as_str().unwrap().contains(problem));
    }
    desk.write("odd.wasm", "#!/bin/sh\n");
    desk.mr("inspect odd.wasm").fails(1, ["not a WebAssembly file"]);
}
