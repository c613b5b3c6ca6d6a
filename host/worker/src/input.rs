//! A task's rows, from one split after another.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::AtomicU64},
};

use mr_plan::{
    Dataset, Failure, FileRef, Kind, MapInput, MapTask, Origin, Probed, ReadPlan, Reject, Result,
    Split,
};
use mr_records::{
    Batch, BatchView, Blob,
    read::{self, Reader, Rows},
};

use crate::node::Node;

pub struct Input {
    node: Arc<Node>,
    plan: Arc<ReadPlan>,
    pending: VecDeque<(Split, Portion)>,
    open: Option<OpenSplit>,
    /// Rows from the driver, until they are handed out.
    inline: Option<Batch>,
    meter: Arc<AtomicU64>,
    rows: Rows,
}

struct OpenSplit {
    blob: Blob,
    reader: Box<dyn Reader>,
    portion: Portion,
    batches: u64,
}

/// How much of a split is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Portion {
    All,
    FirstBatch,
    /// For a sample of what has to be read from end to end.
    SomeBatches,
}

impl Input {
    pub fn of_map(node: &Arc<Node>, map: &MapTask) -> Result<Self> {
        let kinds = map.step.mapped.kinds();
        let mut input = match &map.input {
            MapInput::Splits(plan, splits) => Self::new(node, plan.clone(), splits.iter().cloned()),
            _ => Self::new(node, Arc::new(ReadPlan::pairs(&kinds)), []),
        };
        if let MapInput::Inline(rows) = &map.input {
            input.inline = Some(mr_records::unpack(&kinds, (**rows).clone())?);
        }
        Ok(Self { meter: node.pulse.bytes.clone(), ..input })
    }

    pub fn of_dataset(node: &Arc<Node>, dataset: &Dataset) -> Self {
        Self::new(node, dataset.read_plan(), dataset.files.iter().map(FileRef::whole))
    }

    fn new(node: &Arc<Node>, plan: Arc<ReadPlan>, splits: impl IntoIterator<Item = Split>) -> Self {
        Self {
            node: node.clone(),
            rows: Rows::new(plan.columns.len()),
            plan,
            pending: splits.into_iter().map(|split| (split, Portion::All)).collect(),
            open: None,
            inline: None,
            meter: Arc::default(),
        }
    }

    /// Leaves only `glimpse` bytes at each of about so many evenly spaced places.
    pub fn thin_out(&mut self, places: usize, glimpse: usize) -> Result<()> {
        self.rows.target = glimpse;
        let bytes: u64 = self.pending.iter().map(|(split, _)| split.bytes()).sum();
        let spacing = (bytes / places.max(1) as u64).max(glimpse as u64);
        let mut to_skip = 0;
        for (split, _) in std::mem::take(&mut self.pending) {
            // Of many small files, only some are opened.
            if split.bytes() <= to_skip {
                to_skip -= split.bytes();
                continue;
            }
            to_skip = spacing.saturating_sub(split.bytes() - to_skip);
            match read::probe(
                &self.node.blob(&split.file)?,
                split.start..split.end,
                &self.plan,
                spacing,
            )? {
                Probed::Splits(pieces) => self
                    .pending
                    .extend(pieces.into_iter().map(|piece| (piece, Portion::FirstBatch))),
                Probed::Unsplittable(_) => self.pending.push_back((split, Portion::SomeBatches)),
            }
        }
        Ok(())
    }

    /// Moves to the next rows, which may be none. False at the end.
    pub fn advance(&mut self) -> Result<bool> {
        self.rows.clear();
        if let Some(batch) = self.inline.take() {
            self.rows.batch = batch;
            return Ok(true);
        }
        if let Some(OpenSplit { reader, portion, batches, .. }) = &mut self.open
            && (*portion != Portion::FirstBatch || *batches == 0)
            && reader.read(&mut self.rows)?
        {
            if *portion == Portion::SomeBatches && !batches.is_multiple_of(16) {
                self.rows.clear();
            }
            *batches +=
                u64::from(*portion == Portion::SomeBatches || !self.rows.batch.spans.is_empty());
            return Ok(true);
        }
        self.rows.clear();
        let Some((split, portion)) = self.pending.pop_front() else {
            self.open = None;
            return Ok(false);
        };
        let blob = match self.open.take() {
            Some(open) if open.blob.file == split.file => open.blob,
            _ => self.node.blob(&split.file)?.metered(self.meter.clone()),
        };
        let reader = read::open(&blob, split.start..split.end, &self.plan)?;
        self.open = Some(OpenSplit { blob, reader, portion, batches: 0 });
        Ok(true)
    }

    pub fn rows(&self) -> BatchView<'_> {
        self.rows.batch.view()
    }

    pub fn batch(&self) -> &Batch {
        &self.rows.batch
    }

    pub fn kinds(&self) -> Vec<Kind> {
        self.plan.kinds()
    }

    /// The bad rows that the format left out of the latest ones, and how many it found missing.
    pub fn take_left_out(&mut self) -> (Vec<Reject>, u64) {
        let rejects =
            self.open.as_ref().map(|open| self.rows.take_rejects(&open.blob.file).collect());
        (rejects.unwrap_or_default(), self.rows.missing)
    }

    pub fn origin(&self, row: usize) -> Option<Origin> {
        self.open.as_ref().map(|open| open.blob.file.at(self.rows.place(row)))
    }

    /// The file of the latest rows.
    pub fn file(&self) -> Result<&Blob> {
        let open = self.open.as_ref();
        open.map(|open| &open.blob)
            .ok_or_else(|| Failure::job("the job read its input file while it had none"))
    }
}
