//! Reports on standard output, and questions.

use std::{
    fs::{File, Permissions},
    io::{self, IsTerminal},
    os::{fd::AsFd, unix::fs::PermissionsExt},
    time::SystemTime,
};

use mr_model::Timestamp;
use mr_net::Credentials;
use mr_plan::{Failure, Result};
use serde::Serialize;

use super::{json, line, table, to_stderr, to_stdout};

/// Prints a report as JSON, or else as text.
pub fn report(is_json: bool, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
    to_stdout(&if is_json { json(value) } else { text() })
}

/// A file that the shell has opened for it is left to its owner alone.
pub fn token(credentials: &Credentials) -> Result<()> {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    if stdout.metadata()?.is_file() {
        // Some file systems have no permissions.
        let _ = stdout.set_permissions(Permissions::from_mode(0o600));
    }
    to_stdout(&(credentials.to_token() + "\n"))
}

/// A table under a row of headings, which are separated by commas.
pub fn listing(headings: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let table = table(std::iter::once(headings.split(',').map(String::from).collect()).chain(rows));
    table.lines().map(|line| format!("{}\n", line.get(2..).unwrap_or_default())).collect()
}

pub fn time(time: Timestamp) -> String {
    humantime::format_rfc3339_seconds(SystemTime::from(time)).to_string()
}

/// Asks before something is lost for good.
pub fn confirm(question: &str, is_sure: bool) -> Result<()> {
    if is_sure {
        return Ok(());
    }
    to_stderr(&format!("{} [y/N] ", line(question)));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !io::stdin().is_terminal() {
        to_stderr("\n");
    }
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Failure::job("nothing was done").hint("answer y, or give --yes")),
    }
}
