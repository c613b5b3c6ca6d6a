use std::{mem, ops::Range};

use mr_plan::{Failure, Heading, Kind, Place, ReadPlan, Result};

use super::{
    frame::{self, HEAD_BYTES, Head, damaged},
    rows::find_fields,
};
use crate::{
    Batch, Blob, number, print_field, print_row,
    read::{
        Reader, Rows, Stream,
        cells::{Cell, CellParser},
        columns::find_columns,
        compressed,
    },
};

pub struct PairsReader {
    stream: Stream,
    offset: u64,
    stored: Vec<Heading>,
    stored_kinds: Vec<Kind>,
    /// Set unless the mapper wants the rows exactly as they are stored.
    projection: Option<Projection>,
    /// An end frame has to come before the stream may end.
    awaits_end: bool,
    reaches_end_of_file: bool,
}

/// Picks and converts stored columns.
struct Projection {
    picks: Vec<(usize, Kind)>,
    parser: CellParser,
    stored: Batch,
    text: Vec<u8>,
}

/// The first frame at or after `target`, hopping from the frame at `from`.
pub fn cut(blob: &Blob, mut from: u64, target: u64) -> Result<u64> {
    while from < target {
        from += (HEAD_BYTES + Head::parse(&blob.read_vec(from, HEAD_BYTES)?)?.length) as u64;
    }
    Ok(from)
}

impl PairsReader {
    pub fn open(blob: &Blob, range: Range<u64>, plan: &ReadPlan) -> Result<Self> {
        let mut header = Vec::new();
        let mut from_start = compressed::content(blob, 0..blob.file.len)?;
        if !matches!(frame::read(&mut from_start, &mut header), Ok(Some(frame::HEADER))) {
            return Err(Failure::job("this is not a pairs file, or its header is damaged")
                .hint("write it with --output-format pairs, or name its format with --format"));
        }
        let stored = frame::decode_header(&header)?;
        let stored_kinds = Heading::kinds(&stored);
        Ok(Self {
            projection: Projection::new(plan, &stored, &stored_kinds)?,
            offset: range.start,
            reaches_end_of_file: range.end >= blob.file.len,
            stream: compressed::content(blob, range)?,
            stored,
            stored_kinds,
            awaits_end: false,
        })
    }
}

impl Reader for PairsReader {
    fn read(&mut self, rows: &mut Rows) -> Result<bool> {
        let start = self.offset;
        let tag = frame::read(&mut self.stream, &mut rows.batch.bytes)?;
        self.offset += (HEAD_BYTES + rows.batch.bytes.len()) as u64;
        let awaited_end = mem::replace(&mut self.awaits_end, tag != Some(frame::END));
        match tag {
            None if awaited_end && self.reaches_end_of_file => return Err(damaged()),
            None => return Ok(false),
            Some(frame::HEADER) if awaited_end => return Err(damaged()),
            Some(frame::HEADER) if frame::decode_header(&rows.batch.bytes)? != self.stored => {
                return Err(Failure::job("it joins pairs files that have different columns"));
            }
            Some(frame::ROWS) => {
                find_fields(&self.stored_kinds, &mut rows.batch)?;
                rows.start_at(Place::Byte, start + HEAD_BYTES as u64);
                if let Some(projection) = &mut self.projection {
                    projection.apply(&self.stored_kinds, start, rows);
                }
            }
            Some(_) => {}
        }
        Ok(true)
    }
}

impl Projection {
    fn new(plan: &ReadPlan, stored: &[Heading], stored_kinds: &[Kind]) -> Result<Option<Self>> {
        let wanted = plan.kinds();
        let by_position = plan.columns.iter().all(|column| column.name.is_none());
        let fits = |(&stored, &wanted): (&Kind, &Kind)| is_same_bytes(stored, wanted);
        if by_position {
            if stored.len() == wanted.len() && stored_kinds.iter().zip(&wanted).all(fits) {
                return Ok(None);
            }
            let (stored, wanted) = (Kind::list(stored_kinds), Kind::list(&wanted));
            return Err(Failure::job(format!("it holds {stored}, but the job reads {wanted}")));
        }
        let names: Vec<&str> = stored.iter().map(|heading| heading.name.as_str()).collect();
        Ok(Some(Self {
            picks: find_columns(&plan.columns, &names)?.into_iter().zip(wanted).collect(),
            parser: CellParser::new(plan),
            stored: Batch::default(),
            text: Vec::new(),
        }))
    }

    fn apply(&mut self, stored_kinds: &[Kind], frame_start: u64, rows: &mut Rows) {
        mem::swap(&mut self.stored, &mut rows.batch);
        self.stored.width = stored_kinds.len();
        rows.batch.width = self.picks.len();
        rows.batch.clear();
        for row in self.stored.view().rows() {
            let pushed = rows.push_row(frame_start, |batch| {
                self.picks.iter().enumerate().try_for_each(|(column, &(index, wanted))| {
                    let (stored, field) = (stored_kinds[index], row.field(index));
                    if is_same_bytes(stored, wanted) && !self.parser.looks_for_marks(column) {
                        batch.push_field(field);
                        return Ok(());
                    }
                    let cell = match stored {
                        Kind::Int => Cell::Int(number(field) as i64),
                        Kind::Float => Cell::Float(f64::from_bits(number(field))),
                        Kind::Text | Kind::Bytes => Cell::Text(field),
                        Kind::Json | Kind::Msgpack => {
                            self.text.clear();
                            print_field(stored, field, &mut self.text)?;
                            self.parser.checked_json(column, &self.text)?
                        }
                    };
                    self.parser.push(column, cell, batch)
                })
            });
            if let Err(refusal) = pushed {
                rows.refuse(frame_start, refusal, print_row(stored_kinds, row));
            }
        }
    }
}

fn is_same_bytes(stored: Kind, wanted: Kind) -> bool {
    stored == wanted
        || matches!((stored, wanted), (Kind::Text, Kind::Bytes) | (Kind::Bytes, Kind::Text))
}
