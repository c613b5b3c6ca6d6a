use std::{
    fs::File,
    io::{self, Read},
    ops::Range,
    os::unix::fs::FileExt,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use mr_plan::{Activity, Failure, FileRef, Place, Result, Window};

use crate::activity::doing;

/// An open immutable file. It ends where it ended when the job began.
#[derive(Clone)]
pub struct Blob {
    pub file: FileRef,
    windows: Arc<Windows>,
    bytes_read: Arc<AtomicU64>,
}

/// Gives a descriptor for at least the first of these bytes.
pub type OpenWindow = Box<dyn Fn(Range<u64>) -> Result<(File, Window)> + Send + Sync>;

struct Windows {
    open: OpenWindow,
    /// The latest few, since a reader may go back and forth between columns.
    recent: Mutex<Vec<(File, Window)>>,
}

/// A range of a [`Blob`] as a stream.
struct Section {
    blob: Blob,
    range: Range<u64>,
}

impl Blob {
    pub fn new(file: FileRef, handle: File) -> Self {
        Self::windowed(file, Box::new(move |_| Ok((handle.try_clone()?, Window::WHOLE))))
    }

    pub fn windowed(file: FileRef, open: OpenWindow) -> Self {
        let windows = Arc::new(Windows { open, recent: Mutex::default() });
        Self { file, windows, bytes_read: Arc::default() }
    }

    /// Adds every byte read from now on to `meter`, for progress.
    pub fn metered(self, meter: Arc<AtomicU64>) -> Self {
        Self { bytes_read: meter, ..self }
    }

    /// Fills `buffer`, or as much of it as the file has from `offset` on. Returns that length.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        let length = self.file.len.saturating_sub(offset).min(buffer.len() as u64) as usize;
        doing(Activity::Io, || self.windows.fill(&mut buffer[..length], offset)).map_err(
            |error| {
                let failure = match error.kind() {
                    io::ErrorKind::UnexpectedEof => Failure::job("it shrank while the job ran"),
                    _ => error.into(),
                };
                failure.at(self.file.at(Place::File))
            },
        )?;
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

impl Windows {
    fn fill(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        const KEPT: usize = 16;
        let mut recent = self.recent.lock().expect("a panic ends the process");
        while !buffer.is_empty() {
            let shows = |(_, window): &(File, Window)| (window.start..window.end).contains(&offset);
            if !recent.iter().any(shows) {
                recent.truncate(KEPT - 1);
                recent.insert(0, (self.open)(offset..offset + buffer.len() as u64)?);
            }
            let (file, window) =
                recent.iter().find(|open| shows(open)).ok_or(io::ErrorKind::UnexpectedEof)?;
            let length = (window.end - offset).min(buffer.len() as u64);
            let (part, rest) = buffer.split_at_mut(length as usize);
            file.read_exact_at(part, offset - window.origin)?;
            (buffer, offset) = (rest, offset + length);
        }
        Ok(())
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
