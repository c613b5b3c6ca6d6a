//! Checksummed pieces of a file that is only appended to.

use std::{fs::File, io, os::unix::fs::FileExt, sync::Arc};

use mr_plan::{Activity, Context, Failure, Result};
use mr_records::activity::doing;

/// Creates a file that disappears when it is closed.
pub type NewScratch = Arc<dyn Fn() -> Result<File> + Send + Sync>;

#[derive(Debug, Clone, Copy)]
pub struct Segment {
    offset: u64,
    length: u32,
    checksum: u32,
}

/// Creates its file when the first byte arrives.
pub struct SegmentFile {
    create: NewScratch,
    file: Option<File>,
    length: u64,
}

impl Segment {
    pub(crate) const BYTES: usize = 16;

    /// Writes each piece from `end` on, and moves `end` past them. The page cache takes one large
    /// write for much less than many small ones.
    pub(crate) fn write(file: &File, end: &mut u64, pieces: &[&[u8]]) -> Result<Vec<Self>> {
        doing(Activity::Io, || mr_files::write_all_at(file, pieces, *end))
            .context(|| "cannot write to the scratch folder")?;
        let segment = |bytes: &&[u8]| {
            let offset = std::mem::replace(end, *end + bytes.len() as u64);
            Self { offset, length: bytes.len() as u32, checksum: checksum(bytes) }
        };
        Ok(pieces.iter().map(segment).collect())
    }

    /// Appends its bytes to `out`.
    pub(crate) fn read(self, file: &File, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        out.resize(start + self.bytes(), 0);
        match doing(Activity::Io, || file.read_exact_at(&mut out[start..], self.offset)) {
            Ok(()) if checksum(&out[start..]) == self.checksum => Ok(()),
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error.into()),
            _ => Err(damaged()),
        }
    }

    pub(crate) fn bytes(self) -> usize {
        self.length as usize
    }

    pub(crate) fn end(self) -> u64 {
        self.offset.saturating_add(self.length.into())
    }

    pub(crate) fn to_bytes(self) -> [u8; Self::BYTES] {
        let rest = u128::from(self.length) | u128::from(self.checksum) << 32;
        (u128::from(self.offset) | rest << 64).to_le_bytes()
    }

    pub(crate) fn from_bytes(bytes: [u8; Self::BYTES]) -> Self {
        let bits = u128::from_le_bytes(bytes);
        Self { offset: bits as u64, length: (bits >> 64) as u32, checksum: (bits >> 96) as u32 }
    }
}

impl SegmentFile {
    pub fn new(create: NewScratch) -> Self {
        Self { create, file: None, length: 0 }
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<Segment> {
        let file = match &mut self.file {
            Some(file) => file,
            absent => absent.insert((self.create)()?),
        };
        Ok(Segment::write(file, &mut self.length, &[bytes])?[0])
    }

    /// Appends a segment of this file to `out`.
    pub fn read(&self, segment: Segment, out: &mut Vec<u8>) -> Result<()> {
        segment.read(self.file.as_ref().expect("a segment has been appended"), out)
    }

    /// Forgets every segment, so that their space is used again.
    pub(crate) fn clear(&mut self) {
        self.length = 0;
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.length
    }
}

pub(crate) fn damaged() -> Failure {
    Failure::system("a scratch file was damaged")
        .hint("check the disk, or choose another with --scratch")
}

/// Starts from a value that is not zero, so that zeros do not pass for an empty segment.
fn checksum(bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(1);
    hasher.update(bytes);
    hasher.finalize()
}
