//! Calls on files that std lacks.

use std::{
    fs::{File, Metadata},
    io::{self, IoSlice},
    ops::Range,
    time::SystemTime,
};

/// A file's size and time, which show whether it has been written to since.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp(u64, Option<SystemTime>);

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.len(), metadata.modified().ok())
    }
}

/// As `read_exact_at`, but into memory that need not be cleared first.
pub fn read_at(file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    while bytes.len() < length {
        let at = offset + bytes.len() as u64;
        let read = || rustix::io::pread(file, rustix::buffer::spare_capacity(&mut bytes), at);
        if rustix::io::retry_on_intr(read)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    bytes.truncate(length);
    Ok(bytes)
}

/// Writes the pieces one after the other, in as few calls as it can.
pub fn write_all_at(file: &File, pieces: &[&[u8]], mut offset: u64) -> io::Result<()> {
    let mut slices: Vec<_> =
        pieces.iter().filter(|piece| !piece.is_empty()).map(|piece| IoSlice::new(piece)).collect();
    let mut left = slices.as_mut_slice();
    while !left.is_empty() {
        let written = rustix::io::retry_on_intr(|| rustix::io::pwritev(file, left, offset))?;
        if written == 0 {
            return Err(io::ErrorKind::WriteZero.into());
        }
        offset += written as u64;
        IoSlice::advance_slices(&mut left, written);
    }
    Ok(())
}

/// Has the disk start on these bytes, so that the sync has little to wait for. Those that it has
/// already leave the page cache.
pub fn start_writeback(file: &File, bytes: Range<u64>) {
    // On Linux this advice starts writeback without waiting, and keeps pages that are dirty.
    #[cfg(target_os = "linux")]
    if let Some(length) = std::num::NonZero::new(bytes.end - bytes.start) {
        let _ = rustix::fs::fadvise(file, bytes.start, Some(length), rustix::fs::Advice::DontNeed);
    }
}
