//! `mr`: arguments in, text out. This file alone decides the exit status.

mod args;
mod check;
mod home;
mod inspect;
mod local;
mod program;
mod rejects;
mod settings;
mod show;
mod stream;
mod submit;

use std::process::ExitCode;

use clap::Parser;
use mr_plan::Cause;

use crate::{
    args::{Command, Mr},
    local::Ending,
};

fn main() -> ExitCode {
    let ending = match Mr::parse().command {
        Command::Submit(args) => {
            local::run(args.job.machine.clone(), |local| submit::run(local, args))
        }
        Command::Check(args) => {
            local::run(args.job.machine.clone(), |local| check::run(local, args))
        }
        Command::Inspect(args) => {
            local::run(args.machine.clone(), |local| inspect::run(local, args))
        }
        Command::Stream(args) => local::run(args.machine(), |local| stream::run(local, args)),
        Command::Worker => Ending::Returned(mr_worker::serve()),
    };
    match ending {
        Ending::Returned(Ok(())) => ExitCode::SUCCESS,
        Ending::Returned(Err(failure)) => {
            show::to_stderr(&show::failure(&failure));
            ExitCode::from(if failure.cause == Cause::Usage { 2 } else { 1 })
        }
        Ending::Signalled(signal) => {
            show::to_stderr("interrupted\n");
            ExitCode::from(128 + signal as u8)
        }
    }
}
