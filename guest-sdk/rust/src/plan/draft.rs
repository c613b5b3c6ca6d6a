//! A step while it can still grow, and the moment it is sealed.
//!
//! The driver and every task run the same `main`, and so number the same closures in the same
//! order. Sealing declares the step; in the task that is looking for one of its closures, it runs
//! that closure instead and never returns.

use super::input::Reading;
use super::{broadcast, results};
use crate::buffer::Buffer;
use crate::fields::Layout;
use crate::host::{self, plan};
use crate::task::{self, Partitioner};
use crate::{Result, entry};
use std::cell::Cell;
use std::rc::Rc;

/// A declared step. The host frees its data once this is dropped.
pub struct Step {
    pub handle: plan::Step,
    /// How many results `main` had asked for when it was sealed. One more, and it is frozen.
    pub sealed_at: u32,
    pub published: Cell<bool>,
}

pub struct Draft {
    /// What the mappers emit.
    pub emits: Layout,
    /// Each source, with the entry of its mapper unless its rows pass through.
    pub sources: Vec<(Source, Option<String>)>,
    pub mappers: Vec<Closure>,
    pub partitioning: Option<Partitioning>,
    pub folding: Option<Folding>,
    pub reducer: Option<(Closure, Layout)>,
    pub settings: Vec<(String, String)>,
}

#[derive(Clone)]
pub enum Source {
    Input(Rc<Reading>),
    Step(Rc<Step>),
    Rows(Rc<Buffer>),
    Nothing { tasks: Option<u32> },
}

pub enum Partitioning {
    Range,
    Prefix { fields: usize },
    Index(Partitioner),
}

pub enum Folding {
    Aggregate(Vec<String>),
    Combine(Closure),
}

/// The whole of a task's work. It is boxed at this level so that calls per row are inlined.
pub struct Closure {
    entry: String,
    body: Box<dyn FnOnce(Option<Partitioner>) -> Result<()>>,
}

impl Draft {
    /// A step that passes the rows of `sources` through.
    pub fn new(emits: Layout, sources: impl IntoIterator<Item = Source>) -> Self {
        Self {
            emits,
            sources: sources.into_iter().map(|source| (source, None)).collect(),
            mappers: Vec::new(),
            partitioning: None,
            folding: None,
            reducer: None,
            settings: Vec::new(),
        }
    }

    /// Gives `mapper` to each source that has none.
    pub fn with_mapper(mut self, mapper: Closure) -> Self {
        for (_, entry) in &mut self.sources {
            entry.get_or_insert_with(|| mapper.entry.clone());
        }
        self.mappers.push(mapper);
        self
    }

    pub fn only_maps(&self) -> bool {
        self.is_ungrouped() && self.partitioning.is_none() && self.settings.is_empty()
    }

    pub fn is_ungrouped(&self) -> bool {
        self.folding.is_none() && self.reducer.is_none()
    }

    /// The contract has no mapper for rows that the driver gives.
    pub fn has_given_rows(&self) -> bool {
        self.sources.iter().any(|(source, _)| matches!(source, Source::Rows(_)))
    }

    /// Its sources, if it does nothing to them, so that another step can read them directly.
    pub fn bare_sources(&self) -> Option<Vec<Source>> {
        let bare = self.only_maps() && self.mappers.is_empty() && !self.has_given_rows();
        bare.then(|| self.sources.iter().map(|(source, _)| source.clone()).collect())
    }

    pub fn seal(self) -> Step {
        let handle = self.declare();
        self.run_wanted_closure();
        Step { handle, sealed_at: results::asked(), published: Cell::new(false) }
    }

    fn declare(&self) -> plan::Step {
        let step = plan::Step::new(self.emits.schema());
        for (source, entry) in &self.sources {
            let entry = entry.as_deref();
            match source {
                Source::Input(reading) => reading.declare(&step, entry),
                Source::Step(source) => step.map_step(&source.handle, entry),
                Source::Rows(rows) => step.map_rows(rows.as_batch(self.emits.width())),
                Source::Nothing { tasks } => step.map_nothing(*tasks, entry.unwrap_or_default()),
            }
        }
        match &self.folding {
            Some(Folding::Aggregate(folds)) => step.aggregate(&super::as_strs(folds)),
            Some(Folding::Combine(combiner)) => step.combine(&combiner.entry),
            None => {}
        }
        if let Some((reducer, emits)) = &self.reducer {
            step.reduce(&reducer.entry, emits.schema());
        }
        if let Some(partitioning) = &self.partitioning {
            step.set("partition-by", &partitioning.setting());
        }
        for (setting, value) in &self.settings {
            step.set(setting, value);
        }
        broadcast::declare_live(&step);
        step
    }

    fn run_wanted_closure(self) {
        let mut partitioner = match self.partitioning {
            Some(Partitioning::Index(partitioner)) => Some(partitioner),
            _ => None,
        };
        for mapper in self.mappers {
            mapper.run_if_wanted(&mut partitioner);
        }
        if let Some(Folding::Combine(combiner)) = self.folding {
            combiner.run_if_wanted(&mut None);
        }
        if let Some((reducer, _)) = self.reducer {
            reducer.run_if_wanted(&mut None);
        }
    }
}

impl Partitioning {
    fn setting(&self) -> String {
        match self {
            Self::Range => "range".to_owned(),
            Self::Prefix { fields } => format!("prefix({fields})"),
            Self::Index(_) => "index".to_owned(),
        }
    }
}

impl Closure {
    pub fn new(body: impl FnOnce(Option<Partitioner>) -> Result<()> + 'static) -> Self {
        Self { entry: format!("closure-{}", next_number()), body: Box::new(body) }
    }

    fn run_if_wanted(self, partitioner: &mut Option<Partitioner>) {
        if entry::claim(&self.entry) {
            task::run(|| (self.body)(partitioner.take())).unwrap_or_else(|error| host::fail(error));
            host::task::finish();
        }
    }
}

/// A number that is new in this run of `main`, and the same at this point of every run.
pub fn next_number() -> u32 {
    thread_local!(static NEXT: Cell<u32> = const { Cell::new(0) });
    NEXT.replace(NEXT.get() + 1)
}
