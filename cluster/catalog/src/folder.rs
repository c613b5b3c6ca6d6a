//! The catalog on a node's disk: founding it, opening it, and salvaging it.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use mr_model::{Contact, Stored};
use mr_plan::{Context, Result};
use mr_store::disk::{self, Reserve};
use openraft::{LogId, Membership, SnapshotMeta, StoredMembership, Vote};
use serde::{Deserialize, Serialize};

use crate::{
    State,
    raft::{
        Address,
        log::Log,
        machine::{Machine, SnapshotFile},
    },
};

/// A node's catalog of one epoch. A restore starts a new epoch, and the old one's log is void.
pub struct CatalogFolder {
    path: PathBuf,
    pub(crate) epoch: u64,
    reserve: Arc<Reserve>,
}

/// What a restore can take from a node.
pub struct Salvage {
    pub state: State,
    /// The node has heard of entries that it lacks.
    pub is_outdated: bool,
}

/// How long the cluster's log was at some time, at least.
#[derive(Serialize, Deserialize)]
struct LogLength(u64);

impl Stored for LogLength {
    const NAME: &str = "log-length";
    const VERSION: u32 = 1;
}

impl CatalogFolder {
    const PREFIX: &str = "catalog-";

    pub fn new(data: &Path, epoch: u64, reserve: Arc<Reserve>) -> Self {
        Self { path: data.join(format!("{}{epoch}", Self::PREFIX)), epoch, reserve }
    }

    /// Makes `state` the catalog, with `voter` as its only voter.
    pub fn found(&self, state: &State, voter: Contact) -> Result<()> {
        disk::empty_folder(&self.path)?;
        let vote = Vote::new(1, voter.id);
        let first = Some(LogId::new(vote.leader_id, 0));
        let voters = Membership::from(BTreeMap::from([(voter.id, Address(voter.address))]));
        let last_membership = StoredMembership::new(first, voters);
        let meta = SnapshotMeta { last_log_id: first, last_membership };
        disk::save(
            &self.path.join("snapshot"),
            &SnapshotFile { meta, state: state.seal().into() },
        )?;
        Ok(self.open()?.0.change(0, |_, head| {
            (head.vote, head.last_purged) = (Some(vote), first);
            Ok(())
        })?)
    }

    /// The state after the whole log, since the lost voters may have committed its end.
    /// `None` for a node that has never voted.
    pub fn salvage(&self) -> Result<Option<Salvage>> {
        let (log, machine) = self.open()?;
        let mut contents = machine.contents();
        for entry in log.entries(contents.next_index().., usize::MAX)? {
            drop(contents.apply(entry)?);
        }
        let (state, is_outdated) =
            (contents.state.clone(), self.known_length()? > contents.next_index());
        Ok((state.version > 0).then_some(Salvage { state, is_outdated }))
    }

    pub(crate) fn known_length(&self) -> Result<u64> {
        Ok(disk::load(&self.path.join(LogLength::NAME))?.map_or(0, |LogLength(length)| length))
    }

    pub(crate) fn set_known_length(&self, length: u64) -> Result<()> {
        disk::save(&self.path.join(LogLength::NAME), &LogLength(length))
    }

    pub(crate) fn open(&self) -> Result<(Log, Machine)> {
        let open = || -> Result<_> {
            disk::create_folder(&self.path)?;
            let log = Log::new(disk::open_database(&self.path.join("log"))?, self.reserve.clone())?;
            Ok((log, Machine::open(self.path.join("snapshot"), self.reserve.clone())?))
        };
        open().context(|| format!("cannot open {}", self.path.display()))
    }

    pub(crate) fn remove_earlier(&self) -> Result<()> {
        for entry in fs::read_dir(self.path.parent().expect("it is in the data folder"))? {
            let entry = entry?;
            let name = entry.file_name();
            let epoch =
                name.to_str().and_then(|name| name.strip_prefix(Self::PREFIX)?.parse().ok());
            if epoch.is_some_and(|epoch: u64| epoch < self.epoch) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        Ok(())
    }
}
