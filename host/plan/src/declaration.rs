//! What one run of a driver declares.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::{Deserialize, Serialize};

use crate::{
    Assignment, Column, Description, Fold, Heading, InputFormat, InputUse, Result, Schema, Settings,
};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Declaration {
    pub description: Option<Description>,
    pub steps: Vec<Step>,
    /// Named outputs, by name or by a pattern such as `day/*`.
    pub outputs: BTreeMap<String, Vec<Heading>>,
    pub publications: Vec<Publication>,
    /// Steps that the driver can no longer refer to.
    pub dropped: BTreeSet<StepId>,
    /// What the driver stopped to ask. `None` if it ran to its end.
    pub question: Option<Question>,
}

/// A step's place in the order of declaration. Shown counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StepId(pub usize);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// What its mappers emit.
    pub mapped: Schema,
    pub sources: Vec<Source>,
    pub folds: Option<Vec<Fold>>,
    pub combiner: Option<String>,
    pub reducer: Option<(String, Schema)>,
    pub settings: Vec<Assignment>,
    pub sides: BTreeMap<String, StepId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub rows: SourceRows,
    /// With no mapper the rows pass through.
    pub mapper: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum SourceRows {
    Input {
        name: Option<String>,
        format: InputFormat,
        columns: Vec<Column>,
        settings: Vec<Assignment>,
    },
    Step(StepId),
    Inline(PackedRows),
    Nothing {
        tasks: Option<u32>,
    },
}

/// A batch in the compact form that `mr-records` packs and unpacks.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackedRows(pub Vec<u8>);

/// A step's output as a part of the job's result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Publication {
    pub step: StepId,
    /// `None` is the main output.
    pub folder: Option<String>,
    pub headings: Vec<Heading>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Question {
    Counter(StepId, String),
    Total(StepId, String),
    Rows(StepId),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Answer {
    Counter(i64),
    Total(f64),
    Rows(PackedRows),
}

impl Declaration {
    /// What stands in for a driver: lines go to the mapper, and then to a reducer if it has a schema.
    pub fn single_step(mapped: Schema, reduced: Option<Schema>) -> Self {
        let (format, columns, settings) = (InputFormat::Lines, Vec::new(), Vec::new());
        let rows = SourceRows::Input { name: None, format, columns, settings };
        let headings =
            reduced.as_ref().unwrap_or(&mapped).headings(&[]).expect("default names fit");
        Self {
            publications: vec![Publication { step: StepId(0), folder: None, headings }],
            steps: vec![Step {
                sources: vec![Source { rows, mapper: Some(String::new()) }],
                reducer: reduced.map(|emits| (String::new(), emits)),
                ..Step::new(mapped)
            }],
            ..Self::default()
        }
    }

    /// Each once, in the order of the steps.
    pub fn inputs(&self) -> Vec<InputUse> {
        let mut inputs = Vec::new();
        for source in self.steps.iter().flat_map(|step| &step.sources) {
            if let SourceRows::Input { name, format, columns, .. } = source.rows.clone() {
                let input = InputUse { name, format, columns };
                if !inputs.contains(&input) {
                    inputs.push(input);
                }
            }
        }
        inputs
    }
}

impl Step {
    pub fn new(mapped: Schema) -> Self {
        Self {
            mapped,
            sources: Vec::new(),
            folds: None,
            combiner: None,
            reducer: None,
            settings: Vec::new(),
            sides: BTreeMap::new(),
        }
    }

    /// `settings` are its own with the user's. `--reducers` is for the steps that have them; it
    /// does not give every step some.
    pub fn shuffles(&self, settings: &Settings) -> bool {
        self.folds.is_some()
            || self.combiner.is_some()
            || self.reducer.is_some()
            || Settings::from_assignments(&self.settings).reducers.is_some()
            || settings.partition_by.is_some()
            || settings.sort_values
    }

    /// What leaves the shuffle.
    pub fn shuffled(&self) -> Result<Schema> {
        let Some(folds) = &self.folds else { return Ok(self.mapped.clone()) };
        let value = folds.iter().map(|fold| fold.result(&self.mapped.value));
        Ok(Schema { key: self.mapped.key.clone(), value: value.collect::<Result<_>>()? })
    }

    /// What leaves the step.
    pub fn output(&self) -> Result<Schema> {
        self.reducer.as_ref().map_or_else(|| self.shuffled(), |(_, emits)| Ok(emits.clone()))
    }

    /// The steps whose output it reads.
    pub fn needs(&self) -> impl Iterator<Item = StepId> {
        let sources = self.sources.iter().filter_map(|source| match source.rows {
            SourceRows::Step(step) => Some(step),
            _ => None,
        });
        sources.chain(self.sides.values().copied())
    }
}

impl Question {
    pub fn step(&self) -> StepId {
        let (Self::Counter(step, _) | Self::Total(step, _) | Self::Rows(step)) = self;
        *step
    }
}

impl fmt::Display for StepId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.0 + 1)
    }
}
