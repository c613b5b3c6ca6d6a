//! Strings, read where they lie in their page.
//!
//! The crate gives each string a counted reference to its page, which costs more than the rest of
//! reading it. So it gets the pages with each string replaced by an integer, its offset.

use std::{ops::Range, sync::Arc};

use bytes::Bytes;
use mr_plan::Kind;
use parquet::{
    basic::{self, Encoding},
    column::page::Page,
    data_type::{ByteArrayType, Int32Type},
    errors::Result,
    schema::types::{ColumnDescPtr, ColumnDescriptor, Type},
};

use super::{decoder::Decoder, meaning::Meaning, values::Values};
use crate::{Batch, Padded, read::cells::Cell};

pub struct Strings {
    has_levels: bool,
    dictionary: Pool,
    /// What the offsets of the latest page point into, unless that went to `others`.
    pool: Option<Pool>,
    offsets: Decoder<Int32Type>,
    /// For the encodings in which strings do not lie whole behind their lengths.
    others: Decoder<ByteArrayType>,
}

/// Strings that each follow their length.
#[derive(Clone, Default)]
struct Pool {
    bytes: Bytes,
    longest: usize,
}

impl Strings {
    pub fn new(column: ColumnDescPtr) -> Result<Self> {
        let integer = Type::primitive_type_builder(column.name(), basic::Type::INT32).build()?;
        let (defined, path) = (column.max_def_level(), column.path().clone());
        let integers = ColumnDescriptor::new(Arc::new(integer), defined, 0, path);
        Ok(Self {
            has_levels: defined > 0,
            dictionary: Pool::default(),
            pool: None,
            offsets: Decoder::new(Arc::new(integers)),
            others: Decoder::new(column),
        })
    }

    /// Where the values of a page start, unless its levels are damaged or long out of use.
    fn end_of_levels(&self, page: &Page) -> Option<usize> {
        match *page {
            Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
                Some(rep_levels_byte_len as usize + def_levels_byte_len as usize)
            }
            Page::DataPage { .. } if !self.has_levels => Some(0),
            Page::DataPage { ref buf, def_level_encoding: Encoding::RLE, .. } => {
                Some(LENGTH_BYTES + string_at(buf, 0)?.length())
            }
            _ => None,
        }
        .filter(|&end| end <= page.buffer().len())
    }
}

impl Values for Strings {
    fn give(&mut self, mut page: Page) -> Result<()> {
        match page.encoding() {
            _ if page.is_dictionary_page() => self.dictionary = Pool::take(&mut page, 0),
            Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => {
                self.pool = Some(self.dictionary.clone());
            }
            Encoding::PLAIN if let Some(start) = self.end_of_levels(&page) => {
                self.pool = Some(Pool::take(&mut page, start));
            }
            _ => {
                self.pool = None;
                return self.others.give(page);
            }
        }
        self.offsets.give(page)
    }

    fn advance(&mut self, rows: usize, levels: &mut Vec<i16>) -> Result<usize> {
        match self.pool {
            Some(_) => self.offsets.advance(rows, levels),
            None => self.others.advance(rows, levels),
        }
    }

    fn longest(&self) -> usize {
        self.pool.as_ref().map_or_else(|| self.others.longest(), |pool| pool.longest)
    }

    #[inline]
    fn cell<'a>(&'a self, at: usize, of: Meaning, scratch: &'a mut Vec<u8>) -> Option<Cell<'a>> {
        match &self.pool {
            Some(pool) => of.of_bytes(pool.get(self.offsets.values[at]).bytes(), scratch),
            None => self.others.cell(at, of, scratch),
        }
    }

    fn copy(&self, at: Range<usize>, of: Meaning, kind: Kind, batch: &mut Batch) -> bool {
        let (Some(pool), Meaning::Plain, Kind::Text | Kind::Bytes) = (&self.pool, of, kind) else {
            return false;
        };
        self.offsets.values[at].iter().for_each(|&offset| batch.push_padded(pool.get(offset)));
        true
    }
}

impl Pool {
    /// Takes the strings from `start` on out of a page, and leaves their offsets. If some are
    /// damaged the page is left with too few, which the crate reports.
    fn take(page: &mut Page, start: usize) -> Self {
        let count = page.num_values() as usize;
        let (Page::DictionaryPage { buf, .. }
        | Page::DataPage { buf, .. }
        | Page::DataPageV2 { buf, .. }) = page;
        let (mut replaced, mut offset, mut longest) = (buf[..start].to_vec(), start, 0);
        replaced.reserve(buf.len().min(count * size_of::<i32>()));
        for _ in 0..count {
            let Some(string) = string_at(buf, offset) else { break };
            replaced.extend((offset as i32).to_le_bytes());
            offset += LENGTH_BYTES + string.length();
            longest = longest.max(string.length());
        }
        Self { bytes: std::mem::replace(buf, replaced.into()), longest }
    }

    #[inline(always)]
    fn get(&self, offset: i32) -> Padded<'_> {
        string_at(&self.bytes, offset as usize).expect("only whole strings have an offset")
    }
}

const LENGTH_BYTES: usize = size_of::<u32>();

#[inline(always)]
fn string_at(bytes: &[u8], offset: usize) -> Option<Padded<'_>> {
    let (&length, rest) = bytes.get(offset..)?.split_first_chunk()?;
    let length = u32::from_le_bytes(length) as usize;
    (length <= rest.len()).then(|| Padded::leading(rest, length))
}
