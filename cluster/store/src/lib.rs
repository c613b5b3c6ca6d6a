//! The blocks on one node's disks.
//!
//! A block is checked as it arrives, and is synced before [`Store::write`] returns or any report
//! mentions it. An unclean stop loses only half-written blocks, which the next start clears away,
//! and the knowledge of which copies were found damaged.

pub mod disk;
mod folder;
mod small;
#[cfg(test)]
mod tests;
mod write;

use std::{
    collections::BTreeMap,
    io::{self, Cursor, Read, Seek, SeekFrom},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, RwLock},
};

use mr_keeper::Holdings;
use mr_model::{
    BlockKey, BlockReport, CHUNK_BYTES, Generation, Outline, Reign, Session, Span, random_id,
};
use mr_plan::{Context, Result};
use tokio::sync::Notify;

use crate::{disk::Reserve, folder::Folder, small::SmallBlocks};
pub use crate::{
    folder::Owner,
    write::{Pieces, WriteError},
};

pub struct Store {
    /// The first also holds the small blocks.
    folders: Vec<Folder>,
    small: SmallBlocks,
    holdings: Mutex<Holdings>,
    /// Deletes hold it alone, so that none comes between a copy and its new generation.
    changing: RwLock<()>,
    news: Notify,
}

impl Store {
    /// Blocks leave `keep_free` bytes of each disk alone.
    pub fn open(
        paths: &[PathBuf],
        owner: Owner,
        keep_free: u64,
        reserve: Arc<Reserve>,
    ) -> Result<Self> {
        let mut holdings = Holdings::new(owner.cluster, random_id());
        let mut open = |path: &PathBuf| -> Result<Folder> {
            let folder = Folder::open(path, owner, keep_free)?;
            folder.scan(|key| holdings.record(key, false))?;
            Ok(folder)
        };
        let named =
            |path: &PathBuf| open(path).context(|| format!("cannot use {}", path.display()));
        let folders = paths.iter().map(named).collect::<Result<_>>()?;
        let small = SmallBlocks::open(&paths[0], reserve, |key| holdings.record(key, false))
            .context(|| format!("cannot open the small blocks in {}", paths[0].display()))?;
        let (holdings, changing, news) = (Mutex::new(holdings), RwLock::new(()), Notify::new());
        Ok(Self { folders, small, holdings, changing, news })
    }

    /// Whether it holds a copy that is not known to be damaged.
    pub fn has(&self, key: BlockKey) -> bool {
        self.holdings().get(key).is_some_and(|held| !held.is_damaged)
    }

    /// A span as it travels: the outline, then the content. Whoever reads it checks it.
    pub fn read(&self, span: &Span) -> io::Result<Box<dyn Read + Send>> {
        let (key, range) = (span.key, span.range());
        if small::fits(key) {
            return Ok(Box::new(Cursor::new(self.small.get(key)?).take(range.len() as u64)));
        }
        Ok(Box::new(read_span(span, self.open_block(key)?)?))
    }

    /// Reads the whole copy. If that is sound, no delete that was ordered before can remove it.
    pub fn check(&self, key: BlockKey) -> bool {
        let Some(before) = self.holdings().get(key) else { return false };
        let is_sound = self.verify(&key.whole(), &mut |_| {}).is_ok();
        let _no_deletes = self.changing.read();
        self.update(|holdings| match holdings.get(key) {
            Some(now) if is_sound || now.generation == before.generation => {
                if !is_sound {
                    tracing::warn!(block = %key.block, "a copy is damaged");
                }
                holdings.record(key, !is_sound);
                is_sound
            }
            // It has been deleted, or written anew.
            now => now.is_some_and(|now| !now.is_damaged),
        })
    }

    /// Hands over a span's content as it is checked. `false` if there is no sound copy of it.
    pub fn read_checked(&self, span: &Span, mut take: impl FnMut(&[u8])) -> bool {
        let is_sound = self.has(span.key) && self.verify(span, &mut take).is_ok();
        if !is_sound && self.has(span.key) {
            self.check(span.key);
        }
        is_sound
    }

    /// The block's own file, if it has one and this span of it is sound.
    pub fn open_checked(&self, span: &Span) -> Option<std::fs::File> {
        // Opened first, since a damaged copy may be replaced at any time.
        let mut file = self.open_block(span.key).ok().filter(|_| self.has(span.key))?;
        let checked = read_span(span, &mut file).map_err(WriteError::Disk);
        let is_sound =
            checked.and_then(|mut source| receive(span, &mut source, |_| Ok(()))).is_ok();
        (is_sound && file.rewind().is_ok()).then_some(file)
    }

