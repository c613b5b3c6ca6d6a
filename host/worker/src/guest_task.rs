//! The host's side of the `task` interface.

use std::sync::Arc;

use mr_plan::{Activity, BuiltIn, Failure, Heading, Kind, Position, Result, StepPlan, Tally};
use mr_records::{Batch, BatchView, Groups, activity::doing};
use mr_sandbox::TaskIo;
use mr_shuffle::CombinePass;

use crate::{
    feed::{GroupFeed, RowFeed},
    named_outputs::{NamedOutputs, headings_of},
    node::Node,
    output::Output,
    sides::SideDatasets,
};

pub struct GuestTask {
    pub node: Arc<Node>,
    pub step: Arc<StepPlan>,
    position: Position,
    /// The fields of the rows that it emits to its own output.
    kinds: Vec<Kind>,
    sides: SideDatasets,
    pub flow: Flow,
    pub named: NamedOutputs,
    pub tally: Tally,
}

/// Where rows come from and go to.
pub enum Flow {
    Map(Box<RowFeed>, Output),
    Reduce(Box<GroupFeed>, Output),
    Combine(Box<CombinePass>),
}

impl GuestTask {
    pub fn new(node: &Arc<Node>, step: &Arc<StepPlan>, position: Position, flow: Flow) -> Self {
        let kinds = match flow {
            Flow::Map(..) => step.mapped_kinds(),
            Flow::Reduce(..) => Heading::kinds(&step.headings),
            Flow::Combine(_) => step.mapped.kinds(),
        };
        Self {
            node: node.clone(),
            step: step.clone(),
            position,
            kinds,
            sides: SideDatasets::default(),
            flow,
            named: NamedOutputs::new(node.scratch()),
            tally: Tally::default(),
        }
    }

    /// Does without a guest: every row goes straight to the output.
    pub fn pass_through(&mut self) -> Result<()> {
        match &mut self.flow {
            Flow::Map(feed, output) => {
                while feed.advance()? {
                    let rows = feed.input.rows();
                    self.tally[BuiltIn::MapOutputRecords] += rows.len() as u64;
                    self.tally[BuiltIn::MapOutputBytes] += rows.field_bytes();
                    output.push(rows)?;
                }
            }
            Flow::Reduce(feed, output) => {
                let mut batch = Batch::default();
                while doing(Activity::Shuffle, || feed.grouper.next_rows(&mut batch))? {
                    output.push(batch.view())?;
                }
            }
            Flow::Combine(_) => unreachable!("a combiner is a guest"),
        }
        Ok(())
    }
}

impl Flow {
    fn rows(&mut self) -> Result<&mut RowFeed> {
        match self {
            Self::Map(feed, _) => Ok(feed),
            _ => Err(Failure::job("a reducer called a function that only a mapper can call")),
        }
    }
}

fn not_a_reducer() -> Failure {
    Failure::job("a mapper called a function that only a reducer can call")
}

/// Asking for more after the end is no progress, or a guest could spin on that for ever.
impl TaskIo for GuestTask {
    fn position(&self) -> Position {
        self.position
    }

    fn next_batch(&mut self) -> Result<Option<Batch>> {
        let feed = self.flow.rows()?;
        if feed.has_ended() { Ok(None) } else { self.node.pulse.as_host(|| feed.next_batch()) }
    }

    fn origin(&mut self, row: usize) -> Result<(String, u64)> {
        let origin = self.flow.rows()?.origin(row)?;
        Ok(origin
            .map(|origin| (origin.file.name.to_string(), origin.place.position()))
            .unwrap_or_default())
    }

    fn read_input(&mut self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let bytes = self.flow.rows()?.input.file()?.read_vec(offset, length)?;
        if !bytes.is_empty() {
            self.node.pulse.beat();
        }
        Ok(bytes)
    }

    fn next_groups(&mut self) -> Result<Option<Groups>> {
        match &mut self.flow {
            Flow::Map(..) => Err(not_a_reducer()),
            Flow::Reduce(feed, _) if feed.has_ended() => Ok(None),
            Flow::Reduce(feed, _) => self.node.pulse.as_host(|| feed.next_groups()),
            Flow::Combine(pass) if pass.has_ended() => Ok(None),
            Flow::Combine(pass) => {
                self.node.pulse.as_host(|| filled(|groups| pass.next_groups(groups)))
            }
        }
    }

    fn more_values(&mut self, piece: usize) -> Result<Option<Groups>> {
        let values = filled(|groups| match &mut self.flow {
            Flow::Map(..) => Err(not_a_reducer()),
            Flow::Reduce(feed, _) => feed.grouper.more_values(piece, groups),
            Flow::Combine(pass) => pass.more_values(piece, groups),
        })?;
        Ok(values.inspect(|_| self.node.pulse.beat()))
    }

    fn next_side(&mut self, name: &str) -> Result<Option<Batch>> {
        Ok(doing(Activity::Parsing, || self.sides.next(&self.node, &self.step, name))?
            .inspect(|_| self.node.pulse.beat()))
    }

    fn emit(
        &mut self,
        name: Option<&str>,
        bytes: &[u8],
        spans: &[u32],
        width: usize,
    ) -> Result<()> {
        let named_kinds =
            name.map(|name| headings_of(&self.step.job, name).map(Heading::kinds)).transpose()?;
        let kinds = named_kinds.as_ref().unwrap_or(&self.kinds);
        let (rows, field_bytes) = BatchView::checked(bytes, spans, width, kinds)?;
        if rows.is_empty() {
            return Ok(());
        }
        self.node.pulse.as_host(|| match (&mut self.flow, name) {
            (Flow::Combine(pass), None) => doing(Activity::Shuffle, || pass.emit(rows)),
            (Flow::Combine(_), Some(name)) => {
                Err(Failure::job(format!("the combiner emitted to output `{name}`"))
                    .hint("a combiner runs any number of times, so do that in the reducer"))
            }
            (
                Flow::Map(_, Output::Sample(_) | Output::Discard)
                | Flow::Reduce(_, Output::Discard),
                Some(_),
            ) => Ok(()),
            (_, Some(name)) => doing(Activity::Printing, || self.named.push(name, kinds, rows)),
            (Flow::Map(_, output), None) => {
                self.tally[BuiltIn::MapOutputRecords] += rows.len() as u64;
                self.tally[BuiltIn::MapOutputBytes] += field_bytes;
                output.push(rows)
            }
            (Flow::Reduce(_, output), None) => output.push(rows),
        })
    }

    fn reject(&mut self, row: usize, reason: String) -> Result<()> {
        self.flow.rows()?.reject(row, reason)
    }

    fn tally(&mut self) -> &mut Tally {
        &mut self.tally
    }
}

fn filled(fill: impl FnOnce(&mut Groups) -> Result<bool>) -> Result<Option<Groups>> {
    let mut groups = Groups::default();
    Ok(doing(Activity::Shuffle, || fill(&mut groups))?.then_some(groups))
}
