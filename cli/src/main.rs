//! `mr`: arguments in, text out. This file alone decides the exit status.

mod args;
mod buckets;
mod check;
mod ending;
mod home;
mod inspect;
mod local;
mod machine;
mod manual;
mod places;
mod project;
mod remote;
mod runs;
mod settings;
mod show;
mod stream;
mod submit;

use std::process::ExitCode;

use clap::Parser;
use mr_plan::Cause;

use crate::{
    args::{Command, Mr},
    ending::Ending,
};

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    mr_worker::keep_freed_memory();
    let ending = match Mr::parse().command {
        Command::Submit(args) => local::run(args.machine(), |local| submit::run(local, args)),
        Command::Check(args) => {
            local::run(args.job.machine.clone(), |local| check::run(local, args))
        }
        Command::Inspect(args) => {
            local::run(args.machine.clone(), |local| inspect::run(local, args))
        }
        Command::New(args) => Ending::Returned(project::new(args)),
        Command::Build(args) => Ending::Returned(project::build(args)),
        Command::Stream(args) => local::run(args.machine(), |local| stream::run(local, args)),
        Command::Job(command) => remote::job::run(command),
        Command::Fs(command) => remote::fs::run(command),
        Command::Cluster(command) => Ending::Returned(remote::cluster::run(command)),
        Command::Tenant(command) => Ending::Returned(remote::tenant::run(command)),
        Command::Ui(args) => Ending::Returned(remote::ui::run(args)),
        Command::Node(args) => Ending::Returned(remote::node::run(args)),
        Command::Login(args) => Ending::Returned(remote::login::login(args)),
        Command::Logout => Ending::Returned(remote::login::logout()),
        Command::Completions(args) => Ending::Returned(manual::completions(args)),
        Command::Manual(args) => Ending::Returned(manual::pages(args)),
        Command::Agent => Ending::Returned(remote::cluster::agent::run()),
        Command::Worker { nice, profile } => {
            let _ = rustix::process::nice(if nice { 5 } else { 0 });
            Ending::Returned(mr_worker::serve(profile))
        }
    };
    match ending {
        Ending::Returned(Ok(())) => ExitCode::SUCCESS,
        Ending::Returned(Err(failure)) => {
            show::to_stderr(&show::failure(&failure));
            ExitCode::from(if failure.cause == Cause::Usage { 2 } else { 1 })
        }
        Ending::Signalled(signal) => {
            show::to_stderr("interrupted\n");
            ExitCode::from(128 + signal.as_raw_value() as u8)
        }
    }
}
