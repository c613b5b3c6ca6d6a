//! Completions and man pages, read by the programs that they are for.

use std::process::Command;

use crate::support::{Desk, Run};

fn tool(desk: &Desk, program: &str) -> Run {
    let mut command = Command::new(program);
    command.current_dir(desk.path("")).env("HOME", desk.home());
    Run::new(command)
}

#[test]
fn shells_complete_commands_and_flags() {
    let desk = Desk::new();
    for shell in ["bash", "fish", "zsh"] {
        desk.write(shell, desk.mr("completions").arg(shell).succeeds().stdout);
    }
    let bash = |words: &str, last: &str| {
        let ask = format!("COMP_WORDS=({words} {last}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))");
        tool(&desk, "bash")
            .arg("-c")
            .arg(format!(". ./bash; {ask}; _mr mr {last}; echo ${{COMPREPLY[@]}}"))
            .succeeds()
    };
    bash("mr", "sub").prints("submit\n");
    bash("mr", "work").prints("\n");
    bash("mr submit", "--dry").prints("--dry-run\n");
    tool(&desk, "fish")
        .arg("-c")
        .arg("source ./fish; complete -C 'mr submit --dry'")
        .succeeds()
        .shows(["--dry-run"]);
    tool(&desk, "zsh").args("-n ./zsh").succeeds();
}

#[test]
fn every_command_has_a_man_page_with_its_examples() {
    let desk = Desk::new();
    desk.mr("manual pages").succeeds();
    let pages = desk.list("pages");
    assert!(pages.contains(&"mr.1".into()) && !pages.contains(&"mr-worker.1".into()), "{pages:?}");
    let render = |page: &str| {
        tool(&desk, "groff").args("-man -Tascii -P-cbou -rLL=200n").arg(format!("pages/{page}"))
    };
    pages.iter().for_each(|page| _ = render(page).succeeds().shows(["Example"]));
    render("mr-submit.1")
        .succeeds()
        .shows(["--dry-run", " mr submit wordcount.wasm --input book.txt\n"]);
}
