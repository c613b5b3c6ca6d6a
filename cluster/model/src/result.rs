//! The names in a job's result.

use std::fmt::Display;

use mr_plan::{Failure, Result};

/// Marks a job's result as whole.
pub const SUCCESS: &str = "_SUCCESS";
/// The bad rows that a job skipped.
pub const REJECTS: &str = "_rejects.jsonl";

pub fn is_part(name: &[u8]) -> bool {
    name.starts_with(b"part-")
}

/// Refuses to let a job replace a folder with these `names` in it, unless a job has made it.
pub fn check_replaceable<N: AsRef<[u8]>>(
    folder: impl Display,
    names: impl IntoIterator<Item = N>,
) -> Result<()> {
    let is_of_job = |name: N| name.as_ref() == SUCCESS.as_bytes() || is_part(name.as_ref());
    let mut names = names.into_iter().peekable();
    if names.peek().is_none() || names.any(is_of_job) {
        return Ok(());
    }
    Err(Failure::job(format!(
        "the output {folder} is not the result of a job, so --overwrite would lose other files"
    ))
    .hint("choose another folder, or remove this one yourself"))
}

/// Whether [`ReplaceWritten`](crate::Existing::ReplaceWritten) lets go of an old file. A subfolder that is written to is
/// replaced whole, but the top one loses only what the run before has put there.
pub fn is_outdated(name: &[u8], is_top: bool, is_folder_written: bool) -> bool {
    let is_note = [SUCCESS, REJECTS].iter().any(|note| note.as_bytes() == name);
    if is_top { is_note || (is_folder_written && is_part(name)) } else { is_folder_written }
}
