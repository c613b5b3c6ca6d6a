//! A guest's text stays text, in terminals and in file names.

use crate::support::{Desk, Terminal, wat};

const SPELLED: &str = r"\u{1b}[2J\u{9b}2J\u{202e}";

#[track_caller]
fn assert_is_harmless(shown: &str) {
    assert!(!shown.contains(['\x1b', '\u{9b}', '\u{202e}']), "{shown:?}");
}

pub fn escapes_in_reports(desk: &Desk) {
    let spelled = |what| format!("{what}{SPELLED}");
    let (log, counter, total, step) = ["log", "counter", "total", "step"].map(spelled).into();
    let run =
        desk.case("escapes").args("--counters").succeeds().says([&log, &counter, &total, &step]);
    assert_is_harmless(&run.stderr);
    assert_eq!(run.text(), "row\x1b[2J\u{9b}2J\u{202e}\n", "a pipe gets the rows as they are");

    let run = desk.case("escapes").args("--json").succeeds();
    assert_is_harmless(&run.stderr);
    assert_eq!(run.json()["counters"]["counter\x1b[2J\u{9b}2J\u{202e}"], 1);
    assert_is_harmless(desk.case("escapes").args("--dry-run").succeeds().shows([&step]).text());
    assert_is_harmless(&desk.case("escapes").args("--seed 1").fails(1, [&spelled("error")]).stderr);

    let (mut terminal, mut run) = (Terminal::new(), desk.case("escapes"));
    run.command.stdout(terminal.device.try_clone().unwrap());
    run.succeeds();
    assert_is_harmless(&terminal.read_until(&spelled("row")));

    let name = r#"(func (export "name\1b[2J\u{9b}2J\u{202e}"))"#;
    desk.module("named.wasm", &wat::command(name, ""));
    assert_is_harmless(desk.mr("inspect named.wasm").succeeds().shows([&spelled("name")]).text());
}

pub fn folder_names_stay_inside(desk: &Desk) {
    let run = |name: &str| desk.case("folder_named").input(name).args("--output named/out");
    let long = "x".repeat(300);
    for name in [
        "..",
        "../../up",
        "/root",
        ".hidden",
        "_SUCCESS",
        "a\\b",
        "a\0b",
        "\x1b[2J",
        "\u{202e}txt",
        &long,
    ] {
        assert_is_harmless(&run(name).fails(1, ["name", "an output"]).stderr);
        assert!(!desk.path("named").exists() && !desk.path("up").exists());
    }
    run("-rf $(x) *").succeeds();
    assert_eq!(desk.parts("named/out/each/-rf $(x) *"), ["-rf $(x) *\n"]);
}
