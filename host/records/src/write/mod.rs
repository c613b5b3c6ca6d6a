//! Rows to files.

mod checked;
mod compress;
mod csv;
mod json_lines;
mod parquet;
mod raw;
#[cfg(test)]
mod tests;
mod text;

use std::io::Write;

use mr_plan::{Failure, Heading, OutputFormat, Result, WriteOptions};

use self::compress::Compressed;
use crate::{BatchView, Row, keyed::KeyedEncoder, pairs::PairsEncoder, print_row};

pub type Sink = Box<dyn Write + Send>;

pub trait Writer: Send {
    fn write(&mut self, rows: BatchView) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

/// A format that is a stream of bytes, made row by row.
pub(crate) trait Encoder: Send {
    fn row(&mut self, row: Row, out: &mut Vec<u8>) -> Result<()>;
    fn end(&mut self, _out: &mut Vec<u8>) {}
}

/// Buffers and compresses what an [`Encoder`] makes.
struct Encoded<E> {
    encoder: E,
    headings: Vec<Heading>,
    buffer: Vec<u8>,
    sink: Compressed,
}

/// A writer of rows with these columns. One that `continues` another's output repeats no header.
pub fn create(
    sink: Sink,
    options: &WriteOptions,
    headings: &[Heading],
    continues: bool,
) -> Result<Box<dyn Writer>> {
    match options.format {
        OutputFormat::Text => {
            encoded(sink, options, headings, |_| Ok(text::Text::new(headings, options)))
        }
        OutputFormat::Keyed => {
            encoded(sink, options, headings, |_| Ok(KeyedEncoder::new(headings, options)))
        }
        OutputFormat::Raw => encoded(sink, options, headings, |_| Ok(raw::Raw)),
        OutputFormat::Pairs => {
            encoded(sink, options, headings, |out| Ok(PairsEncoder::new(headings, out)))
        }
        OutputFormat::Csv => encoded(sink, options, headings, |out| {
            let csv = csv::Csv::new(headings, options)?;
            if !continues {
                csv.header(out)?;
            }
            Ok(csv)
        }),
        OutputFormat::JsonLines => {
            encoded(sink, options, headings, |_| Ok(json_lines::JsonLines::new(headings)))
        }
        OutputFormat::Parquet if continues => {
            Err(Failure::usage("several Parquet files cannot follow each other in one stream")
                .hint("give --output DIR"))
        }
        OutputFormat::Parquet => Ok(Box::new(parquet::Parquet::new(sink, options, headings)?)),
    }
}

fn encoded<E: Encoder + 'static>(
    sink: Sink,
    options: &WriteOptions,
    headings: &[Heading],
    start: impl FnOnce(&mut Vec<u8>) -> Result<E>,
) -> Result<Box<dyn Writer>> {
    let mut buffer = Vec::new();
    let encoder = start(&mut buffer)?;
    let sink = Compressed::new(sink, options.compression)?;
    Ok(Box::new(Encoded { encoder, headings: headings.to_vec(), buffer, sink }))
}

impl<E: Encoder> Writer for Encoded<E> {
    fn write(&mut self, rows: BatchView) -> Result<()> {
        const WRITE_BYTES: usize = 256 << 10;
        for row in rows.rows() {
            self.encoder
                .row(row, &mut self.buffer)
                .map_err(|failure| showing_row(failure, &self.headings, row))?;
            if self.buffer.len() >= WRITE_BYTES {
                // Aligned writes let the page cache use large pages.
                let whole = self.buffer.len() / WRITE_BYTES * WRITE_BYTES;
                self.sink.write_all(&self.buffer[..whole])?;
                self.buffer.drain(..whole);
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.encoder.end(&mut self.buffer);
        self.sink.write_all(&self.buffer)?;
        Ok(self.sink.finish()?)
    }
}

#[cold]
fn showing_row(mut failure: Failure, headings: &[Heading], row: Row) -> Failure {
    failure.row = Some(print_row(&Heading::kinds(headings), row));
    failure
}
