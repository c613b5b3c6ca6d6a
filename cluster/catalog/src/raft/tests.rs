use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use mr_model::{NodeId, Stored};
use mr_store::disk::{self, Reserve};
use openraft::{
    Entry, EntryPayload, LogId, RaftLogReader, StorageError, Vote,
    storage::RaftLogStorageExt,
    testing::log::{StoreBuilder, Suite},
    type_config::alias::EntryOf,
};
use redb::{BackendError, StorageBackend};
use tempfile::TempDir;

use super::{Sealed, Types, log::Log, machine::Machine};

struct Fresh;

impl StoreBuilder<Types, Log, Machine, TempDir> for Fresh {
    async fn build(&self) -> Result<(TempDir, Log, Machine), StorageError<Types>> {
        let folder = TempDir::new().unwrap();
        let database = disk::open_database(&folder.path().join("log")).unwrap();
        let log = Log::new(database, reserve(&folder)).unwrap();
        let machine = Machine::open(folder.path().join("snapshot"), reserve(&folder)).unwrap();
        Ok((folder, log, machine))
    }
}

fn reserve(folder: &TempDir) -> Arc<Reserve> {
    Arc::new(Reserve::open(&folder.path().join("reserve"), 0).unwrap())
}

fn entry(index: u64, proposal: Vec<u8>) -> EntryOf<Types> {
    let leader =
        Vote::<openraft::type_config::alias::LeaderIdOf<Types>>::new(1, NodeId(1)).leader_id;
    Entry {
        log_id: LogId::new(leader, index),
        payload: EntryPayload::Normal(Sealed(proposal.into())),
    }
}

#[tokio::test]
async fn the_storage_passes_openrafts_suite() {
    Suite::test_all(Fresh).await.unwrap();
}

#[tokio::test]
async fn an_entry_of_a_newer_format_is_not_skipped() {
    let (_folder, _, machine) = Fresh.build().await.unwrap();
    let newer = format!("mr {} 2\n", crate::Proposal::NAME).into_bytes();
    let failure = machine.contents().apply(entry(0, newer)).unwrap_err();
    assert!(failure.message.contains("has format 2"));
    assert_eq!(machine.contents().next_index(), 0);
}

/// A disk that keeps, for each sync, what a loss of power just before it could have left.
#[derive(Debug, Clone, Default)]
struct Disk(Arc<Mutex<Platters>>);

#[derive(Debug, Default)]
struct Platters {
    written: Vec<u8>,
    synced: Vec<u8>,
    unsynced: BTreeMap<usize, Vec<u8>>,
    wrecks: Vec<Vec<u8>>,
}

impl StorageBackend for Disk {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.lock().unwrap().written.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        out.copy_from_slice(&self.0.lock().unwrap().written[offset as usize..][..out.len()]);
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.0.lock().unwrap().written.resize(len as usize, 0);
        Ok(())
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), BackendError> {
        let mut disk = self.0.lock().unwrap();
        disk.written[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        disk.unsynced.insert(offset as usize, bytes.into());
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        let Platters { written, synced, unsynced, wrecks } = &mut *self.0.lock().unwrap();
        let mut random = fastrand::Rng::with_seed(written.len() as u64 + unsynced.len() as u64);
        wrecks.push(synced.clone());
        for _ in 0..3 {
            let mut wreck = synced.clone();
            wreck.resize(written.len().max(synced.len()), 0);
            for (&offset, bytes) in unsynced.iter() {
                let place = &mut wreck[offset..][..bytes.len()];
                match random.u8(..3) {
                    0 => place.copy_from_slice(bytes),
                    1 if offset > 0 => place.fill(0),
                    _ => {}
                }
            }
            wrecks.push(wreck);
        }
        synced.clone_from(written);
        unsynced.clear();
        Ok(())
    }
}

#[tokio::test]
async fn every_acknowledged_entry_survives_an_unsynced_tail_that_is_cut_or_zeroed() {
    let folder = TempDir::new().unwrap();
    let open = |disk: Disk| {
        Log::new(redb::Builder::new().create_with_backend(disk).unwrap(), reserve(&folder)).unwrap()
    };
    let disk = Disk::default();
    let mut log = open(disk.clone());
    disk.0.lock().unwrap().wrecks.clear();
    let mut acknowledged = Vec::new();
    for index in 0..24 {
        let next = entry(index, vec![index as u8; 1 + index as usize * 1500]);
        log.blocking_append([next.clone()]).await.unwrap();
        let wrecks = std::mem::take(&mut disk.0.lock().unwrap().wrecks);
        assert!(!wrecks.is_empty(), "the entry was acknowledged without a sync");
        for written in wrecks {
            let mut restarted =
                open(Disk(Arc::new(Mutex::new(Platters { written, ..Platters::default() }))));
            let mut found = restarted.try_get_log_entries(..).await.unwrap();
            found.pop_if(|last| *last == next);
            assert!(found == acknowledged, "before entry {index}");
        }
        acknowledged.push(next);
    }
}
