use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Failure, Field, Kind, Result, names::spelled};

/// A native aggregate: it turns all of a key's values into one field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fold {
    Count,
    /// An operation on the value field with this index.
    Of(Operation, usize),
}

spelled! {
    Operation as "fold" {
        Sum = "sum",
        Min = "min",
        Max = "max",
        Mean = "mean",
        First = "first",
    }
}

impl Fold {
    /// The field it makes from values with these fields.
    pub fn result(self, value: &[Field]) -> Result<Field> {
        let Self::Of(operation, index) = self else { return Ok(Kind::Int.into()) };
        let field = *value.get(index).ok_or_else(|| {
            Failure::job(format!("`{self}` is out of range: values have {} fields", value.len()))
        })?;
        match operation {
            Operation::Sum | Operation::Mean if !field.kind.is_number() => {
                Err(Failure::job(format!("`{self}` needs a number, not {}", field.kind)))
            }
            Operation::Mean => Ok(Kind::Float.into()),
            _ => Ok(field),
        }
    }
}

impl FromStr for Fold {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self> {
        if text == "count" {
            return Ok(Self::Count);
        }
        let (operation, index) = parse_call(text).ok_or_else(|| {
            Failure::job(format!("`{text}` is not a fold")).hint("write `count`, or like `sum(0)`")
        })?;
        Ok(Self::Of(operation.parse()?, index))
    }
}

impl fmt::Display for Fold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Count => f.write_str("count"),
            Self::Of(operation, index) => write!(f, "{operation}({index})"),
        }
    }
}

/// Takes `name(3)` apart.
pub(crate) fn parse_call(text: &str) -> Option<(&str, usize)> {
    let (name, argument) = text.strip_suffix(')')?.split_once('(')?;
    Some((name, argument.parse().ok()?))
}
