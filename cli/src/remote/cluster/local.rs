//! A cluster of daemons on this machine. Each has a folder `node-N`, with its log in it.

use std::{
    fs,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
    time::Duration,
};

use mr_model::{ClusterId, Liveness, NodeId, TenantId};
use mr_net::{
    Credentials, Port, Role,
    protocol::{ClusterStatus, Invite, Status},
};
use mr_node::{Config, NodeHome};
use mr_plan::{Context, Failure, Result};
use mr_store::disk;

use super::{
    daemon::{Started, stop},
    status::{self, has_its_voters},
};
use crate::{
    home::Home,
    remote::{Remote, login::Login},
    show,
};

const INVITATION_LIFE: Duration = Duration::from_mins(10);

pub struct LocalCluster {
    folder: PathBuf,
    login: Login,
}

impl LocalCluster {
    pub fn of(home: Home) -> Self {
        Self { folder: home.data.join("cluster"), login: Login::of(&home) }
    }

    /// Starts the nodes that it has, and adds others until there are `count`.
    pub fn up(&self, count: usize, config: Option<&Path>) -> Result<()> {
        disk::create_folder(&self.folder)?;
        if let Some(config) = config {
            Config::read(config)?;
            disk::replace(&self.config(), &fs::read(config)?)?;
        }
        let mut started = Started::default();
        let (members, unfinished): (Vec<_>, Vec<_>) = self
            .nodes()?
            .into_iter()
            .partition(|node| !matches!(NodeHome::membership(node), Ok(None)));
        unfinished.iter().try_for_each(|node| {
            stop(std::slice::from_ref(node)).and_then(|()| Ok(fs::remove_dir_all(node)?))
        })?;
        let count = count.max(members.len());
        for node in members.iter().filter(|node| NodeHome::running(node).is_none()) {
            self.start(&mut started, node, count, None, None)?;
        }
        if members.is_empty() {
            let founder = self.add(&mut started, count, None)?;
            let token = fs::read(founder.join(NodeHome::ADMIN_TOKEN))?;
            disk::replace(&self.folder.join(NodeHome::ADMIN_TOKEN), &token)?;
        }

        let token = self.admin_token()?;
        let client = &Remote::with(&token)?.client;
        let missing = count - members.len().max(1);
        if missing > 0 {
            let invitation = client.wait(client.ask(Invite { life: INVITATION_LIFE }));
            let invitation = started.check().and(invitation)?;
            (0..missing)
                .try_for_each(|_| self.add(&mut started, count, Some(&invitation)).map(drop))?;
        }
        let own = self.nodes()?;
        let status = started.wait_for("the nodes to report", || {
            let status = client.wait(client.ask(Status))?;
            Ok(is_ready(&status, &own).then_some(status))
        })?;
        self.login.replace(&token)?;
        show::to_stderr(&status::text(&status));
        Ok(())
    }

    pub fn down(&self) -> Result<()> {
        self.check_exists()?;
        let nodes = self.nodes()?;
        stop(&nodes)?;
        // `up` logs in again. A tenant's token could not be brought back.
        self.log_out(|role| matches!(role, Role::Tenant(TenantId::ADMIN, _)))?;
        let count = nodes.len().max(1);
        show::to_stderr(&format!("stopped; `mr cluster up --local {count}` starts it again\n"));
        Ok(())
    }

    pub fn destroy(&self) -> Result<()> {
        stop(&self.nodes()?)?;
        self.log_out(|_| true)?;
        fs::remove_dir_all(&self.folder)
            .context(|| format!("cannot remove {}", self.folder.display()))
    }

    /// Deletes the folder of a node that has been removed, if it is one of these.
    pub fn forget(&self, cluster: ClusterId, node: NodeId) -> Result<()> {
        for folder in self.nodes()? {
            if NodeHome::membership(&folder)?
                .is_some_and(|(id, own, _)| (own.cluster(), id) == (cluster, node))
            {
                stop(std::slice::from_ref(&folder))?;
                fs::remove_dir_all(folder)?;
            }
        }
        Ok(())
    }

    pub fn check_exists(&self) -> Result<()> {
        let none = || Failure::job("`mr cluster up` has started no cluster from here");
        self.folder.exists().ok_or_else(none)
    }

    fn config(&self) -> PathBuf {
        self.folder.join("node.toml")
    }

