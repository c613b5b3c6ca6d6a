use std::{
    fs::File,
    io::{self, Read},
    ops::Range,
    os::unix::fs::FileExt,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use mr_plan::{Failure, FileRef, Place, Result};

/// An open immutable file. It ends where it ended when the job began.
#[derive(Debug, Clone)]
pub struct Blob {
    pub file: FileRef,
    handle: Arc<File>,
    bytes_read: Arc<AtomicU64>,
}

/// A range of a [`Blob`] as a stream.
struct Section {
    blob: Blob,
    range: Range<u64>,
}

impl Blob {
    pub fn new(file: FileRef, handle: File) -> Self {
        Self { file, handle: Arc::new(handle), bytes_read: Arc::default() }
    }

    /// Adds every byte read from now on to `meter`, for progress.
    pub fn metered(self, meter: Arc<AtomicU64>) -> Self {
        Self { bytes_read: meter, ..self }
    }

    /// Fills `buffer`, or as much of it as the file has from `offset` on. Returns that length.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        let length = self.file.len.saturating_sub(offset).min(buffer.len() as u64) as usize;
        self.handle.read_exact_at(&mut buffer[..length], offset).map_err(|error| {
            let failure = match error.kind() {
                io::ErrorKind::UnexpectedEof => Failure::job("it shrank while the job ran"),
                _ => error.into(),
            };
            failure.at(self.file.at(Place::File))
        })?;
        self.bytes_read.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }

    /// Up to `length` bytes from `offset` on.
    pub fn read_vec(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.file.len.saturating_sub(offset).min(length as u64) as usize];
        self.read_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    pub fn section(&self, range: Range<u64>) -> impl Read + Send + use<> {
        Section { blob: self.clone(), range }
    }
}

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.range.end.saturating_sub(self.range.start).min(buffer.len() as u64);
        let length = self.blob.read_at(&mut buffer[..wanted as usize], self.range.start)?;
        self.range.start += length as u64;
        Ok(length)
    }
}

#[cfg(test)]
impl Blob {
    pub(crate) fn of(name: &str, content: &[u8]) -> Self {
        let handle = tempfile::tempfile().unwrap();
        handle.write_all_at(content, 0).unwrap();
        let id = mr_plan::FileId(0);
        Self::new(FileRef { id, name: name.into(), len: content.len() as u64 }, handle)
    }
}
