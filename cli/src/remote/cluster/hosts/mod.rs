//! A cluster on other machines, which is managed over ssh.

pub mod agent;
mod list;
mod rollout;
mod ssh;

use std::{
    fs,
    path::{Path, PathBuf},
};

use mr_model::{ClusterId, NodeId, TenantId};
use mr_net::{Credentials, Role};
use mr_node::Config;
use mr_plan::{Failure, Result};
use mr_store::disk;
use serde::{Deserialize, Serialize};

use self::{agent::Order, list::Host, ssh::on_each};
use crate::{
    home::{self, Home},
    remote::login::Login,
    show,
};

pub struct HostCluster {
    file: PathBuf,
    login: Login,
    known: Known,
}

/// What is kept between commands.
#[derive(Default, Serialize, Deserialize)]
struct Known {
    hosts: Vec<Host>,
    config: String,
    admin_token: Option<String>,
}

impl HostCluster {
    pub fn of(home: &Home) -> Result<Self> {
        let file = home.data.join("hosts.json");
        let known = home::read_json(&file)?.unwrap_or_default();
        Ok(Self { file, login: Login::of(home), known })
    }

    pub fn exists(&self) -> bool {
        !self.known.hosts.is_empty()
    }

    pub fn up(mut self, file: &Path, user: Option<&str>, config: Option<&Path>) -> Result<()> {
        let mut hosts = list::read(file, user)?;
        if let Some(config) = config {
            if Config::read(config)?.address.is_some() {
                return Err(Failure::usage("the hosts cannot all have one address")
                    .hint("take `address` out of the settings"));
            }
            self.known.config = fs::read_to_string(config)?;
        }
        for old in std::mem::take(&mut self.known.hosts) {
            match (hosts.iter_mut().find(|host| host.name == old.name), old.node) {
                (Some(host), _) => {
                    (host.node, host.user) = (old.node, host.user.take().or(old.user))
                }
                (None, Some(node)) => {
                    show::to_stderr(&format!(
                        "note: {} is not in the file, but stays until `mr cluster remove {node}`\n",
                        old.name
                    ));
                    hosts.push(old);
                }
                (None, None) => {}
            }
        }
        self.known.hosts = hosts;
        let rolled = self.roll_out();
        self.save().and(rolled)
    }

    pub fn down(mut self) -> Result<()> {
        all(on_each(&self.known.hosts, |host| host.obey_as_it_is(&Order::Stop)))?;
        // `up` logs in again, with the token as it has been renewed.
        if let Some(login) = self.own_login()?.filter(is_admin) {
            self.known.admin_token = Some(login.to_token());
            self.save().and_then(|()| self.login.remove())?;
        }
        show::to_stderr("stopped; `mr cluster up --hosts FILE` starts it again\n");
        Ok(())
    }

    /// Hosts that cannot be reached stay on the list, for another try.
    pub fn destroy(mut self) -> Result<()> {
        let results = on_each(&self.known.hosts, |host| host.obey_as_it_is(&Order::Destroy));
        if self.own_login()?.is_some() {
            self.login.remove()?;
        }
        let mut failed = results.iter().map(Result::is_err);
        self.known.hosts.retain(|_| failed.next().expect("each host has a result"));
        self.save()?;
        let hint =
            format!("run it again; to give up on those hosts, delete {}", self.file.display());
        all(results).map(drop).map_err(|failure| failure.hint(hint))
    }

    /// Clears the host of a node that has been removed, if it is one of these.
    pub fn forget(mut self, cluster: ClusterId, node: NodeId) -> Result<()> {
        if self.admin_token()?.is_none_or(|token| token.cluster() != cluster) {
            return Ok(());
        }
        for host in self.known.hosts.extract_if(.., |host| host.node == Some(node)) {
            if let Err(failure) = host.obey_as_it_is(&Order::Destroy) {
                show::to_stderr(&format!(
                    "note: its files are still on {}: {}\n",
                    host.name,
                    show::line(&failure.message)
                ));
            }
        }
        self.save()
    }

    fn admin_token(&self) -> Result<Option<Credentials>> {
        self.known.admin_token.as_deref().map(str::parse).transpose()
    }

    /// The user's login, if it is to this cluster.
    fn own_login(&self) -> Result<Option<Credentials>> {
        let cluster = self.admin_token()?.map(|token| token.cluster());
        Ok(self.login.read()?.filter(|login| Some(login.cluster()) == cluster))
    }

    fn save(&self) -> Result<()> {
        if !self.exists() {
            return if self.file.exists() { Ok(fs::remove_file(&self.file)?) } else { Ok(()) };
        }
        disk::create_folder(self.file.parent().expect("it is in a folder"))?;
        disk::replace(
            &self.file,
            &serde_json::to_vec_pretty(&self.known).expect("it is plain data"),
        )
    }
}

fn is_admin(token: &Credentials) -> bool {
    token.identity().is_ok_and(|own| matches!(own.role, Role::Tenant(TenantId::ADMIN, _)))
}

/// One failure that names every host that failed.
fn all<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    let mut failures = results.iter().filter_map(|result| result.as_ref().err());
    let Some(mut first) = failures.next().cloned() else { return results.into_iter().collect() };
    failures.for_each(|failure| first.message += &format!("\n{}", failure.message));
    Err(first)
}
