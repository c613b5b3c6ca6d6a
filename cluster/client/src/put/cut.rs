//! Cuts files into blocks and hashes them, on a thread of its own.

use std::{
    io::{self, BufReader, Read},
    path::Path,
    sync::Arc,
};

use bytes::Bytes;
use mr_model::{Block, Layout, Outline, Outliner, Piece, StorePath, TenantId};
use mr_plan::{Context, Failure, Result};
use tokio::sync::mpsc;

use super::{
    Content, Item,
    source::{STRIDE, Source},
};

/// A batch ends at the first of these that it reaches.
const BATCH_BYTES: u64 = 8 << 20;
const BATCH_BLOCKS: usize = 2048;
const BATCH_NAME_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Batch {
    pub pieces: Vec<Piece>,
    pub blocks: Vec<Arc<Cut>>,
}

/// A block that is ready to be sent.
pub struct Cut {
    pub outline: Outline,
    body: Body,
}

/// A block of more than one stride is not kept in memory, but read again when it is sent.
enum Body {
    Memory(Bytes),
    File(Arc<Source>, u64),
}

struct Cutter {
    tenant: TenantId,
    batches: mpsc::Sender<Result<Batch>>,
    batch: Batch,
    bytes: u64,
    blocks: usize,
    name_bytes: usize,
    /// Of the latest file, if it has to match one.
    checksum: Option<crc32fast::Hasher>,
}

pub fn start(
    mut items: impl Iterator<Item = Result<Item>> + Send + 'static,
    tenant: TenantId,
) -> mpsc::Receiver<Result<Batch>> {
    let (batches, receiver) = mpsc::channel(1);
    let batch = Batch::default();
    let mut cutter =
        Cutter { tenant, batches, batch, bytes: 0, blocks: 0, name_bytes: 0, checksum: None };
    std::thread::spawn(move || {
        // An end that is taken for the last batch's would commit half of the files.
        let all = std::panic::AssertUnwindSafe(|| {
            items.try_for_each(|item| cutter.add(item?)).and_then(|()| cutter.flush())
        });
        if let Err(failure) = std::panic::catch_unwind(all).unwrap_or(Err(Failure::interrupted())) {
            let _ = cutter.batches.blocking_send(Err(failure));
        }
    });
    receiver
}

impl Cutter {
    fn add(&mut self, item: Item) -> Result<()> {
        let (path, content, layout) = match item {
            Item::Folder(path) => return self.start_piece(Piece::Folder(path)),
            Item::File(path, content, layout) => (path, content, layout),
        };
        let (owner, copies) = match &content {
            Content::Stored(file) => (file.owner, file.copies),
            _ => (self.tenant, layout.copies),
        };
        self.start_piece(Piece::File { path, owner, copies, blocks: Vec::new() })?;
        match content {
            Content::Stored(file) => file.blocks.into_iter().try_for_each(|block| self.name(block)),
            Content::Stream(stream) => self.add_stream(stream, layout),
            Content::Open(file, name) => self.add_file(Source::new(file, name)?, layout),
            Content::Path(path) => self.add_file(Source::open(&path)?, layout),
            Content::Written(path, expected) => {
                self.checksum = Some(crc32fast::Hasher::new());
                self.add_file(Source::spare(&path)?, layout)?;
                if self.checksum.take().map(crc32fast::Hasher::finalize) == Some(expected) {
                    return Ok(());
                }
                Err(Failure::system(format!("{} is not as it was written", path.display())))
            }
        }
    }

    fn add_file(&mut self, source: Source, layout: Layout) -> Result<()> {
        let Some(length) = source.length() else {
            return self.add_stream(&source.file, layout).context(|| source.unreadable());
        };
        let (source, step) = (Arc::new(source), layout.block_size);
        if length.min(step.into()) <= STRIDE.into() {
            self.add_stream(&source.file, layout).context(|| source.unreadable())?;
            return source.check_unchanged();
        }
        for offset in (0..length).step_by(step as usize) {
            let len = (length - offset).min(step.into()) as u32;
            let mut outliner = Outliner::new(len);
            for bytes in source.strides(offset, len) {
                let bytes = bytes?;
                self.sum(&bytes);
                outliner.push(&bytes);
            }
            self.push(Cut {
                outline: outliner.finish(),
                body: Body::File(source.clone(), offset),
            })?;
        }
        source.check_unchanged()
    }

