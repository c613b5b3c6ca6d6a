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
    /// The latest key, encoded.
    key: Vec<u8>,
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
            folds: folds.map(|folds| (folds, Vec::new())),
            key: Vec::new(),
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
                self.start_key();
                self.take_values(batch)?;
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
        while self.unfinished && self.has_more_values() {
            self.advance()?;
        }
        self.unfinished = false;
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
            self.start_key();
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

    #[inline]
    fn start_key(&mut self) {
        self.key.clear();
        self.key.extend_from_slice(self.sorted.current().expect("a record is there").key);
        self.tally[BuiltIn::ReduceInputKeys] += 1;
    }

    /// Adds the latest key's next values, or their fold, to `values`. Returns how many it added.
    #[inline]
    fn take_values(&mut self, values: &mut Batch) -> Result<u32> {
        let mut taken = 0;
        if let Some((folds, state)) = &mut self.folds {
            state.clear();
            state.resize(folds.words(), 0);
            folds.forget();
            while let Some(record) = self.sorted.current().filter(|record| record.key == self.key) {
                folds.merge(state, record.value);
                self.sorted.advance()?;
                self.tally[BuiltIn::ReduceInputRecords] += 1;
            }
            return folds.finish(state, values).map(|()| 1).map_err(|mut failure| {
                failure.row = Some(self.key_codec.print(&self.key));
                failure
            });
        }
        self.unfinished = false;
        while let Some(record) = self.sorted.current().filter(|record| record.key == self.key) {
            if taken > 0 && (values.size() >= PIECE || taken >= PIECE) {
                self.unfinished = true;
                break;
            }
            self.value_codec.decode(record.value, values);
            self.advance()?;
            taken += 1;
        }
        Ok(taken as u32)
    }

    fn has_more_values(&self) -> bool {
        self.sorted.current().is_some_and(|record| record.key == self.key)
    }

    #[inline]
    fn advance(&mut self) -> Result<()> {
        self.tally[BuiltIn::ReduceInputRecords] += 1;
        self.sorted.advance()
    }

    fn reset(&self, groups: &mut Groups) {
        groups.clear();
        (groups.keys.width, groups.values.width) = (self.key_codec.width(), self.value_width());
    }

    fn value_width(&self) -> usize {
        self.folds.as_ref().map_or(self.value_codec.width(), |(folds, _)| folds.width())
    }
}
