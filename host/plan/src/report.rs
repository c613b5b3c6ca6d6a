//! What a task that succeeded has to say.

use serde::{Deserialize, Serialize};

use crate::{Anatomy, Declaration, FileId, FileRef, Origin, PackedRows, Split, Tally};

/// One case for each kind of [`Task`](crate::Task), but for maps and reducers, which share one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Report {
    Compiled(FileRef),
    Inspected(Anatomy),
    Declared(Declaration),
    Probed(Probed),
    Sampled(Vec<Vec<u8>>),
    Ran(Box<Outcome>),
    Collected(PackedRows),
    Located(Vec<u64>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Probed {
    Splits(Vec<Split>),
    /// It can only be read from its start, for this reason.
    Unsplittable(String),
}

/// The result of a map or a reducer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// A map's output for the shuffle, and the digest that a rerun must match.
    pub shuffled: Option<(FileRef, Digest)>,
    /// Its share of the step's output, if that stays inside the job.
    pub dataset: Option<FileRef>,
    pub parts: Vec<Part>,
    /// The CRC-32 of each of those files as it was written, if they are to be copied to a store.
    pub checksums: Vec<(FileId, u32)>,
    pub tally: Tally,
    pub rejects: Vec<Reject>,
    pub profile: crate::Profile,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(pub u64);

/// A file of the job's result. The commit numbers it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    pub folder: Option<String>,
    pub extension: String,
    pub file: FileRef,
    pub rows: u64,
}

/// A row that its format or its mapper refused.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reject {
    /// `None` for rows that the driver gave.
    pub origin: Option<Origin>,
    pub reason: String,
    /// The option that would read it, if there is one.
    pub hint: Option<String>,
    pub row: Vec<u8>,
}

impl Report {
    pub fn outcome(&self) -> Option<&Outcome> {
        if let Self::Ran(outcome) = self { Some(outcome) } else { None }
    }

    /// Those that the task wrote.
    pub fn files(&self) -> impl Iterator<Item = &FileRef> {
        let compiled = if let Self::Compiled(code) = self { Some(code) } else { None };
        let written = self.outcome().into_iter().flat_map(|outcome| {
            let shuffled = outcome.shuffled.iter().map(|(file, _)| file);
            shuffled.chain(&outcome.dataset).chain(outcome.parts.iter().map(|part| &part.file))
        });
        written.chain(compiled)
    }
}

impl Reject {
    /// The failure of a job that may have `allowed` bad rows, of which this is one too many.
    pub fn one_too_many(self, allowed: u64) -> crate::Failure {
        let skip = match allowed {
            0 => "--max-bad-rows N skips up to N such rows and saves them".into(),
            _ => format!("there are more bad rows than --max-bad-rows {allowed} allows"),
        };
        let hint = self.hint.map_or_else(|| skip.clone(), |hint| format!("{hint}; or: {skip}"));
        let mut failure = crate::Failure::job(self.reason).hint(hint);
        failure.origin = self.origin;
        failure.row = Some(self.row);
        failure
    }

    /// About how much memory it takes to keep.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.reason.len() + self.row.len()
    }
}
