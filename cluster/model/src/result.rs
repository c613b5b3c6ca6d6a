//! The names in a job's result.

/// Marks a job's result as whole.
pub const SUCCESS: &str = "_SUCCESS";
/// The bad rows that a job skipped.
pub const REJECTS: &str = "_rejects.jsonl";

pub fn is_part(name: &[u8]) -> bool {
    name.starts_with(b"part-")
}

/// Whether [`ReplaceWritten`](crate::Existing::ReplaceWritten) lets go of an old file. A subfolder that is written to is
/// replaced whole, but the top one loses only what the run before has put there.
pub fn is_outdated(name: &[u8], is_top: bool, is_folder_written: bool) -> bool {
    let is_note = [SUCCESS, REJECTS].iter().any(|note| note.as_bytes() == name);
    if is_top { is_note || (is_folder_written && is_part(name)) } else { is_folder_written }
}
