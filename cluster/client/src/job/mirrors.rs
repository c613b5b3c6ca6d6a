//! Copies of other nodes' map outputs. A mirror is as long as its original, and has holes where
//! other reducers' shares would be, so a reducer reads it as it would the original.

use std::{
    collections::HashSet,
    fs::File,
    io,
    os::unix::fs::FileExt,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use dashmap::DashMap;
use mr_model::Contact;
use mr_net::{
    Answer, Exchange, Peers, Refusal,
    protocol::{FetchShuffle, Shuffled},
};
use mr_plan::{Cause, Failure, FileId, FileRef, Result};
use tokio::sync::Mutex;

use crate::blocking;

const MAPS_PER_REQUEST: usize = 256;

pub struct Mirrors {
    folder: PathBuf,
    /// The reducers whose share of each is here.
    present: DashMap<FileId, Arc<Mutex<HashSet<u32>>>>,
    moved: AtomicU64,
}

impl Mirrors {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, present: DashMap::new(), moved: AtomicU64::new(0) }
    }

    pub fn path(&self, file: FileId) -> PathBuf {
        self.folder.join(file.0.to_string())
    }

    /// Fetches what is not here yet. Maps have to be in the order of their tasks.
    pub async fn fetch(&self, peers: &Peers, holder: Contact, wanted: &FetchShuffle) -> Result<()> {
        for maps in wanted.maps.chunks(MAPS_PER_REQUEST) {
            let mut lacking = Vec::new();
            for map in maps {
                let slot = self.present.entry(map.id).or_default().clone();
                let present = slot.lock_owned().await;
                if !wanted.reducers.iter().all(|reducer| present.contains(reducer)) {
                    lacking.push((map, present));
                }
            }
            let Some((first, _)) = lacking.first() else { continue };
            let maps = lacking.iter().map(|(map, _)| FileRef::clone(map)).collect();
            let request = FetchShuffle { maps, reducers: wanted.reducers.clone(), ..*wanted };
            let ((), mut exchange) =
                peers.start(holder, request).await.map_err(|refusal| lost(first, refusal))?;
            for (map, mut present) in lacking {
                let received = self.receive(map, present.is_empty(), &mut exchange).await;
                received.map_err(|refusal| lost(map, refusal.by(holder)))?;
                present.extend(&wanted.reducers);
            }
        }
        Ok(())
    }

    pub fn forget(&self, file: FileId) {
        self.present.remove(&file);
    }

    /// The bytes that have arrived since the last call.
    pub fn take_moved(&self) -> u64 {
        self.moved.swap(0, Relaxed)
    }

    async fn receive(&self, map: &FileRef, is_new: bool, exchange: &mut Exchange) -> Answer<()> {
        let file =
            File::options().write(true).create(is_new).truncate(false).open(self.path(map.id));
        let file = Arc::new(file.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Refusal::unavailable("its copy is gone"),
            _ => error.into(),
        })?);
        if is_new {
            file.set_len(map.len)?;
        }
        loop {
            let (offset, bytes, unpacked) = match exchange.receive().await? {
                Shuffled::End => return Ok(()),
                Shuffled::Lost => return Err(Refusal::unavailable("it is missing or damaged")),
                Shuffled::Plain { offset, length } => {
                    (offset, exchange.receive_exactly(length as usize).await?, None)
                }
                Shuffled::Zstd { offset, length, packed } => {
                    (offset, packed, Some(length as usize))
                }
            };
            self.moved.fetch_add(bytes.len() as u64, Relaxed);
            let file = file.clone();
            blocking(move || match unpacked {
                Some(length) => file.write_all_at(&zstd::bulk::decompress(&bytes, length)?, offset),
                None => file.write_all_at(&bytes, offset),
            })
            .await?;
        }
    }
}

fn lost(map: &FileRef, refusal: Refusal) -> Failure {
    match refusal {
        Refusal::Unavailable(reason) => {
            Failure::new(Cause::Lost(map.id), format!("cannot fetch a map's output: {reason}"))
        }
        Refusal::Failed(failure) => failure,
    }
}
