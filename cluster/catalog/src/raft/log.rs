//! The Raft log and vote, in redb. Every change is synced before it is acknowledged.

use std::{
    error::Error,
    fmt::Debug,
    io,
    ops::{Bound, RangeBounds},
    sync::Arc,
};

use mr_model::Stored;
use mr_store::disk::Reserve;
use openraft::{
    LogState, RaftLogReader,
    storage::{IOFlushed, RaftLogStorage},
    type_config::alias::{EntryOf, LogIdOf, VoteOf},
};
use redb::{Database, ReadOnlyTable, ReadableDatabase, ReadableTable, Table, TableDefinition};
use serde::{Deserialize, Serialize};

use super::{Types, blocking};

/// By index.
const ENTRIES: TableDefinition<u64, &[u8]> = TableDefinition::new("entries");
/// Has one row, 0.
const HEAD: TableDefinition<u64, &[u8]> = TableDefinition::new("head");
/// What is sent to a follower at once, beyond one entry.
const MESSAGE_BYTES: usize = 2 << 20;

type Fallible<T> = Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Clone)]
pub struct Log {
    database: Arc<Database>,
    reserve: Arc<Reserve>,
}

#[derive(Serialize, Deserialize)]
struct LogEntry(EntryOf<Types>);

#[derive(Default, Serialize, Deserialize)]
pub struct Head {
    pub vote: Option<VoteOf<Types>>,
    pub last_purged: Option<LogIdOf<Types>>,
}

impl Stored for LogEntry {
    const NAME: &str = "log-entry";
    const VERSION: u32 = 1;
}

impl Stored for Head {
    const NAME: &str = "log-head";
    const VERSION: u32 = 1;
}

impl Log {
    pub fn new(database: Database, reserve: Arc<Reserve>) -> io::Result<Self> {
        let log = Self { database: Arc::new(database), reserve };
        log.change(0, |_, _| Ok(()))?;
        Ok(log)
    }

    /// Stops once it has `bytes` of them.
    pub fn entries(
        &self,
        range: impl RangeBounds<u64>,
        bytes: usize,
    ) -> io::Result<Vec<EntryOf<Types>>> {
        self.read(|table, _| {
            let (mut entries, mut left) = (Vec::new(), bytes);
            let range: (Bound<u64>, Bound<u64>) =
                (range.start_bound().cloned(), range.end_bound().cloned());
            for row in table.range(range)? {
                let (_, sealed) = row?;
                entries.push(LogEntry::unseal(sealed.value())?.0);
                let Some(rest) = left.checked_sub(sealed.value().len()) else { break };
                left = rest;
            }
            Ok(entries)
        })
    }

    /// One synced transaction, which adds about `bytes`.
    pub fn change(
        &self,
        bytes: usize,
        change: impl FnOnce(&mut Table<u64, &[u8]>, &mut Head) -> Fallible<()>,
    ) -> io::Result<()> {
        // If even the reserve is too small, the write says so.
        self.reserve.make_room(2 * bytes as u64);
        let commit = || -> Fallible<()> {
            let transaction = self.database.begin_write()?;
            let mut heads = transaction.open_table(HEAD)?;
            let mut head = read_head(&heads)?;
            change(&mut transaction.open_table(ENTRIES)?, &mut head)?;
            heads.insert(0, &*head.seal())?;
            drop(heads);
            Ok(transaction.commit()?)
        };
        commit().map_err(io::Error::other)
    }

    fn read<T>(
        &self,
        read: impl FnOnce(ReadOnlyTable<u64, &[u8]>, Head) -> Fallible<T>,
    ) -> io::Result<T> {
        let read = || {
            let transaction = self.database.begin_read()?;
            read(transaction.open_table(ENTRIES)?, read_head(&transaction.open_table(HEAD)?)?)
        };
        read().map_err(io::Error::other)
    }

    async fn change_aside(
        &self,
        bytes: usize,
        change: impl FnOnce(&mut Table<u64, &[u8]>, &mut Head) -> Fallible<()> + Send + 'static,
    ) -> io::Result<()> {
        let log = self.clone();
        blocking(move || log.change(bytes, change)).await
    }
}

fn read_head(table: &impl ReadableTable<u64, &'static [u8]>) -> Fallible<Head> {
    Ok(table.get(0)?.map(|sealed| Head::unseal(sealed.value())).transpose()?.unwrap_or_default())
}

impl RaftLogReader<Types> for Log {
    async fn try_get_log_entries<R: RangeBounds<u64> + Clone + Debug + Send>(
        &mut self,
        range: R,
    ) -> io::Result<Vec<EntryOf<Types>>> {
        self.entries(range, usize::MAX)
    }

    async fn limited_get_log_entries(
        &mut self,
        start: u64,
        end: u64,
    ) -> io::Result<Vec<EntryOf<Types>>> {
        self.entries(start..end, MESSAGE_BYTES)
    }

    async fn read_vote(&mut self) -> io::Result<Option<VoteOf<Types>>> {
        self.read(|_, head| Ok(head.vote))
    }
}

impl RaftLogStorage<Types> for Log {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        self.read(|table, head| {
            let last =
                table.last()?.map(|(_, sealed)| LogEntry::unseal(sealed.value())).transpose()?;
            let last_log_id = last.map(|entry| entry.0.log_id).or(head.last_purged);
            Ok(LogState { last_purged_log_id: head.last_purged, last_log_id })
        })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, &vote: &VoteOf<Types>) -> io::Result<()> {
        let save = move |_: &mut Table<u64, &[u8]>, head: &mut Head| {
            head.vote = Some(vote);
            Ok(())
        };
        self.change_aside(0, save).await
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = EntryOf<Types>, IntoIter: Send> + Send,
    {
        let seal = |entry: EntryOf<Types>| (entry.log_id.index, LogEntry(entry).seal());
        let sealed: Vec<_> = entries.into_iter().map(seal).collect();
        let bytes = sealed.iter().map(|(_, bytes)| bytes.len()).sum();
        self.change_aside(bytes, move |table, _| {
            Ok(sealed
                .iter()
                .try_for_each(|(index, bytes)| table.insert(index, &**bytes).map(drop))?)
        })
        .await?;
        callback.io_completed(Ok(()));
        Ok(())
    }

    async fn truncate_after(&mut self, last: Option<LogIdOf<Types>>) -> io::Result<()> {
        let first = last.map_or(0, |last| last.index + 1);
        self.change_aside(0, move |table, _| Ok(table.retain_in(first.., |_, _| false)?)).await
    }

    async fn purge(&mut self, last: LogIdOf<Types>) -> io::Result<()> {
        self.change_aside(0, move |table, head| {
            head.last_purged = Some(last);
            Ok(table.retain_in(..=last.index, |_, _| false)?)
        })
        .await
    }
}
