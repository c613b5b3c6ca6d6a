//! `mr completions` and `mr manual`, both made from the definition of the command line.

use std::{fs, path::PathBuf};

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use mr_plan::{Context, Result};

use crate::{args::Mr, show};

#[derive(Args)]
pub struct CompletionsArgs {
    shell: Shell,
}

#[derive(Args)]
pub struct ManualArgs {
    /// The folder for the pages, one for each command
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn completions(CompletionsArgs { shell }: CompletionsArgs) -> Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public_commands(), "mr", &mut script);
    show::to_stdout(&String::from_utf8_lossy(&script))
}

pub fn pages(ManualArgs { folder }: ManualArgs) -> Result<()> {
    fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(with_examples_as_typed(public_commands()), &folder))
        .context(|| format!("cannot write to {}", folder.display()))
}

/// The generators would offer hidden commands too.
fn public_commands() -> clap::Command {
    let all = Mr::command();
    let public = all.get_subcommands().filter(|command| !command.is_hide_set());
    (clap::Command::new("mr").version(env!("CARGO_PKG_VERSION")))
        .about(all.get_about().cloned().unwrap_or_default())
        .after_help(all.get_after_help().cloned().unwrap_or_default())
        .args(all.get_arguments())
        .subcommands(public)
}

/// A man page would run the lines of the examples together.
fn with_examples_as_typed(command: clap::Command) -> clap::Command {
    let examples = command.get_after_help().map_or_default(ToString::to_string);
    command.after_help(examples.replace('\n', "\n\n")).mut_subcommands(with_examples_as_typed)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn check_examples(command: &clap::Command, path: &str) {
        let help = command.get_after_help().map_or_default(ToString::to_string);
        let examples: Vec<_> =
            help.lines().filter_map(|line| Some(&line[line.find(" mr ")? + 1..])).collect();
        let is_own = |example: &&str| format!("{example} ").starts_with(&format!("{path} "));
        assert!(examples.iter().any(is_own), "`{path} --help` has no example");
        for example in examples {
            // What a shell would put in place of `$(...)` is a job's id.
            let command = example.split(" #").next().unwrap().replace("$(", "1a2b | ");
            let command = command.split(' ');
            let words = command.take_while(|word| !["|", ">", "<", "&&"].contains(word));
            if let Err(error) = Mr::try_parse_from(words.filter(|word| !word.is_empty())) {
                panic!("the example `{example}` is wrong: {error}");
            }
        }
        for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
            check_examples(inner, &format!("{path} {}", inner.get_name()));
        }
    }

    #[test]
    fn every_command_has_an_example_that_parses() {
        check_examples(&Mr::command(), "mr");
    }
}
