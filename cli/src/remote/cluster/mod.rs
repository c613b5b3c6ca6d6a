//! `mr cluster`

mod daemon;
mod hosts;
mod local;
pub mod status;

use std::{fs, num::NonZero, path::PathBuf, time::Duration};

use clap::{ArgGroup, Args, Subcommand};
use mr_client::Client;
use mr_model::NodeId;
use mr_net::protocol::{Backup, Invite, RemoveNode};
use mr_node::NodeHome;
use mr_plan::{Context, Failure, Result};

pub use self::hosts::agent;
use self::{hosts::HostCluster, local::LocalCluster};
use super::Remote;
use crate::{
    home::Home,
    show::{self, Progress, confirm},
};

#[derive(Subcommand)]
pub enum ClusterCommand {
    /// Start a cluster, or start it again with its data, and log in
    #[command(
        after_help = "Examples:\n  mr cluster up --local 3\n  mr cluster up --hosts hosts.txt --user ada"
    )]
    Up(UpArgs),

    /// Show the nodes, and the health of the blocks
    #[command(after_help = "Example:\n  mr cluster status --json")]
    Status {
        /// Report in JSON
        #[arg(long)]
        json: bool,
    },

    /// Stop the cluster that `up` started, and keep its data
    #[command(after_help = "Example:\n  mr cluster down")]
    Down,

    /// Stop the cluster that `up` started, and delete its data
    #[command(after_help = "Example:\n  mr cluster destroy --yes")]
    Destroy {
        /// Do not ask first
        #[arg(short, long)]
        yes: bool,
    },

    /// Print an invitation, with which nodes can join
    #[command(
        after_help = "Example:\n  mr cluster invite | ssh newhost mr node --address newhost --join -"
    )]
    Invite {
        /// How long it is good for
        #[arg(long, value_name = "TIME", default_value = "1h", value_parser = humantime::parse_duration)]
        valid: Duration,
    },

    /// Move a node's blocks to the others, and then take it out of the cluster
    #[command(after_help = "Example:\n  mr cluster remove 4")]
    Remove {
        /// Its id, as `mr cluster status` shows it
        node: u64,
        /// Do not wait for its blocks, even if it has the last copy of some
        #[arg(long)]
        force: bool,
    },

    /// Save the catalog: all names, tenants and keys, but no blocks
    #[command(after_help = "Example:\n  mr cluster backup catalog.backup")]
    Backup { file: PathBuf },

    /// Revive a cluster that has lost most of its voters, on one node that is stopped
    #[command(after_help = "Example:\n  mr cluster restore --data /var/lib/mr")]
    Restore {
        /// That node's first data folder
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
        /// A backup; files that were put after it are lost [default: the node's own copy of the catalog]
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        /// Go on though a later catalog is known of
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
#[command(group = ArgGroup::new("place").args(["local", "hosts"]).required(true))]
pub struct UpArgs {
    /// Run this many nodes on this machine, on loopback
    #[arg(long, value_name = "N", conflicts_with = "user")]
    local: Option<NonZero<u8>>,

    /// Run a node on each host of this file, over ssh; run it again to add or upgrade hosts
    #[arg(long, value_name = "FILE")]
    hosts: Option<PathBuf>,

    /// Who to log in as on the hosts [default: as before, or as ssh is set up]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,

    /// A TOML file of settings for every node, which is kept for later starts
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn run(command: ClusterCommand) -> Result<()> {
    let local = || Home::find().map(LocalCluster::of);
    let hosts = || HostCluster::of(&Home::find()?);
    let taken = |place| {
        Err(Failure::job(format!("`mr cluster up` has started a cluster {place} already"))
            .hint("destroy that first, or set MR_HOME to another folder for this one"))
    };
    match command {
        ClusterCommand::Up(UpArgs { local: Some(_), .. }) if hosts()?.exists() => {
            taken("on other hosts")
        }
        ClusterCommand::Up(UpArgs { local: Some(count), config, .. }) => {
            local()?.up(count.get().into(), config.as_deref())
        }
        ClusterCommand::Up(_) if local()?.check_exists().is_ok() => taken("on this machine"),
        ClusterCommand::Up(UpArgs { hosts: file, user, config, .. }) => hosts()?.up(
            &file.expect("one of the two is required"),
            user.as_deref(),
            config.as_deref(),
        ),
        ClusterCommand::Down if hosts()?.exists() => hosts()?.down(),
        ClusterCommand::Destroy { yes } if hosts()?.exists() => {
            confirm("Delete the cluster and every file in it from all its hosts?", yes)?;
            hosts()?.destroy()
        }
        ClusterCommand::Status { json } => {
            Remote::run(async |client| status::show(client, json).await)
        }
        ClusterCommand::Down => local()?.down(),
        ClusterCommand::Destroy { yes } => {
            let local = local()?;
            local.check_exists()?;
            confirm("Delete the local cluster and every file in it?", yes)?;
            local.destroy()
        }
        ClusterCommand::Invite { valid } => {
            let invitation = Remote::run(async |client| client.ask(Invite { life: valid }).await)?;
            show::token(&invitation)
        }
        ClusterCommand::Remove { node, force } => {
            let cluster = Remote::run(async |client| remove(client, NodeId(node), force).await)?;
            hosts()?.forget(cluster, NodeId(node))?;
            local()?.forget(cluster, NodeId(node))
        }
        ClusterCommand::Backup { file } => {
            mr_store::disk::replace(&file, &Remote::run(async |client| client.ask(Backup).await)?)?;
            show::to_stderr("saved; it holds the cluster's keys, so keep it private\n");
            Ok(())
        }
        ClusterCommand::Restore { data, from, force } => {
            let read = |path: PathBuf| {
                fs::read(&path).context(|| format!("cannot read {}", path.display()))
            };
            NodeHome::claim(&data)?.restore(from.map(read).transpose()?.as_deref(), force)?;
            show::to_stderr("restored; start this node, and the others will follow it\n");
            Ok(())
        }
    }
}

async fn remove(client: &Client, node: NodeId, is_forced: bool) -> Result<mr_model::ClusterId> {
    let cluster = client.ask(mr_net::protocol::Status).await?.cluster;
    let (progress, mut most) = (Progress::start(false), 0);
    while let Some(left) = client.ask(RemoveNode { node, is_forced }).await? {
        most = left.max(most);
        progress.show_count(&format!("draining node {node}"), "blocks", most - left, most);
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    progress.end();
    show::to_stderr(&format!("removed node {node}\n"));
    Ok(cluster)
}