    fn nodes(&self) -> Result<Vec<PathBuf>> {
        let entries =
            fs::read_dir(&self.folder).into_iter().flatten().collect::<Result<Vec<_>, _>>()?;
        let nodes = entries
            .iter()
            .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"node-"));
        Ok(nodes.map(fs::DirEntry::path).collect())
    }

    /// The latest, with the nodes as they know each other now.
    fn admin_token(&self) -> Result<Credentials> {
        let read = |folder: &Path| -> Result<Credentials> {
            let path = folder.join(NodeHome::ADMIN_TOKEN);
            fs::read_to_string(&path).context(|| format!("cannot read {}", path.display()))?.parse()
        };
        let left_by_leaders = self.nodes()?.into_iter().filter_map(|node| read(&node).ok());
        let mut token = left_by_leaders.fold(read(&self.folder)?, |one, other| {
            std::cmp::max_by_key(other, one, Credentials::login)
        });
        let memberships =
            self.nodes()?.into_iter().filter_map(|node| NodeHome::membership(&node).ok()?);
        token.contacts = memberships.filter_map(|(id, _, roster)| roster.contact(id)).collect();
        Ok(token)
    }

    fn log_out(&self, which: impl Fn(Role) -> bool) -> Result<()> {
        match (self.login.read(), self.admin_token()) {
            (Ok(Some(login)), Ok(own))
                if login.cluster() == own.cluster() && which(login.identity()?.role) =>
            {
                self.login.remove()
            }
            _ => Ok(()),
        }
    }

    /// Returns the new node's folder once it is a member.
    fn add(
        &self,
        started: &mut Started,
        count: usize,
        invitation: Option<&Credentials>,
    ) -> Result<PathBuf> {
        let mut folders = (1..).map(|number| self.folder.join(format!("node-{number}")));
        let folder = folders.find(|folder| !folder.exists()).expect("the numbers do not end");
        disk::create_folder(&folder)?;
        self.start(started, &folder, count, Some(self.free_address()?), invitation)?;
        started.wait_for("a node to join", || NodeHome::membership(&folder))?;
        Ok(folder)
    }

    fn free_address(&self) -> Result<SocketAddr> {
        let host = self
            .config()
            .exists()
            .then(|| Config::read(&self.config()))
            .transpose()?
            .and_then(|config| config.address);
        let host = host.map_or(Ok(IpAddr::from(Ipv4Addr::LOCALHOST)), |host| host.parse());
        let host = host.map_err(|_| {
            Failure::usage("the address of a local cluster is an IP address with no port")
        })?;
        // Below the ports that the system hands out.
        let mut addresses =
            (0..1000).map(|_| SocketAddr::new(host, 2 * fastrand::u16(10_000..16_000)));
        let address = addresses
            .find(|&address| Port::Data.bind(address).and(Port::Control.bind(address)).is_ok());
        address.ok_or_else(|| Failure::system(format!("no UDP port is free on {host}")))
    }

    fn start(
        &self,
        started: &mut Started,
        folder: &Path,
        count: usize,
        address: Option<SocketAddr>,
        invitation: Option<&Credentials>,
    ) -> Result<()> {
        let before = || {
            Some(NodeHome::membership(folder).ok()??).and_then(|(id, _, roster)| roster.contact(id))
        };
        let mut arguments = vec![format!("--share={count}").into(), "--data".into(), folder.into()];
        arguments.extend(
            address
                .or(before().map(|own| own.address))
                .map(|address| format!("--address={address}").into()),
        );
        if self.config().exists() {
            arguments.extend(["--config".into(), self.config().into()]);
        }
        started.spawn(folder, arguments, invitation)
    }
}

/// All of its own are live, and they have their seats, so that any one of them may now be lost.
fn is_ready(status: &ClusterStatus, own: &[PathBuf]) -> bool {
    let live = status.nodes.iter().filter(|node| node.liveness == Liveness::Live);
    let is_live = |folder: &PathBuf| live.clone().any(|node| node.pid == NodeHome::running(folder));
    // The report of another that is down is not worth waiting for.
    let is_counting =
        status.health.is_waiting_for_reports && live.clone().count() == status.nodes.len();
    own.iter().all(is_live) && has_its_voters(status) && !is_counting
}
