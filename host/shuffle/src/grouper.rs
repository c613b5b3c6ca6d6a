//! Sorted records as batches: plain rows, or keys with their values.

use mr_plan::{BuiltIn, Result, Schema, ShufflePlan, Tally};
use mr_records::{BATCH_TARGET, Batch, Groups};

use crate::{
    codec::Codec,
    folds::Folds,
    merge::Sorted,
    segment::{NewScratch, Segment, SegmentFile},
};

/// A key's values are cut into pieces of about this size, or of this many values.
const PIECE: usize = 4 * BATCH_TARGET;

/// Loads the next partition and returns its number; `None` after the last.
pub(crate) type LoadPartition =
    Box<dyn FnMut(&mut Sorted, &mut Tally) -> Result<Option<usize>> + Send>;

pub struct Grouper {
    load: LoadPartition,
    sorted: Sorted,
    partition: usize,
    key_codec: Codec,
    value_codec: Codec,
    folds: Option<(Folds, Vec<u64>)>,
    /// The current key, if it is being folded or has turned out heavy.
    key: Vec<u8>,
    /// How many records of the current key have been read, and how many would make it heavy.
    key_records: u64,
    heavy_records: u64,
    /// The current record is a further value of the latest key.
    unfinished: bool,
    /// The pieces of the latest key that were handed out, kept in case they are wanted again.
    pieces: Vec<Piece>,
    piece_file: SegmentFile,
    tally: Tally,
}

struct Piece {
    bytes: Segment,
    spans: Segment,
    values: u32,
}

impl Grouper {
    pub(crate) fn new(
        plan: &ShufflePlan,
        mapped: &Schema,
        scratch: &NewScratch,
        load: LoadPartition,
    ) -> Self {
        let folds = plan.folds.as_ref().map(|folds| Folds::new(folds, &mapped.value));
        // Saved fold states have no order but that of their arrival.
        let by_value = plan.sort_values && folds.is_none();
        Self {
            load,
            sorted: Sorted::new(by_value, SegmentFile::new(scratch.clone()), plan.memory as usize),
            partition: 0,
            key_codec: Codec::for_key(&mapped.key),
            value_codec: Codec::for_value(&mapped.value),
            folds: folds.map(|folds| {
                let state = vec![0; folds.words()];
                (folds, state)
            }),
            key: Vec::new(),
            key_records: 0,
            heavy_records: Tally::default().heavy_threshold() + 1,
            unfinished: false,
            pieces: Vec::new(),
            piece_file: SegmentFile::new(scratch.clone()),
            tally: Tally::default(),
        }
    }

    /// Refills `batch` with rows of key and value fields. False at the end.
    pub fn next_rows(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.clear();
        batch.width = self.key_codec.width() + self.value_width();
        if !self.seek_record()? {
            return Ok(false);
        }
        while batch.size() < BATCH_TARGET
            && let Some(record) = self.sorted.current()
        {
            self.key_codec.decode(record.key, batch);
            if self.folds.is_some() {
                self.tally[BuiltIn::ReduceInputKeys] += 1;
                self.fold_values(batch)?;
            } else {
                self.value_codec.decode(record.value, batch);
                self.advance()?;
            }
        }
        Ok(true)
    }

    /// Refills `groups` with up to `most_keys` keys of one partition. False at the end.
    pub fn next_groups(&mut self, groups: &mut Groups, most_keys: usize) -> Result<bool> {
        self.reset(groups);
        while self.unfinished {
            self.unfinished = self.advance()?;
        }
        self.pieces.clear();
        self.piece_file.clear();
        if !self.seek_record()? {
            return Ok(false);
        }
        while !self.unfinished
            && groups.size() < BATCH_TARGET
            && groups.sizes.len() < most_keys
            && let Some(record) = self.sorted.current()
        {
            self.key_codec.decode(record.key, &mut groups.keys);
            self.tally[BuiltIn::ReduceInputKeys] += 1;
            groups.sizes.push(self.take_values(&mut groups.values)?);
        }
        groups.unfinished = self.unfinished;
        Ok(true)
    }

