//! The names in a job's result.

use std::fmt::Display;

use mr_plan::{Failure, Result};

use crate::{Existing, StorePath};

/// Marks a job's result as whole.
pub const SUCCESS: &str = "_SUCCESS";
/// The bad rows that a job skipped.
pub const REJECTS: &str = "_rejects.jsonl";

pub fn is_part(name: &[u8]) -> bool {
    name.starts_with(b"part-")
}

/// Whether a job's result may take the place of what is stored at `path`: a folder with these
/// `names` in it, or else a file.
pub fn check_stored_output<N: AsRef<[u8]>>(
    path: &StorePath,
    existing: Existing,
    names: Option<impl IntoIterator<Item = N>>,
) -> Result<()> {
    let refuse =
        |problem, hint| Err(Failure::job(format!("the output {path} {problem}")).hint(hint));
    match (names, existing) {
        _ if path.is_root() => refuse("is the root", "choose a folder inside it"),
        (None, _) => refuse("is a file", "choose a folder that does not exist yet"),
        (Some(_), Existing::Refuse) => {
            refuse("already exists", "choose another folder, or replace it with --overwrite")
        }
        (Some(names), Existing::Replace) => check_replaceable(path, names),
        (Some(_), Existing::ReplaceWritten) => Ok(()),
    }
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

/// Whether [`Existing::ReplaceWritten`] lets go of an old file. A subfolder that is written to is
/// replaced whole, but the top one loses only what the run before has put there.
pub fn is_outdated(name: &[u8], is_top: bool, is_folder_written: bool) -> bool {
    let is_note = [SUCCESS, REJECTS].iter().any(|note| note.as_bytes() == name);
    if is_top { is_note || (is_folder_written && is_part(name)) } else { is_folder_written }
}