    /// Obeys those that still apply.
    pub fn delete(&self, orders: &[(BlockKey, Reign, Generation)]) -> io::Result<()> {
        let changing = self.changing.write();
        let doomed: Vec<BlockKey> = self.update(|holdings| {
            orders.iter().for_each(|(key, ..)| holdings.mention(*key));
            let apply =
                orders.iter().filter(|(key, reign, at)| holdings.may_delete(*key, *reign, *at));
            apply.map(|(key, ..)| *key).collect()
        });
        let (small, large): (Vec<_>, Vec<_>) = doomed.iter().partition(|key| small::fits(**key));
        let mut discarded = Vec::new();
        for key in large {
            for folder in &self.folders {
                discarded.extend(folder.discard(key)?);
            }
            self.update(|holdings| holdings.forget(key));
        }
        self.small.change(&[], &small)?;
        self.update(|holdings| small.iter().for_each(|key| holdings.forget(*key)));
        // Freeing a large file takes a while, and no one has to wait for that.
        drop(changing);
        drop(discarded);
        Ok(())
    }

    /// Room for further blocks.
    pub fn free(&self) -> u64 {
        let devices = self.folders.iter().map(|folder| (folder.device, folder.room()));
        BTreeMap::from_iter(devices).values().sum()
    }

    /// Up to `limit` blocks in order, from the one after `key`.
    pub fn blocks_after(&self, key: Option<BlockKey>, limit: usize) -> Vec<BlockKey> {
        self.holdings().after(key).take(limit).collect()
    }

    pub fn report(&self) -> BlockReport {
        let free = self.free();
        self.holdings().report(free)
    }

    /// Takes the leader's answer to the latest report.
    pub fn answered(&self, answer: Result<(), Session>) {
        self.update(|holdings| match answer {
            Ok(()) => holdings.acknowledge(),
            Err(session) => holdings.start_over(session),
        });
    }

    /// Has the next report say how these stand.
    pub fn mention(&self, keys: &[BlockKey]) {
        self.update(|holdings| keys.iter().for_each(|key| holdings.mention(*key)));
    }

    /// Waits until there is something to report.
    pub async fn news(&self) {
        while !self.holdings().has_news() {
            self.news.notified().await;
        }
    }

    fn verify(&self, span: &Span, take: &mut impl FnMut(&[u8])) -> Result<(), WriteError> {
        let mut source = self.read(span).map_err(WriteError::Disk)?;
        let keep = |chunk: &[u8]| {
            take(chunk);
            Ok(())
        };
        receive(span, &mut source, keep).map(drop)
    }

    fn open_block(&self, key: BlockKey) -> io::Result<std::fs::File> {
        let mut found = self.folders.iter().map(|folder| std::fs::File::open(folder.path_of(key)));
        found.find(Result::is_ok).unwrap_or_else(|| Err(io::ErrorKind::NotFound.into()))
    }

    fn update<T>(&self, change: impl FnOnce(&mut Holdings) -> T) -> T {
        let result = change(&mut self.holdings());
        self.news.notify_one();
        result
    }

    fn holdings(&self) -> MutexGuard<'_, Holdings> {
        self.holdings.lock().expect("a panic ends the daemon")
    }
}

fn read_span<F: Read + Seek>(span: &Span, mut file: F) -> io::Result<impl Read + use<F>> {
    let (key, range) = (span.key, span.range());
    let mut outline = vec![0; key.block.outline_bytes()];
    file.seek(SeekFrom::Start(key.bytes()))?;
    file.read_exact(&mut outline)?;
    file.seek(SeekFrom::Start(range.start.into()))?;
    Ok(Cursor::new(outline).chain(file.take(range.len() as u64)))
}

/// Takes a span from `source`, and hands each chunk to `keep` once it has been checked.
fn receive(
    span: &Span,
    source: &mut impl Read,
    mut keep: impl FnMut(&[u8]) -> io::Result<()>,
) -> Result<Outline, WriteError> {
    let (key, range) = (span.key, span.range());
    let mut buffer = vec![0; key.block.outline_bytes()];
    source.read_exact(&mut buffer).map_err(WriteError::Source)?;
    let damaged = |_| WriteError::Damaged(key);
    let outline = Outline::from_bytes(key.block, &buffer).map_err(damaged)?;
    for offset in range.clone().step_by(CHUNK_BYTES as usize) {
        buffer.resize((range.end - offset).min(CHUNK_BYTES) as usize, 0);
        source.read_exact(&mut buffer).map_err(WriteError::Source)?;
        outline.check(offset, &buffer).map_err(damaged)?;
        keep(&buffer).map_err(WriteError::Disk)?;
    }
    Ok(outline)
}
