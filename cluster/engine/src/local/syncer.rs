//! Syncs files while they are still being written. Writeback alone gets bytes only as far as the
//! disk's own cache, and emptying a large one would hold up the commit.

use std::{
    fs::File,
    io,
    path::Path,
    sync::Mutex,
    thread::{self, JoinHandle},
};

/// Less than this is left to the commit.
const WORTH_SYNCING: u64 = 4 << 20;

/// The latest sync. It also has the error of any before it, which the system reports only once.
#[derive(Default)]
pub struct Syncer(Mutex<Option<JoinHandle<io::Result<()>>>>);

impl Syncer {
    /// Starts on what the file has by now, unless the last sync is still under way.
    pub fn start(&self, path: &Path) {
        let mut latest = self.0.lock().expect("nothing panics while it holds the sync");
        if latest.as_ref().is_none_or(JoinHandle::is_finished)
            && path.metadata().is_ok_and(|metadata| metadata.len() >= WORTH_SYNCING)
            && let Ok(file) = File::open(path)
        {
            let before = latest.take();
            *latest = Some(thread::spawn(move || join(before).and_then(|()| file.sync_data())));
        }
    }

    /// Fails if any sync has.
    pub fn finish(&self) -> io::Result<()> {
        join(self.0.lock().expect("nothing panics while it holds the sync").take())
    }
}

fn join(sync: Option<JoinHandle<io::Result<()>>>) -> io::Result<()> {
    sync.map_or(Ok(()), |thread| thread.join().expect("syncing does not panic"))
}
