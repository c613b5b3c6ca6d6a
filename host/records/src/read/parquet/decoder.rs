//! The `parquet` crate's column reader, given its pages one by one.

use std::sync::mpsc::{self, Receiver, SyncSender};

use parquet::{
    column::{
        page::{Page, PageMetadata, PageReader},
        reader::ColumnReaderImpl,
    },
    data_type::DataType,
    errors::{ParquetError, Result},
    schema::types::ColumnDescPtr,
};

pub struct Decoder<T: DataType> {
    pages: SyncSender<Page>,
    reader: ColumnReaderImpl<T>,
    /// Those of the latest rows. Nulls have no place here.
    pub values: Vec<T::T>,
}

struct Given(Receiver<Page>);

impl<T: DataType> Decoder<T> {
    pub fn new(column: ColumnDescPtr) -> Self {
        // At most a dictionary and a page of rows wait to be read.
        let (pages, given) = mpsc::sync_channel(2);
        let reader = ColumnReaderImpl::new(column, Box::new(Given(given)));
        Self { pages, reader, values: Vec::new() }
    }

    pub fn give(&mut self, page: Page) -> Result<()> {
        (self.pages.try_send(page))
            .map_err(|_| ParquetError::General("a column has several dictionaries".into()))
    }

    /// Moves on to the next `rows` of the latest page, and counts their values.
    pub fn advance(&mut self, rows: usize, levels: &mut Vec<i16>) -> Result<usize> {
        levels.clear();
        self.values.clear();
        match self.reader.read_records(rows, Some(levels), None, &mut self.values)? {
            (read, values, _) if read == rows => Ok(values),
            _ => Err(ParquetError::General("a page lacks rows".into())),
        }
    }
}

impl PageReader for Given {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        unreachable!("the crate looks ahead only in lists, and to skip rows")
    }

    fn skip_next_page(&mut self) -> Result<()> {
        unreachable!("no rows are skipped")
    }
}

impl Iterator for Given {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.try_recv().ok().map(Ok)
    }
}
