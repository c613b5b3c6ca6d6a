//! Small blocks share one database, so that a batch costs one sync and none takes a whole page.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, RwLock},
};

use mr_model::{Block, BlockKey, TenantId};
use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition};

use crate::disk::{self, Reserve};

/// From the tenant and the length, both big-endian, and the hash, to the content.
const BLOCKS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("blocks");

pub fn fits(key: BlockKey) -> bool {
    key.block.len <= 16 << 10
}

pub struct SmallBlocks {
    path: PathBuf,
    /// `None` after a write has failed, since redb then has to be opened again.
    database: RwLock<Option<Database>>,
    reserve: Arc<Reserve>,
}

impl SmallBlocks {
    pub fn open(
        folder: &Path,
        reserve: Arc<Reserve>,
        mut found: impl FnMut(BlockKey),
    ) -> io::Result<Self> {
        let small =
            Self { path: folder.join("small-blocks"), database: RwLock::new(None), reserve };
        small.with(|database| {
            let table = match database.begin_read()?.open_table(BLOCKS) {
                Err(redb::TableError::TableDoesNotExist(_)) => return Ok(()),
                opened => opened?,
            };
            for entry in table.iter()? {
                decode(entry?.0.value()).into_iter().for_each(&mut found);
            }
            Ok(())
        })?;
        Ok(small)
    }

    pub fn get(&self, key: BlockKey) -> io::Result<Vec<u8>> {
        let content = self.with(|database| {
            let table = database.begin_read()?.open_table(BLOCKS)?;
            Ok(table.get(&*encode(key))?.map(|content| content.value().to_vec()))
        })?;
        content.ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    /// All or nothing, and synced.
    pub fn change(&self, added: &[(BlockKey, Vec<u8>)], removed: &[BlockKey]) -> io::Result<()> {
        if added.is_empty() && removed.is_empty() {
            return Ok(());
        }
        // Removing copies pages before it frees any.
        self.reserve.make_room(removed.len() as u64 * 8192);
        self.with(|database| {
            let mut transaction = database.begin_write()?;
            // Or after a crash redb checks every page, and one damaged block keeps all locked away.
            transaction.set_quick_repair(true);
            let mut table = transaction.open_table(BLOCKS)?;
            for (key, content) in added {
                table.insert(&*encode(*key), &**content)?;
            }
            for key in removed {
                table.remove(&*encode(*key))?;
            }
            drop(table);
            Ok(transaction.commit()?)
        })
    }

    fn with<T>(&self, work: impl FnOnce(&Database) -> Result<T, redb::Error>) -> io::Result<T> {
        const POISONED: &str = "a panic ends the daemon";
        let result = loop {
            if let Some(database) = &*self.database.read().expect(POISONED) {
                break work(database);
            }
            if let closed @ None = &mut *self.database.write().expect(POISONED) {
                *closed = Some(disk::open_database(&self.path)?);
            }
        };
        if let Err(redb::Error::Io(_) | redb::Error::PreviousIo) = result {
            self.database.write().expect(POISONED).take();
        }
        result.map_err(io::Error::other)
    }
}

fn encode(BlockKey { tenant, block }: BlockKey) -> Vec<u8> {
    [&tenant.0.to_be_bytes()[..], &block.len.to_be_bytes(), &block.hash].concat()
}

fn decode(bytes: &[u8]) -> Option<BlockKey> {
    let (tenant, rest) = bytes.split_first_chunk()?;
    let (len, hash) = rest.split_first_chunk()?;
    let block = Block { hash: hash.try_into().ok()?, len: u32::from_be_bytes(*len) };
    Some(block.of(TenantId(u64::from_be_bytes(*tenant))))
}
