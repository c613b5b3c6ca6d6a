//! A node's first data folder: who it is, and how it came to be a member.

use std::{
    fs::{self, File, TryLockError},
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use mr_catalog::{CatalogFolder, Salvage, State};
use mr_model::{Contact, NodeId, Profile, Roster, Stored, TenantId, random_id};
use mr_net::{
    Authority, Credentials, Link, Peers, Role, new_key,
    protocol::{Join, Joined},
};
use mr_plan::{Context, Failure, Result};
use mr_store::disk::{self, Reserve};

/// Kept for the catalog, so that files can still be removed from a disk that is full.
const RESERVE_BYTES: u64 = 32 << 20;

pub struct NodeHome {
    pub path: PathBuf,
    pub reserve: Arc<Reserve>,
}

impl NodeHome {
    /// The admin's token is left in this file by whoever founds or restores the cluster, and by
    /// every leader once it has been replaced.
    pub const ADMIN_TOKEN: &str = "admin.token";

    /// Until this process ends, since threads and sockets outlive the node that they served.
    pub fn claim(path: &Path) -> Result<Self> {
        let claim = || -> Result<Self> {
            let path = std::path::absolute(path)?;
            disk::create_folder(&path)?;
            let mut lock =
                File::options().write(true).create(true).truncate(false).open(path.join("lock"))?;
            // Whoever asks if it runs holds the lock for a moment.
            let mut tries = (0..20)
                .inspect(|&tries| std::thread::sleep(tries * std::time::Duration::from_millis(2)));
            if !tries.any(|_| lock.try_lock().is_ok()) {
                return Err(Failure::job("a node is running there").hint("stop it first"));
            }
            // In place, since the disk may be full.
            writeln!(lock, "{:<10}", std::process::id())?;
            let reserve = Arc::new(Reserve::open(&path.join("reserve"), RESERVE_BYTES)?);
            std::mem::forget(lock);
            Ok(Self { path, reserve })
        };
        claim().context(|| format!("cannot use {}", path.display()))
    }

    /// The process of the node that runs there, if one does.
    pub fn running(path: &Path) -> Option<u32> {
        let lock = path.join("lock");
        let is_held =
            matches!(File::open(&lock).ok()?.try_lock_shared(), Err(TryLockError::WouldBlock));
        fs::read_to_string(lock).ok().filter(|_| is_held)?.trim().parse().ok()
    }

    /// `None` before it has become a member.
    pub fn membership(path: &Path) -> Result<Option<(NodeId, Credentials, Roster)>> {
        let Some(credentials) = disk::load::<Credentials>(&path.join("identity"))? else {
            return Ok(None);
        };
        match (credentials.identity()?.role, disk::load(&path.join("roster"))?) {
            (Role::Node(id), Some(roster)) => Ok(Some((id, credentials, roster))),
            _ => Err(Failure::job(format!("{} has lost its roster", path.display()))
                .hint("empty the folder, and let the node join anew")),
        }
    }

    pub fn catalog(&self, epoch: u64) -> CatalogFolder {
        CatalogFolder::new(&self.path, epoch, self.reserve.clone())
    }

    pub fn save_roster(&self, roster: &Roster) -> Result<()> {
        self.reserve.make_room(0);
        disk::save(&self.path.join("roster"), roster)
    }

    pub fn save_identity(&self, credentials: &Credentials) -> Result<()> {
        disk::save(&self.path.join("identity"), credentials)
    }

    pub fn save_admin_token(&self, token: &Credentials) -> Result<()> {
        disk::replace(&self.path.join(Self::ADMIN_TOKEN), (token.to_token() + "\n").as_bytes())
    }

    /// Creates a cluster of one.
    pub fn found(&self, profile: Profile) -> Result<()> {
        let mut state = State::new()?;
        let id = state.add_member(profile);
        self.lead(&state, id)?;
        self.save_identity(&state.authority.credentials(
            Role::Node(id),
            Authority::LIFE,
            Vec::new(),
        )?)
    }

    pub async fn join(&self, invitation: &Credentials, profile: Profile) -> Result<()> {
        let identity = invitation.identity()?;
        let problem = match identity.role {
            Role::Invited(_) if identity.has_expired() => Some("the invitation has expired"),
            Role::Invited(_) => None,
            _ => Some("this is a login token, not an invitation"),
        };
        if let Some(problem) = problem {
            return Err(Failure::job(problem).hint("`mr cluster invite` makes one"));
        }
        let link = Link::new(Arc::new(Peers::new(invitation)?), invitation.contacts.clone());
        let (key, public_key) = new_key();
        let Joined { certificate, roster } =
            link.ask(Join { id: random_id(), public_key, profile }).await?;
        link.peers.close().await;
        self.save_roster(&roster)?;
        let authority = invitation.authority.clone();
        self.save_identity(&Credentials { authority, certificate, key, contacts: Vec::new() })
    }

    /// Makes this node the only voter of a new epoch, with the catalog from `backup`, or else with
    /// its own copy. The other nodes follow once they hear from it.
    pub fn restore(&self, backup: Option<&[u8]>, may_be_outdated: bool) -> Result<()> {
        let (id, credentials, known) = Self::membership(&self.path)?.ok_or_else(|| {
            Failure::job(format!("{} is no node's first data folder", self.path.display()))
        })?;
        let mut state = match backup {
            Some(backup) => State::unseal(backup)?,
            None => self.salvage(known.epoch, may_be_outdated)?,
        };
        if state.authority.cluster() != credentials.cluster() {
            return Err(Failure::job("this backup is of another cluster"));
        }
        if backup.is_some() && !may_be_outdated && self.salvage(known.epoch, true).is_ok() {
            return Err(Failure::job("this node's own copy of the catalog may have later files")
                .hint("leave out --from to use that copy, or give up those files with --force"));
        }
        state.start_epoch(known);
        self.lead(&state, id)
    }

    fn salvage(&self, epoch: u64, may_be_outdated: bool) -> Result<State> {
        match self.catalog(epoch).salvage()? {
            None => Err(Failure::job("this node has never voted, so it has no copy of the catalog")
                .hint("give a backup, or restore on a node that was a voter")),
            Some(Salvage { is_outdated: true, .. }) if !may_be_outdated => Err(Failure::job(
                "this node lost its seat, so its copy of the catalog lacks what was put since",
            )
            .hint("restore on a node that was a voter to the end, or give up those files with --force")),
            Some(Salvage { state, .. }) => Ok(state),
        }
    }

    fn lead(&self, state: &State, id: NodeId) -> Result<()> {
        let roster = &state.roster;
        let own: Contact =
            roster.contact(id).ok_or_else(|| Failure::job("this node has been removed"))?;
        self.catalog(roster.epoch).found(state, own)?;
        self.save_admin_token(&state.token_for(TenantId::ADMIN)?)?;
        self.save_roster(roster)
    }
}
