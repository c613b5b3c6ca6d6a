//! Rows for named outputs wait in one scratch file, and are written one output at a time when the
//! task ends. That way thousands of names need neither a descriptor nor a compressor each.

use std::collections::BTreeMap;

use mr_plan::{
    Cause, Destination, Failure, Heading, JobPlan, Kind, Outcome, PackedRows, Result, StepPlan,
    check_output_name, limits, unknown_name,
};
use mr_records::{BATCH_TARGET, BatchView};
use mr_shuffle::{NewScratch, Segment, SegmentFile};

use crate::{node::Node, output::OutputFile};

pub struct NamedOutputs {
    spool: SegmentFile,
    segments: BTreeMap<String, Vec<Segment>>,
}

/// The columns of the declared output that `name` is, or is an instance of.
pub fn headings_of<'a>(job: &'a JobPlan, name: &str) -> Result<&'a [Heading]> {
    let pattern =
        || name.rsplit_once('/').and_then(|(parent, _)| job.outputs.get(&format!("{parent}/*")));
    check_output_name(name)?;
    job.outputs.get(name).or_else(pattern).map(Vec::as_slice).ok_or_else(|| {
        unknown_name("output", name, job.outputs.keys().map(String::as_str)).because(Cause::Job)
    })
}

impl NamedOutputs {
    pub fn new(scratch: NewScratch) -> Self {
        Self { spool: SegmentFile::new(scratch), segments: BTreeMap::new() }
    }

    pub fn push(&mut self, name: &str, kinds: &[Kind], rows: BatchView) -> Result<()> {
        let segments = self.segments.entry(name.into()).or_default();
        let mut packed = PackedRows(Vec::new());
        for (index, row) in rows.chunks(1).enumerate() {
            mr_records::pack(kinds, row, &mut packed);
            if packed.0.len() >= 4 * BATCH_TARGET || index + 1 == rows.len() {
                segments.push(self.spool.append(&packed.0)?);
                packed.0.clear();
            }
        }
        if self.segments.len() > limits::OUTPUTS {
            return Err(Failure::too_many_outputs());
        }
        Ok(())
    }

    pub fn finish(self, node: &Node, step: &StepPlan, outcome: &mut Outcome) -> Result<()> {
        for (name, segments) in self.segments {
            let headings = headings_of(&step.job, &name)?;
            let kinds = Heading::kinds(headings);
            let mut file =
                OutputFile::create(node, step, Destination::Result(Some(name)), headings, false)?;
            for segment in segments {
                let mut packed = PackedRows(Vec::new());
                self.spool.read(segment, &mut packed.0)?;
                file.write(mr_records::unpack(&kinds, packed)?.view())?;
            }
            file.finish(outcome)?;
        }
        Ok(())
    }
}
