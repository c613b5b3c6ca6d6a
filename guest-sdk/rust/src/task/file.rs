//! Files that a job parses itself: side files, and ranges of its input.

use crate::batch::Cursor;
use crate::buffer::Buffer;
use crate::fields::Pair;
use crate::host::{context, task};
use crate::{Emit, Fields, Result};
use std::io::{self, BufRead, Read, Seek, SeekFrom};

const CHUNK: u32 = 256 << 10;

/// The file given as `--side NAME=PATH`.
#[derive(Clone)]
pub struct SideFile {
    pub(crate) name: String,
}

impl SideFile {
    /// A reader at the file's start. It cannot seek from the end.
    pub fn open(&self) -> File {
        File::new(Place::Side(self.name.clone()), 0)
    }

    /// The whole file.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open().read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// The bytes of an input file that one mapper is responsible for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileRange {
    /// The offset of its first byte.
    pub start: u64,
    /// The offset after its last byte.
    pub end: u64,
    /// The size of the whole file.
    pub file_size: u64,
}

impl FileRange {
    /// A reader at `start`, for the mapper that received this range. It reads the whole file, so
    /// a record that crosses `end` can be finished.
    pub fn open(&self) -> File {
        File::new(Place::Input { size: self.file_size }, self.start)
    }
}

impl Fields for FileRange {
    type View<'a> = Self;
    type Shape = Pair;
    const WIDTH: usize = 3;

    fn kinds() -> Vec<&'static str> {
        <(i64, i64, i64)>::kinds()
    }

    fn read<'a>(row: &mut Cursor<'a>) -> Result<Self> {
        let [start, end, file_size] = std::array::from_fn(|_| u64::from_le_bytes(row.number()));
        Ok(Self { start, end, file_size })
    }

    fn own(view: Self) -> Self {
        view
    }
}

impl Emit for FileRange {
    type Owned = Self;

    fn write(&self, row: &mut Buffer) {
        (self.start as i64, self.end as i64, self.file_size as i64).write(row);
    }
}

/// A buffered reader of a side file or an input file.
pub struct File {
    place: Place,
    position: u64,
    chunk: Vec<u8>,
    chunk_start: u64,
}

enum Place {
    Side(String),
    Input { size: u64 },
}

impl File {
    fn new(place: Place, position: u64) -> Self {
        Self { place, position, chunk: Vec::new(), chunk_start: position }
    }
}

impl BufRead for File {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if !(self.chunk_start..self.chunk_start + self.chunk.len() as u64).contains(&self.position)
        {
            self.chunk_start = self.position;
            self.chunk = match &self.place {
                Place::Side(name) => context::read_side(name, self.position, CHUNK),
                Place::Input { .. } => task::read_input(self.position, CHUNK),
            };
        }
        Ok(&self.chunk[(self.position - self.chunk_start) as usize..])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount as u64;
    }
}

impl Read for File {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match (to, &self.place) {
            (SeekFrom::Start(position), _) => Some(position),
            (SeekFrom::Current(by), _) => self.position.checked_add_signed(by),
            (SeekFrom::End(by), Place::Input { size }) => size.checked_add_signed(by),
            (SeekFrom::End(_), Place::Side(_)) => {
                return Err(io::Error::other("cannot seek from the end of a side file"));
            }
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
