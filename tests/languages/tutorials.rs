//! Follows each tutorial from an empty folder.
//!
//! A fence marked `sh` is run, a line at a time, and one marked `text` is what that printed.
//! A fence whose mark ends in a file's name, as in `python job.py`, is written to that file.

use std::{env, fs, path::Path, process::Command};

use crate::support::{Desk, Run, project};

fn follow(page: &str) {
    let (desk, text) = (Desk::new(), fs::read_to_string(project(page)).unwrap());
    let (mut folder, mut printed, mut checked) = (desk.path(""), String::new(), 0);
    for fence in text.split("```").skip(1).step_by(2) {
        let (mark, body) = fence.split_once('\n').unwrap();
        match mark.split_once(' ') {
            Some((_, file)) => desk.write(folder.join(file), body),
            None if mark == "sh" => {
                printed.clear();
                for line in body.lines() {
                    match line.strip_prefix("cd ") {
                        Some(next) => folder.push(next),
                        None => printed += shell(&desk, &folder, line).succeeds().text(),
                    }
                }
            }
            None if mark == "text" => {
                assert_eq!(printed, body, "{page}");
                checked += 1;
            }
            None => {}
        }
    }
    assert!(checked > 0, "{page} shows no result");
}

fn shell(desk: &Desk, folder: &Path, line: &str) -> Run {
    let mut shell = Command::new("bash");
    shell.args(["-o", "pipefail", "-c", line]).current_dir(folder).env("MR_HOME", desk.home());
    with_toolchains(Run::new(shell))
}

/// Puts `mr` and the tools that `make` has fetched on the path.
pub fn with_toolchains(mut run: Run) -> Run {
    let mr = Path::new(env!("CARGO_BIN_EXE_mr")).parent().unwrap().to_owned();
    let ours = [mr, project("target/toolchains/bin")];
    let usual = env::var_os("PATH").unwrap();
    let path = env::join_paths(ours.into_iter().chain(env::split_paths(&usual))).unwrap();
    // The examples have left all that a Rust project depends on.
    run.command.env("CARGO_TARGET_DIR", project("target")).env("CARGO_NET_OFFLINE", "true");
    run.command.env("PATH", path);
    run
}

macro_rules! pages {
    ($($language:ident)+) => {$(
        #[test]
        fn $language() {
            follow(concat!("docs/", stringify!($language), ".md"));
        }
    )+};
}

pages!(rust c go javascript python);
