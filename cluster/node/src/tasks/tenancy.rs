//! What one tenant has on this node from job to job: workers, and copies of modules and side files.

use std::{
    fs::File,
    io::Seek,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use dashmap::DashMap;
use mr_client::Client;
use mr_engine::workers::Workers;
use mr_model::StoredFile;
use mr_plan::Result;
use tempfile::NamedTempFile;

use crate::locked;

const WORKERS_KEPT_FOR: Duration = Duration::from_secs(60);
const COPIES_KEPT_FOR: Duration = Duration::from_secs(10 * 60);

pub struct Tenancy {
    pub workers: Arc<Workers>,
    scratch: PathBuf,
    copies: DashMap<blake3::Hash, Copy>,
}

#[derive(Clone)]
struct Copy {
    bytes: u64,
    used: Instant,
    /// With the hash of its content. Held while it is fetched, so that it is fetched once.
    file: Arc<Mutex<Option<(tempfile::TempPath, blake3::Hash)>>>,
}

/// The same for equal content in equal blocks, and for nothing else.
pub fn fingerprint(file: &StoredFile) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    file.blocks.iter().for_each(|block| _ = hasher.update(&block.hash));
    hasher.finalize()
}

impl Tenancy {
    pub fn new(workers: Arc<Workers>, scratch: PathBuf) -> Self {
        Self { workers, scratch, copies: DashMap::new() }
    }

    /// All of a file, checked. It blocks.
    pub fn open_copy(&self, client: &Client, stored: &StoredFile) -> Result<File> {
        let new = || Copy { bytes: stored.size(), used: Instant::now(), file: Arc::default() };
        let entry =
            self.copies.entry(fingerprint(stored)).and_modify(|copy| copy.used = Instant::now());
        let slot = entry.or_insert_with(new).file.clone();
        let mut copy = locked(&slot);
        let open = |path: &std::path::Path| -> Result<(File, blake3::Hash)> {
            let mut file = File::open(path)?;
            let hash = blake3::Hasher::new().update_reader(&file)?.finalize();
            Ok(file.rewind().map(|()| (file, hash))?)
        };
        if let Some((path, expected)) = &*copy
            && let Ok((file, hash)) = open(path)
            && hash == *expected
        {
            return Ok(file);
        }
        let mut fetched = NamedTempFile::new_in(&self.scratch)?;
        client.copy(stored, 0..u64::MAX, &mut fetched)?;
        let (file, hash) = open(fetched.path())?;
        *copy = Some((fetched.into_temp_path(), hash));
        Ok(file)
    }

    pub fn bytes(&self) -> u64 {
        self.copies.iter().map(|copy| copy.bytes).sum()
    }

    pub fn has_copy(&self, stored: &StoredFile) -> bool {
        self.copies.contains_key(&fingerprint(stored))
    }

    pub fn tidy(&self) {
        self.workers.retire_idle(WORKERS_KEPT_FOR);
        self.copies.retain(|_, copy| copy.used.elapsed() < COPIES_KEPT_FOR);
    }
}
