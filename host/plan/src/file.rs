use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// A file that a site can open for a task. Workers never see a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u64);

/// An immutable file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRef {
    pub id: FileId,
    /// What the user calls it. Empty for data that passes between tasks.
    pub name: Arc<str>,
    pub len: u64,
}

/// A part of a file that holds whole records.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    pub file: FileRef,
    pub start: u64,
    pub end: u64,
}

/// The bytes of a file that one descriptor gives. A file in a cluster is read through many.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub start: u64,
    pub end: u64,
    /// Where in the file the descriptor's first byte is.
    pub origin: u64,
}

/// Where a row came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub file: FileRef,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    File,
    /// An offset in the file's text, after decompression. Lines are counted only when someone
    /// will read the number, as that takes a pass over all that comes before.
    Text(u64),
    /// Counted from 1.
    Line {
        line: u64,
        offset: u64,
    },
    /// Counted from 0.
    Row(u64),
    Byte(u64),
}

impl FileRef {
    /// A file that a task wrote.
    pub fn unnamed(id: FileId, len: u64) -> Self {
        Self { id, name: "".into(), len }
    }

    pub fn at(&self, place: Place) -> Origin {
        Origin { file: self.clone(), place }
    }

    pub fn whole(&self) -> Split {
        Split { file: self.clone(), start: 0, end: self.len }
    }
}

impl Window {
    pub const WHOLE: Self = Self { start: 0, end: u64::MAX, origin: 0 };
}

impl Split {
    pub fn bytes(&self) -> u64 {
        self.end - self.start
    }
}

impl Place {
    /// The number that `task.origin` gives a guest.
    pub fn position(self) -> u64 {
        match self {
            Self::File => 0,
            Self::Text(at) | Self::Line { offset: at, .. } | Self::Row(at) | Self::Byte(at) => at,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = &self.file.name;
        match self.place {
            _ if name.is_empty() => f.write_str("an earlier step's output"),
            Place::File => write!(f, "{name}"),
            Place::Text(offset) | Place::Byte(offset) => write!(f, "{name}, byte {offset}"),
            Place::Line { line, offset } => write!(f, "{name}, line {line} (byte {offset})"),
            Place::Row(row) => write!(f, "{name}, row {}", row + 1),
        }
    }
}
