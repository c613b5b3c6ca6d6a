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
    pub fn salvage(&self) -> Result<Option<State>> {
        let (log, machine) = self.open()?;
        let mut contents = machine.contents();
        for entry in log.entries(contents.next_index().., usize::MAX)? {
            drop(contents.apply(entry)?);
        }
        Ok(Some(contents.state.clone()).filter(|state| state.version > 0))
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
