//! Stored files as workers read them: through descriptors, a checked stretch at a time.

use std::{
    fs::File,
    io::{Seek, Write},
    ops::Range,
    path::{Path, PathBuf},
    pin::pin,
};

use dashmap::DashMap;
use futures_util::TryStreamExt;
use mr_engine::local::Elsewhere;
use mr_model::StoredFile;
use mr_plan::{Failure, FileId, Result, Window};

use crate::Client;

/// Stored files that tasks on a user's own machine read in place.
pub struct Borrowed {
    pub client: Client,
    scratch: PathBuf,
    pub files: DashMap<FileId, StoredFile>,
}

impl Client {
    /// How far to read ahead, where that is likely to be used.
    pub const WINDOW_BYTES: u64 = 4 << 20;

    /// The block's own file if this node has it, or else a copy in `scratch`. It blocks.
    pub fn window(
        &self,
        file: &StoredFile,
        wanted: Range<u64>,
        scratch: &Path,
    ) -> Result<(File, Window)> {
        if let (Some((key, part)), Some((_, store))) =
            (file.blocks_of(wanted.clone()).next(), &self.own)
            && let span = key.covering(part.clone())
            && let Some(handle) = store.open_checked(&span)
        {
            self.meter.count(part.len() as u64, false);
            let origin = wanted.start - u64::from(part.start);
            let [start, end] =
                [span.range().start, span.range().end].map(|at| origin + u64::from(at));
            return Ok((handle, Window { start, end, origin }));
        }
        let mut handle = tempfile::tempfile_in(scratch)?;
        let length = self.copy(file, wanted.clone(), &mut handle)?;
        handle.rewind()?;
        Ok((
            handle,
            Window { start: wanted.start, end: wanted.start + length, origin: wanted.start },
        ))
    }

    /// Returns how much the file had of `range`. It blocks.
    pub fn copy(&self, file: &StoredFile, range: Range<u64>, to: &mut impl Write) -> Result<u64> {
        let mut to = std::io::BufWriter::new(to);
        self.wait(async {
            let (mut pieces, mut length) = (pin!(self.read(file.blocks_of(range))), 0);
            while let Some(piece) = pieces.try_next().await? {
                to.write_all(&piece)?;
                length += piece.len() as u64;
            }
            Ok(to.flush().map(|()| length)?)
        })
    }
}

impl Borrowed {
    pub fn new(client: Client, scratch: PathBuf) -> Self {
        Self { client, scratch, files: DashMap::new() }
    }
}

impl Elsewhere for Borrowed {
    fn open(&self, id: FileId, wanted: Range<u64>) -> Result<(File, Window)> {
        let file = self.files.get(&id).ok_or_else(|| Failure::system("a file is not known"))?;
        let wanted = wanted.start..wanted.end.max(wanted.start + Client::WINDOW_BYTES);
        self.client.window(&file, wanted, &self.scratch)
    }
}
