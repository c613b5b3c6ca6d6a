//! Patterns of paths, which mean the same on this machine, on a cluster and in a bucket.

use std::fmt::Display;

use glob::MatchOptions;
use mr_plan::{Failure, Result};

pub struct Pattern(glob::Pattern);

/// Whether a path, or one of its names, can be a pattern.
pub fn is_wild(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

pub fn no_match(typed: impl Display) -> Failure {
    Failure::job(format!("no file matches {typed}")).hint("check the pattern")
}

impl Pattern {
    /// `text` is all or a part of what the user has `typed`.
    pub fn new(text: &str, typed: impl Display) -> Result<Self> {
        glob::Pattern::new(text).map(Self).map_err(|error| {
            Failure::usage(format!("{typed} is neither a file nor a pattern: {}", error.msg))
                .hint("check the path")
        })
    }

    /// As in a shell, only `**` matches a `/`, and nothing matches the `.` that starts a name.
    pub fn matches(&self, path: &str) -> bool {
        let options = MatchOptions {
            case_sensitive: true,
            require_literal_separator: true,
            require_literal_leading_dot: true,
        };
        self.0.matches_with(path, options)
    }
}
