//! The state lives in memory. A restart reads the latest snapshot and applies the log after it.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
};

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use mr_model::Stored;
use mr_plan::{Failure, Result};
use mr_store::disk::{self, Reserve};
use openraft::{
    EntryPayload, RaftSnapshotBuilder, Snapshot, StoredMembership,
    storage::{EntryResponder, RaftStateMachine},
    type_config::alias::{EntryOf, LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf},
};
use serde::{Deserialize, Serialize};

use super::{Types, blocking};
use crate::{Applied, Needs, Proposal, State};

/// A snapshot is due once the log has outgrown both this and the last snapshot.
const LEAST_LOG_BYTES: usize = 2 << 20;
/// What an entry takes in the log beside its proposal.
const ENTRY_BYTES: usize = 256;

#[derive(Clone)]
pub struct Machine {
    contents: Arc<Mutex<Contents>>,
    /// The snapshot's path, and what it covers.
    saved: Arc<Mutex<(PathBuf, Option<LogIdOf<Types>>)>>,
    reserve: Arc<Reserve>,
}

pub struct Contents {
    pub state: State,
    pub needs: Needs,
    meta: SnapshotMetaOf<Types>,
    snapshot_bytes: usize,
    log_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub struct SnapshotFile {
    pub meta: SnapshotMetaOf<Types>,
    /// A sealed [`State`], which is also what a backup is.
    pub state: Bytes,
}

impl Stored for SnapshotFile {
    const NAME: &str = "snapshot";
    const VERSION: u32 = 1;
}

impl Machine {
    pub fn open(path: PathBuf, reserve: Arc<Reserve>) -> Result<Self> {
        let contents = match disk::load(&path)? {
            Some(snapshot) => Contents::of(&snapshot)?,
            None => Contents::new(State::default(), Default::default(), 0),
        };
        let saved = Arc::new(Mutex::new((path, contents.meta.last_log_id)));
        Ok(Self { contents: Arc::new(Mutex::new(contents)), saved, reserve })
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().expect("a panic ends the daemon")
    }

    /// Never over a later one, which may have been installed while this one was built.
    fn save(&self, snapshot: &SnapshotFile) -> Result<()> {
        let mut saved = self.saved.lock().expect("a panic ends the daemon");
        if snapshot.meta.last_log_id >= saved.1 {
            self.reserve.make_room(snapshot.state.len() as u64);
            disk::save(&saved.0, snapshot)?;
            saved.1 = snapshot.meta.last_log_id;
        }
        Ok(())
    }
}

impl Contents {
    fn new(state: State, meta: SnapshotMetaOf<Types>, snapshot_bytes: usize) -> Self {
        Self { needs: state.needs(), state, meta, snapshot_bytes, log_bytes: 0 }
    }

    fn of(snapshot: &SnapshotFile) -> Result<Self> {
        let state = State::unseal(&snapshot.state)?;
        if state.version > State::VERSION {
            let version = state.version;
            return Err(
                Failure::job(format!("the cluster has version {version}")).hint("upgrade mr")
            );
        }
        Ok(Self::new(state, snapshot.meta.clone(), snapshot.state.len()))
    }

    pub fn next_index(&self) -> u64 {
        self.meta.last_log_id.map_or(0, |last| last.index + 1)
    }

    /// The outer error is an entry that this program cannot read, and must not skip.
    pub fn apply(&mut self, entry: EntryOf<Types>) -> Result<Result<Applied>> {
        let mut result = Ok(Applied::Done);
        match entry.payload {
            EntryPayload::Blank => {}
            EntryPayload::Normal(sealed) => {
                result = self.state.apply(Proposal::unseal(&sealed.0)?, &mut self.needs);
                self.log_bytes += ENTRY_BYTES + sealed.0.len();
            }
            EntryPayload::Membership(membership) => {
                self.meta.last_membership = StoredMembership::new(Some(entry.log_id), membership);
            }
        }
        self.meta.last_log_id = Some(entry.log_id);
        Ok(result)
    }
}

impl RaftStateMachine<Types> for Machine {
    type SnapshotData = Bytes;
    type SnapshotBuilder = Self;

    async fn applied_state(
        &mut self,
    ) -> io::Result<(Option<LogIdOf<Types>>, StoredMembershipOf<Types>)> {
        let meta = self.contents().meta.clone();
        Ok((meta.last_log_id, meta.last_membership))
    }

    async fn apply<S>(&mut self, mut entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + Send,
    {
        while let Some((entry, responder)) = entries.try_next().await? {
            let result = self.contents().apply(entry)?;
            if let Some(responder) = responder {
                responder.send(result);
            }
        }
        Ok(())
    }

    /// On a full disk the log grows on, since a snapshot that fails stops the node.
    async fn try_create_snapshot_builder(&mut self, force: bool) -> Option<Self> {
        let Contents { snapshot_bytes, log_bytes, .. } = *self.contents();
        let is_due = log_bytes >= snapshot_bytes.max(LEAST_LOG_BYTES)
            && self.reserve.has_room((snapshot_bytes + log_bytes) as u64);
        (force || is_due).then(|| self.clone())
    }

    async fn get_snapshot_builder(&mut self) -> Self {
        self.clone()
    }

    async fn install_snapshot(
        &mut self,
        meta: &SnapshotMetaOf<Types>,
        state: Bytes,
    ) -> io::Result<()> {
        let (machine, snapshot) = (self.clone(), SnapshotFile { meta: meta.clone(), state });
        blocking(move || {
            let contents = Contents::of(&snapshot)?;
            machine.save(&snapshot)?;
            *machine.contents() = contents;
            Ok(())
        })
        .await
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<SnapshotOf<Types, Bytes>>> {
        let saved = self.saved.clone();
        let load = move || Ok(disk::load(&saved.lock().expect("a panic ends the daemon").0)?);
        Ok(blocking(load)
            .await?
            .map(|SnapshotFile { meta, state }| Snapshot { meta, snapshot: state }))
    }
}

impl RaftSnapshotBuilder<Types> for Machine {
    type SnapshotData = Bytes;

    async fn build_snapshot(&mut self) -> io::Result<SnapshotOf<Types, Bytes>> {
        let machine = self.clone();
        blocking(move || {
            let mut contents = machine.contents();
            let (state, meta) = (contents.state.clone(), contents.meta.clone());
            contents.log_bytes = 0;
            drop(contents);
            let snapshot = SnapshotFile { meta, state: state.seal().into() };
            machine.save(&snapshot)?;
            machine.contents().snapshot_bytes = snapshot.state.len();
            Ok(Snapshot { meta: snapshot.meta, snapshot: snapshot.state })
        })
        .await
    }
}
