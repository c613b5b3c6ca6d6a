//! A file that is read twice, to hash it and to send it, and has to stay the same meanwhile.

use std::{
    fs::{File, Metadata},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use mr_files::Stamp;
use mr_plan::{Context, Failure, Result};

/// How much is read at once.
pub const STRIDE: u32 = 1 << 20;

pub struct Source {
    pub file: File,
    name: String,
    opened: Metadata,
    /// Its path, if the node's own store may take it away.
    pub spare: Option<PathBuf>,
}

impl Source {
    pub fn new(file: File, name: String) -> Result<Self> {
        Ok(Self { opened: file.metadata()?, file, name, spare: None })
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).context(|| format!("cannot read {}", path.display()))?;
        Self::new(file, path.display().to_string())
    }

    pub fn spare(path: &Path) -> Result<Self> {
        Ok(Self { spare: Some(path.into()), ..Self::open(path)? })
    }

    /// `None` for a pipe or a device.
    pub fn length(&self) -> Option<u64> {
        self.opened.is_file().then_some(self.opened.len())
    }

    pub fn strides(
        self: &Arc<Self>,
        start: u64,
        len: u32,
    ) -> impl Iterator<Item = io::Result<Bytes>> + use<> {
        let source = self.clone();
        (0..len).step_by(STRIDE as usize).map(move |at| {
            let length = (len - at).min(STRIDE) as usize;
            let bytes = mr_files::read_at(&source.file, start + u64::from(at), length)
                .or_else(|error| source.check_unchanged().and(Err(error.into())))
                .context(|| source.unreadable())?;
            Ok(bytes.into())
        })
    }

    pub fn is_unchanged(&self) -> io::Result<bool> {
        Ok(Stamp::of(&self.file.metadata()?) == Stamp::of(&self.opened))
    }

    pub fn check_unchanged(&self) -> Result<()> {
        // The store adds an outline to a file that it takes.
        if self.spare.is_some() || self.is_unchanged()? {
            return Ok(());
        }
        Err(Failure::job(format!("{} changed while it was being sent", self.name))
            .hint("send a copy, or pipe the file in"))
    }

    pub fn unreadable(&self) -> String {
        format!("cannot read {}", self.name)
    }
}
