use std::{collections::HashSet, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Failure, Result, limits, names::spelled};

spelled! {
    /// What a field's bytes mean.
    Kind as "field kind" {
        /// UTF-8 by convention only.
        Text = "text",
        Bytes = "bytes",
        Int = "int",
        Float = "float",
        Json = "json",
        Msgpack = "msgpack",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub kind: Kind,
    pub descending: bool,
}

/// The fields of a row: its key's, then its value's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    pub key: Vec<Field>,
    pub value: Vec<Field>,
}

/// A field to read: by name, or else by position.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: Option<String>,
    pub kind: Kind,
}

/// A field to write.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heading {
    pub name: String,
    pub kind: Kind,
}

impl Kind {
    /// Numbers are eight little-endian bytes; other fields have any length.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Float)
    }

    /// Kinds as a message shows them: `(text, int)`.
    pub fn list(kinds: &[Self]) -> String {
        format!("({})", kinds.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
    }
}

impl Schema {
    pub fn parse(key: &[String], value: &[String]) -> Result<Self> {
        if !(1..=limits::FIELDS).contains(&(key.len() + value.len())) {
            return Err(Failure::job(format!("a row needs 1 to {} fields", limits::FIELDS)));
        }
        let fields =
            |kinds: &[String]| kinds.iter().map(|kind| kind.parse()).collect::<Result<_>>();
        Ok(Self { key: fields(key)?, value: fields(value)? })
    }

    /// With so many text fields.
    pub fn text(key: usize, value: usize) -> Self {
        Self { key: vec![Kind::Text.into(); key], value: vec![Kind::Text.into(); value] }
    }

    pub fn width(&self) -> usize {
        self.key.len() + self.value.len()
    }

    pub fn kinds(&self) -> Vec<Kind> {
        self.key.iter().chain(&self.value).map(|field| field.kind).collect()
    }

    /// The fields under the given names, or as `key`, `value1`, `value2`... when there are none.
    /// A repeated name gets its place added: `count`, `count_2`.
    pub fn headings(&self, names: &[String]) -> Result<Vec<Heading>> {
        let numbered = |stem: &'static str, count: usize| {
            (1..=count).map(move |n| if count == 1 { stem.into() } else { format!("{stem}{n}") })
        };
        let mut names: Vec<String> = match names {
            [] => {
                numbered("key", self.key.len()).chain(numbered("value", self.value.len())).collect()
            }
            names => names.to_vec(),
        };
        if names.len() != self.width() {
            let (given, width) = (names.len(), self.width());
            return Err(Failure::job(format!("{given} column names for rows of {width} fields")));
        }
        // A name that the user chose may clash with one of the job's own.
        let mut taken = HashSet::new();
        for (place, name) in (1..).zip(&mut names) {
            while !taken.insert(name.clone()) {
                *name += &format!("_{place}");
            }
        }
        Ok(names.into_iter().zip(self.kinds()).map(|(name, kind)| Heading { name, kind }).collect())
    }
}

impl Heading {
    pub fn kinds(headings: &[Self]) -> Vec<Kind> {
        headings.iter().map(|heading| heading.kind).collect()
    }
}

impl From<Kind> for Field {
    fn from(kind: Kind) -> Self {
        Self { kind, descending: false }
    }
}

impl From<Kind> for Column {
    fn from(kind: Kind) -> Self {
        Self { name: None, kind }
    }
}

impl FromStr for Field {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        let ascending = text.strip_suffix(" desc");
        Ok(Self { kind: ascending.unwrap_or(text).parse()?, descending: ascending.is_some() })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.kind, if self.descending { " desc" } else { "" })
    }
}
