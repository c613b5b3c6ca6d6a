//! One column of one row group, decoded some rows at a time.

use std::ops::Range;

use mr_plan::{Failure, Result};
use parquet::{
    basic::Type,
    column::page::PageReader,
    data_type::{
        BoolType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type, Int96Type,
    },
    errors::{self, ParquetError},
    schema::types::ColumnDescPtr,
};

use super::{decoder::Decoder, meaning::Meaning, strings::Strings, values::Values};
use crate::{
    Batch,
    read::cells::{Cell, CellParser, Refusal},
};

/// A column that the mapper reads.
#[derive(Clone)]
pub struct Pick {
    /// Its index among the mapper's columns.
    pub column: usize,
    /// Its index among the file's.
    pub leaf: usize,
    pub name: String,
    pub meaning: Meaning,
    pub stored: ColumnDescPtr,
}

pub trait Column: Send {
    /// How many rows the page still has, after turning to the next one if need be.
    fn rows_in_page(&mut self) -> errors::Result<usize>;
    /// Replaces the rows that it holds by the next `rows` of the page. Returns about how many
    /// bytes the longest of their cells has.
    fn decode(&mut self, rows: usize) -> errors::Result<usize>;
    /// Adds the cells of some of those rows to the batch, as `parser` would have them.
    fn push(
        &mut self,
        rows: Range<usize>,
        parser: &CellParser,
        batch: &mut Batch,
    ) -> Result<(), Refusal>;
}

pub fn open(pages: Box<dyn PageReader>, pick: &Pick) -> errors::Result<Box<dyn Column>> {
    let stored = pick.stored.clone();
    Ok(match stored.physical_type() {
        Type::BOOLEAN => Typed::boxed(pages, pick, Decoder::<BoolType>::new(stored)),
        Type::INT32 => Typed::boxed(pages, pick, Decoder::<Int32Type>::new(stored)),
        Type::INT64 => Typed::boxed(pages, pick, Decoder::<Int64Type>::new(stored)),
        Type::INT96 => Typed::boxed(pages, pick, Decoder::<Int96Type>::new(stored)),
        Type::FLOAT => Typed::boxed(pages, pick, Decoder::<FloatType>::new(stored)),
        Type::DOUBLE => Typed::boxed(pages, pick, Decoder::<DoubleType>::new(stored)),
        Type::BYTE_ARRAY => Typed::boxed(pages, pick, Strings::new(stored)?),
        Type::FIXED_LEN_BYTE_ARRAY => {
            Typed::boxed(pages, pick, Decoder::<FixedLenByteArrayType>::new(stored))
        }
    })
}

struct Typed<V> {
    pages: Box<dyn PageReader>,
    pick: Pick,
    values: V,
    rows_in_page: usize,
    levels: Vec<i16>,
    /// For each row, where its value is. Empty while there are no nulls.
    places: Vec<Option<u32>>,
    scratch: Vec<u8>,
}

impl<V: Values> Typed<V> {
    fn boxed(pages: Box<dyn PageReader>, pick: &Pick, values: V) -> Box<dyn Column> {
        let (rows_in_page, levels, places, scratch) = <_>::default();
        Box::new(Self { pages, pick: pick.clone(), values, rows_in_page, levels, places, scratch })
    }

    #[inline]
    fn cell(&mut self, row: usize, parser: &CellParser) -> Result<Cell<'_>> {
        let Pick { column, meaning, ref name, .. } = self.pick;
        let Some(place) = self.places.get(row).copied().unwrap_or(Some(row as u32)) else {
            return Ok(Cell::Null);
        };
        match self.values.cell(place as usize, meaning, &mut self.scratch) {
            Some(Cell::Text(text)) if meaning == Meaning::Json => parser.checked_json(column, text),
            Some(cell) => Ok(cell),
            None => {
                Err(Failure::job(format!("column `{name}` holds a value that is out of range")))
            }
        }
    }
}

impl<V: Values> Column for Typed<V> {
    fn rows_in_page(&mut self) -> errors::Result<usize> {
        while self.rows_in_page == 0 {
            let lacking =
                || ParquetError::General(format!("column `{}` lacks rows", self.pick.name));
            let page = self.pages.get_next_page()?.ok_or_else(lacking)?;
            if page.is_data_page() {
                self.rows_in_page = page.num_values() as usize;
            }
            // The crate would take a page of no rows for the column's end.
            if page.is_dictionary_page() || self.rows_in_page > 0 {
                self.values.give(page)?;
            }
        }
        Ok(self.rows_in_page)
    }

    fn decode(&mut self, rows: usize) -> errors::Result<usize> {
        let values = self.values.advance(rows, &mut self.levels)?;
        self.rows_in_page -= rows;
        self.places.clear();
        if values < rows {
            let (mut next, defined) = (0..values as u32, self.pick.stored.max_def_level());
            let place = |&level| if level == defined { next.next() } else { None };
            self.places.extend(self.levels.iter().map(place));
        }
        Ok(self.values.longest())
    }

    fn push(
        &mut self,
        mut rows: Range<usize>,
        parser: &CellParser,
        batch: &mut Batch,
    ) -> Result<(), Refusal> {
        let Pick { column, meaning, .. } = self.pick;
        let is_regular = self.places.is_empty() && !parser.looks_for_marks(column);
        if is_regular && self.values.copy(rows.clone(), meaning, parser.kind(column), batch) {
            return Ok(());
        }
        rows.try_for_each(|row| parser.push(column, self.cell(row, parser)?, batch))
    }
}