    fn add_stream(&mut self, stream: impl Read, layout: Layout) -> Result<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let mut content = Vec::new();
            if (&mut stream).take(layout.block_size.into()).read_to_end(&mut content)? == 0 {
                return Ok(());
            }
            self.sum(&content);
            self.push(Cut { outline: Outline::of(&content), body: Body::Memory(content.into()) })?;
        }
    }

    fn sum(&mut self, bytes: &[u8]) {
        if let Some(checksum) = &mut self.checksum {
            checksum.update(bytes);
        }
    }

    fn push(&mut self, cut: Cut) -> Result<()> {
        let block = cut.outline.block;
        self.bytes += u64::from(block.len);
        self.batch.blocks.push(Arc::new(cut));
        self.name(block)
    }

    /// Adds a block to the latest file.
    fn name(&mut self, block: Block) -> Result<()> {
        let Some(Piece::File { path, owner, copies, blocks }) = self.batch.pieces.last_mut() else {
            unreachable!("a file has been started");
        };
        blocks.push(block);
        self.blocks += 1;
        if self.bytes < BATCH_BYTES && self.blocks < BATCH_BLOCKS {
            return Ok(());
        }
        let rest =
            Piece::File { path: path.clone(), owner: *owner, copies: *copies, blocks: vec![] };
        self.flush()?;
        self.batch.pieces.push(rest);
        Ok(())
    }

    fn start_piece(&mut self, piece: Piece) -> Result<()> {
        if self.name_bytes >= BATCH_NAME_BYTES {
            self.flush()?;
        }
        let (Piece::Folder(path) | Piece::File { path, .. }): &Piece = &piece;
        self.name_bytes += StorePath::as_str(path).len() + 16;
        self.batch.pieces.push(piece);
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        // The rest of a file that turned out to have ended.
        let is_spent = self.name_bytes == 0 && self.blocks == 0;
        (self.bytes, self.blocks, self.name_bytes) = (0, 0, 0);
        let batch = std::mem::take(&mut self.batch);
        if is_spent {
            return Ok(());
        }
        self.batches.blocking_send(Ok(batch)).map_err(|_| Failure::interrupted())
    }
}

impl Cut {
    /// The block as it travels.
    pub fn wire(&self) -> Box<dyn Iterator<Item = io::Result<Bytes>> + Send> {
        let outline = std::iter::once(Ok(Bytes::copy_from_slice(self.outline.as_bytes())));
        match &self.body {
            Body::Memory(content) => Box::new(outline.chain([Ok(content.clone())])),
            Body::File(source, offset) => {
                Box::new(outline.chain(source.strides(*offset, self.outline.block.len)))
            }
        }
    }

    /// A file that the store may take: it holds this block alone, and is unchanged since its hash.
    pub fn spare_file(&self) -> Option<&Path> {
        let Body::File(source, _) = &self.body else { return None };
        let is_whole = source.length() == Some(self.outline.block.len.into());
        source.spare.as_deref().filter(|_| is_whole && source.is_unchanged().unwrap_or(false))
    }

    /// Whether [`Cut::wire`] waits for a disk.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.body, Body::File(..))
    }

    pub fn check_unchanged(&self) -> Result<()> {
        if let Body::File(source, _) = &self.body { source.check_unchanged() } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use std::{fs::File, time::SystemTime};

    use super::*;

    #[test]
    fn a_file_that_has_changed_since_its_hash_is_not_spare() {
        let (file, content) = (tempfile::NamedTempFile::new().unwrap(), vec![7; 2 << 20]);
        std::fs::write(&file, &content).unwrap();
        let written = Content::Written(file.path().into(), crc32fast::hash(&content));
        let item = Item::File("mr:/part".parse().unwrap(), written, Layout::default());
        let mut batches = start([Ok(item)].into_iter(), TenantId::ADMIN);
        let cut = batches.blocking_recv().unwrap().unwrap().blocks.remove(0);
        assert!(batches.blocking_recv().is_none());

        assert_eq!(cut.spare_file(), Some(file.path()));
        File::open(&file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(cut.spare_file(), None);
    }
}
