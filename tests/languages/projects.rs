//! What `mr new` and `mr build` say when they cannot go on. The tutorials show them at work.

use std::fs;

use super::tutorials::with_toolchains;
use crate::support::Desk;

#[test]
fn a_missing_toolchain_comes_with_the_way_to_install_it() {
    let desk = Desk::new();
    for (language, tool, way) in [
        ("rust", "cargo", "rustup target add wasm32-unknown-unknown"),
        ("python", "componentize-py", "pipx install componentize-py=="),
        ("go", "go", "https://go.dev/dl"),
        ("javascript", "componentize-qjs", "npm install"),
        ("typescript", "tsc", "npm install"),
        ("c", "zig", "pipx install ziglang=="),
        ("cpp", "zig", "pipx install ziglang=="),
        ("zig", "zig", "https://ziglang.org/download"),
    ] {
        desk.mr(&format!("new {language} --lang {language}")).succeeds().says(["mr build"]);
        let mut build = desk.mr("build").arg(language);
        build.command.env("PATH", desk.home());
        build.fails(1, [&format!("{tool} builds this project, and is not installed"), way]);
    }
}

#[test]
fn the_versions_to_install_are_those_that_are_tested() {
    let read = |path| fs::read_to_string(crate::support::project(path)).unwrap();
    let hints = read("cli/src/project/language.rs");
    for pin in read("scripts/toolchains/requirements.txt").lines() {
        assert!(hints.contains(pin), "{pin}");
    }
    let packages = |path| {
        let manifest: serde_json::Value = serde_json::from_str(&read(path)).unwrap();
        manifest["devDependencies"].as_object().unwrap().clone()
    };
    let tested = packages("scripts/toolchains/package.json");
    let templates = [
        "cli/src/project/templates/javascript/package.json",
        "cli/src/project/templates/typescript/package.json",
    ];
    for (package, version) in templates.into_iter().flat_map(packages) {
        assert_eq!(tested[&package], version);
    }
}

#[test]
fn nothing_is_overwritten() {
    let desk = Desk::new();
    desk.write("taken/job.py", "mine");
    desk.mr("new taken --lang python").fails(2, ["taken already exists"]);
    desk.mr("new taken/job.py --lang python").fails(2, ["already exists"]);
    assert_eq!(
        (desk.list("taken"), desk.read("taken/job.py")),
        (vec!["job.py".into()], b"mine".into())
    );
    desk.mr("new other --lang cobol").fails(2, ["python", "zig"]);
    desk.holds_only(["taken"]);
}

#[test]
fn only_a_project_is_built() {
    let desk = Desk::new();
    desk.mr("build").fails(2, ["is not a project", "job.py", "mr new"]);
    desk.mr("build gone").fails(2, ["`gone` is not a project"]);
}

#[test]
fn a_compiler_has_its_say_in_a_folder_of_any_name() {
    let desk = Desk::new();
    let name = "-my jöb";
    desk.mr("new --lang go --").arg(name).succeeds();
    let build = || with_toolchains(desk.mr("build --").arg(name));
    build().succeeds().says(["-my jöb.wasm"]);
    desk.mr("submit")
        .arg(desk.path(name).join("-my jöb.wasm"))
        .input("a a")
        .succeeds()
        .prints("a\t2\n");

    desk.write(format!("{name}/job.go"), "package main\n\nfunc main() { missing() }\n");
    build().fails(1, ["job.go:3", "undefined: missing", "go failed"]);
}
