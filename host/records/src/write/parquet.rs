//! Parquet stores a column at a time, so rows wait in memory until they fill a row group.

use std::{io::Write, mem, sync::Arc};

use bytes::Bytes;
use mr_plan::{Compression, Failure, Heading, Kind, Result, WriteOptions};
use parquet::{
    basic::{self, LogicalType, Repetition},
    column::writer::ColumnWriter,
    data_type::ByteArray,
    errors::{self, ParquetError},
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::types::{Type, TypePtr},
};

use super::{Sink, Writer, checked, showing_row};
use crate::{Batch, BatchView, Row, number};

const GROUP_BYTES: usize = 16 << 20;
/// Values are handed to the encoder this many at a time.
const STEP: usize = 1024;

pub struct Parquet {
    file: SerializedFileWriter<Sink>,
    headings: Vec<Heading>,
    /// The fields of each column.
    columns: Vec<Batch>,
}

impl Parquet {
    pub fn new(sink: Sink, options: &WriteOptions, headings: &[Heading]) -> Result<Self> {
        let codec = match options.compression {
            None => basic::Compression::SNAPPY,
            Some(Compression::Gzip) => basic::Compression::GZIP(<_>::default()),
            Some(Compression::Zstd) => basic::Compression::ZSTD(<_>::default()),
            Some(Compression::Bzip2) => {
                return Err(Failure::usage("Parquet cannot be compressed with bzip2")
                    .hint("use gzip or zstd, or neither for snappy"));
            }
        };
        let properties = Arc::new(WriterProperties::builder().set_compression(codec).build());
        let file = schema(headings)
            .and_then(|schema| SerializedFileWriter::new(sink, schema, properties))
            .map_err(failure)?;
        Ok(Self { file, headings: headings.into(), columns: vec![Batch::new(1); headings.len()] })
    }

    /// Returns how much memory the waiting rows now take.
    #[inline]
    fn push(&mut self, row: Row) -> Result<usize> {
        let mut size = 0;
        let columns = self.headings.iter().zip(&mut self.columns);
        for ((heading, column), field) in columns.zip(row.fields()) {
            match heading.kind {
                Kind::Text => column.push_field(checked::text(heading, field)?.as_bytes()),
                Kind::Bytes | Kind::Int | Kind::Float => column.push_field(field),
                Kind::Json | Kind::Msgpack => {
                    column.write_field(|out| checked::push_json(heading, field, out))?
                }
            }
            size += column.size();
        }
        Ok(size)
    }

    fn end_group(&mut self) -> errors::Result<()> {
        let mut group = self.file.next_row_group()?;
        for fields in &mut self.columns {
            let mut column = group.next_column()?.expect("the schema has every column");
            write_column(mem::replace(fields, Batch::new(1)), column.untyped())?;
            column.close()?;
        }
        group.close().map(drop)
    }
}

impl Writer for Parquet {
    fn write(&mut self, rows: BatchView) -> Result<()> {
        for row in rows.rows() {
            let size =
                self.push(row).map_err(|failure| showing_row(failure, &self.headings, row))?;
            if size >= GROUP_BYTES {
                self.end_group().map_err(failure)?;
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.columns.iter().any(|fields| !fields.spans.is_empty()) {
            self.end_group().map_err(failure)?;
        }
        self.file.finish().map_err(failure)?;
        Ok(self.file.inner_mut().flush()?)
    }
}

fn schema(headings: &[Heading]) -> errors::Result<TypePtr> {
    let column = |Heading { name, kind }: &Heading| {
        let (physical, logical) = match kind {
            Kind::Int => (basic::Type::INT64, None),
            Kind::Float => (basic::Type::DOUBLE, None),
            Kind::Bytes => (basic::Type::BYTE_ARRAY, None),
            Kind::Text => (basic::Type::BYTE_ARRAY, Some(LogicalType::String)),
            Kind::Json | Kind::Msgpack => (basic::Type::BYTE_ARRAY, Some(LogicalType::Json)),
        };
        let column = Type::primitive_type_builder(name, physical).with_logical_type(logical);
        column.with_repetition(Repetition::REQUIRED).build().map(Arc::new)
    };
    let columns = headings.iter().map(column).collect::<errors::Result<_>>()?;
    Type::group_type_builder("schema").with_fields(columns).build().map(Arc::new)
}

fn write_column(fields: Batch, writer: &mut ColumnWriter) -> errors::Result<()> {
    let bytes = Bytes::from(fields.bytes);
    for spans in fields.spans.as_chunks::<2>().0.chunks(STEP) {
        let spans = spans.iter().map(|&[start, end]| start as usize..end as usize);
        let numbers = spans.clone().map(|span| number(&bytes[span]));
        match writer {
            ColumnWriter::Int64ColumnWriter(writer) => {
                writer.write_batch(&Vec::from_iter(numbers.map(u64::cast_signed)), None, None)
            }
            ColumnWriter::DoubleColumnWriter(writer) => {
                writer.write_batch(&Vec::from_iter(numbers.map(f64::from_bits)), None, None)
            }
            ColumnWriter::ByteArrayColumnWriter(writer) => {
                let values = spans.map(|span| ByteArray::from(bytes.slice(span)));
                writer.write_batch(&Vec::from_iter(values), None, None)
            }
            _ => unreachable!("the schema has no other types"),
        }?;
    }
    Ok(())
}

/// The sink's errors keep their cause, so that a full disk is not blamed on the job.
fn failure(error: ParquetError) -> Failure {
    match error {
        ParquetError::External(error) => match error.downcast::<std::io::Error>() {
            Ok(error) => (*error).into(),
            Err(error) => Failure::system(error),
        },
        error => Failure::job(error),
    }
}
