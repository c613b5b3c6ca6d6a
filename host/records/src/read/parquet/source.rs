//! What the `parquet` crate reads from, and what becomes of its errors.

use std::{
    error::Error,
    fmt::Display,
    io::{self, BufReader},
    panic::{self, AssertUnwindSafe},
};

use bytes::Bytes;
use mr_plan::{Failure, Result};
use parquet::{
    errors::{self, ParquetError},
    file::reader::{ChunkReader, Length},
};

use crate::{Blob, read::Stream};

/// Only the headers of pages are read as a stream.
const PAGE_HEADER_BYTES: usize = 256;

pub struct Source(pub Blob);

/// Runs a call into the `parquet` crate, which panics on some damage.
pub fn guarded<T>(call: impl FnOnce() -> errors::Result<T>) -> Result<T> {
    match panic::catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(ParquetError::External(error))) => Err(from_blob(&*error).unwrap_or(damaged(error))),
        Ok(Err(ParquetError::NYI(feature))) => {
            Err(Failure::job(format!("it uses a part of Parquet that mr cannot read: {feature}")))
        }
        Ok(Err(error)) => Err(damaged(error.to_string().trim_start_matches("Parquet error: "))),
        Err(_) => Err(damaged("it cannot be decoded")),
    }
}

pub fn damaged(problem: impl Display) -> Failure {
    Failure::job(format!("this Parquet file is damaged or cut short: {problem}"))
        .hint("write or copy it again; if it is not Parquet, give its --format")
}

/// A failure to read keeps its cause, so that a fault of the machine is retried.
fn from_blob(error: &(dyn Error + 'static)) -> Option<Failure> {
    error.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref().cloned()
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.0.file.len
    }
}

impl ChunkReader for Source {
    type T = BufReader<Stream>;

    fn get_read(&self, start: u64) -> errors::Result<Self::T> {
        Ok(BufReader::with_capacity(PAGE_HEADER_BYTES, Box::new(self.0.section(start..self.len()))))
    }

    fn get_bytes(&self, start: u64, length: usize) -> errors::Result<Bytes> {
        let bytes = self.0.read_vec(start, length).map_err(io::Error::from)?;
        if bytes.len() < length {
            return Err(ParquetError::General("a page lies past its end".into()));
        }
        Ok(bytes.into())
    }
}
