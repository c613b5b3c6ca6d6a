//! What a job says about itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Column, Failure, InputFormat, Result, names::spelled, unknown_name};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Description {
    pub about: String,
    pub parameters: Vec<Parameter>,
    /// Found by a trial run of the driver, up to its first question. `None` if that failed.
    pub inputs: Option<Vec<InputUse>>,
}

/// One way in which a job reads an input.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InputUse {
    pub name: Option<String>,
    pub format: InputFormat,
    pub columns: Vec<Column>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    pub help: String,
    pub default: Option<String>,
    pub required: bool,
}

spelled! {
    ParameterKind as "parameter kind" {
        Int = "int",
        Float = "float",
        Bool = "bool",
        Text = "text",
    }
}

impl Description {
    /// Refuses parameters that are unknown, missing or of the wrong kind.
    pub fn check(&self, given: &BTreeMap<String, String>) -> Result<()> {
        let names = || self.parameters.iter().map(|parameter| parameter.name.as_str());
        if let Some(unknown) = given.keys().find(|given| names().all(|name| name != *given)) {
            return Err(unknown_name("parameter", unknown, names()));
        }
        self.parameters.iter().try_for_each(|parameter| parameter.check(given.get(&parameter.name)))
    }
}

impl Parameter {
    /// What a trial run of the driver gets, where the user has given no value.
    pub fn stand_in(&self) -> Option<String> {
        self.required.then(|| match self.kind {
            ParameterKind::Int | ParameterKind::Float => "1".into(),
            ParameterKind::Bool => "false".into(),
            ParameterKind::Text => self.name.to_uppercase(),
        })
    }

    fn check(&self, value: Option<&String>) -> Result<()> {
        let Self { name, kind, help, .. } = self;
        let problem = match value {
            None if self.required => format!("the job needs the parameter `{name}`"),
            Some(value) if !kind.accepts(value) => {
                format!("parameter `{name}` is `{value}`, which is no {kind}")
            }
            _ => return Ok(()),
        };
        let about = if help.is_empty() { String::new() } else { format!(": {help}") };
        let example = match kind {
            ParameterKind::Bool => "true|false".into(),
            kind => kind.to_string().to_uppercase(),
        };
        Err(Failure::usage(problem).hint(format!("give --param {name}={example}{about}")))
    }
}

impl ParameterKind {
    fn accepts(self, value: &str) -> bool {
        match self {
            Self::Int => value.parse::<i128>().is_ok(),
            Self::Float => value.parse::<f64>().is_ok(),
            Self::Bool => value.parse::<bool>().is_ok(),
            Self::Text => true,
        }
    }
}