    /// Refills `groups` with a piece of the unfinished key's further values. False past the last.
    pub fn more_values(&mut self, index: usize, groups: &mut Groups) -> Result<bool> {
        self.reset(groups);
        let values = &mut groups.values;
        if let Some(piece) = self.pieces.get(index) {
            self.piece_file.read(piece.spans, &mut values.bytes)?;
            values
                .spans
                .extend(values.bytes.as_chunks().0.iter().map(|&end| u32::from_ne_bytes(end)));
            values.bytes.clear();
            self.piece_file.read(piece.bytes, &mut values.bytes)?;
        }
        while self.pieces.len() <= index {
            if !self.unfinished {
                return Ok(false);
            }
            values.clear();
            let piece = Piece {
                values: self.take_values(values)?,
                bytes: self.piece_file.append(&values.bytes)?,
                spans: self.piece_file.append(bytemuck::cast_slice(&values.spans))?,
            };
            self.pieces.push(piece);
        }
        groups.sizes.push(self.pieces[index].values);
        Ok(true)
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// The partition of the latest batch.
    pub(crate) fn partition(&self) -> usize {
        self.partition
    }

    /// Moves on to the next partition that has records, if this one has none left.
    fn seek_record(&mut self) -> Result<bool> {
        while self.sorted.current().is_none() {
            self.sorted.clear();
            let Some(partition) = (self.load)(&mut self.sorted, &mut self.tally)? else {
                return Ok(false);
            };
            self.partition = partition;
            self.tally[BuiltIn::SpillBytes] += self.sorted.start_reading()?;
        }
        Ok(true)
    }

    /// Adds the current key's next values, or their fold, to `values`. Returns how many it added.
    #[inline(always)]
    fn take_values(&mut self, values: &mut Batch) -> Result<u32> {
        if self.folds.is_some() {
            return self.fold_values(values).map(|()| 1);
        }
        let mut taken = 0;
        loop {
            let record = self.sorted.current().expect("a key has a value");
            self.value_codec.decode(record.value, values);
            taken += 1;
            self.unfinished = self.advance()?;
            if !self.unfinished || values.size() >= PIECE || taken >= PIECE {
                return Ok(taken as u32);
            }
        }
    }

    /// Adds the fold of the current key's values to `results`.
    fn fold_values(&mut self, results: &mut Batch) -> Result<()> {
        let (folds, state) = self.folds.as_mut().expect("only called for a step that aggregates");
        state.fill(0);
        folds.forget();
        self.key.clear();
        self.sorted.current().expect("a key has a value").key.append_to(&mut self.key);
        loop {
            folds.merge(state, &self.sorted.current().expect("a key has a value").value);
            self.tally[BuiltIn::ReduceInputRecords] += 1;
            if !self.sorted.advance()? {
                break;
            }
        }
        folds.finish(state, results).map_err(|mut failure| {
            failure.row = Some(self.key_codec.print(&self.key));
            failure
        })
    }

    /// As [`Sorted::advance`].
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        self.tally[BuiltIn::ReduceInputRecords] += 1;
        self.key_records += 1;
        if self.key_records >= self.heavy_records {
            return self.advance_in_heavy_key();
        }
        let repeats = self.sorted.advance()?;
        self.key_records *= u64::from(repeats);
        Ok(repeats)
    }

    fn advance_in_heavy_key(&mut self) -> Result<bool> {
        if self.key_records == self.heavy_records {
            self.sorted.current().expect("a record is there").key.bytes().clone_into(&mut self.key);
        }
        let repeats = self.sorted.advance()?;
        if !repeats {
            let records = std::mem::take(&mut self.key_records);
            self.tally.weigh_key(&self.key_codec.print(&self.key), records);
            self.heavy_records = self.tally.heavy_threshold() + 1;
        }
        Ok(repeats)
    }

    fn reset(&self, groups: &mut Groups) {
        groups.clear();
        (groups.keys.width, groups.values.width) = (self.key_codec.width(), self.value_width());
    }

    fn value_width(&self) -> usize {
        self.folds.as_ref().map_or(self.value_codec.width(), |(folds, _)| folds.width())
    }
}
