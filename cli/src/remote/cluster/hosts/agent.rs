//! `mr agent`: the part of `mr cluster` that runs on a host, in the folder that it was copied to.
//!
//! It reads one order and prints one answer, both as JSON, since the two ends may be of different
//! versions.

use std::{
    fs, io,
    net::IpAddr,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use mr_model::{ClusterId, Contact};
use mr_net::Credentials;
use mr_node::{Config, NodeHome};
use mr_plan::{Context, Failure, Result};
use mr_store::disk;
use serde::{Deserialize, Serialize};

use super::super::daemon::{Started, stop};
use crate::{home, show};

pub const BINARY_PREFIX: &str = "mr-";
const RECORD: &str = "record.json";
/// A node that cannot use its ports or its disks has stopped by then.
const SETTLING: Duration = Duration::from_millis(300);

#[derive(Serialize, Deserialize)]
pub enum Order {
    Report,
    /// Stops it first if it runs. A node that is no member creates a cluster, unless it is invited.
    Start {
        setup: Setup,
        invitation: Option<String>,
    },
    Stop,
    Destroy,
}

/// All that a node has to be started again for.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub binary: String,
    pub address: IpAddr,
    pub rack: Option<String>,
    pub config: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub member: Option<(ClusterId, Contact)>,
    /// Its process, and what that was started with.
    pub running: Option<(u32, Setup)>,
    /// Only the founder has it.
    pub admin_token: Option<String>,
}

/// Of the latest start.
#[derive(Serialize, Deserialize)]
struct Record {
    setup: Setup,
    /// Folders that the agent has named itself, and so may delete.
    data: Vec<PathBuf>,
}

pub fn run() -> Result<()> {
    let obey = || {
        let order = serde_json::from_reader(io::stdin()).map_err(Failure::usage)?;
        let own = std::env::current_exe()?;
        let is_copy = own
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(BINARY_PREFIX.as_bytes()));
        let is_hosts = |folder: &&Path| {
            folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"host-"))
        };
        let folder = own.parent().filter(is_hosts).filter(|_| is_copy);
        obey(folder.ok_or_else(|| Failure::usage("only `mr cluster` runs this"))?, order)
    };
    show::to_stdout(&format!("\n{}\n", serde_json::to_string(&obey()).map_err(Failure::system)?))
}

fn obey(folder: &Path, order: Order) -> Result<State> {
    let data = record(folder)?.map_or_default(|record| record.data);
    let home = &data[..data.len().min(1)];
    match order {
        Order::Report => {}
        Order::Start { setup, invitation } => {
            start(folder, &data, setup, invitation.map(|text| text.parse()).transpose()?)?
        }
        Order::Stop => stop(home)?,
        Order::Destroy => {
            stop(home)?;
            for folder in
                data.iter().map(|data| &**data).chain([folder]).filter(|folder| folder.exists())
            {
                fs::remove_dir_all(folder)
                    .context(|| format!("cannot remove {}", folder.display()))?;
            }
        }
    }
    let Some(Record { setup, data }) = record(folder)? else { return Ok(State::default()) };
    Ok(State {
        member: NodeHome::membership(&data[0])?
            .and_then(|(id, own, roster)| Some((own.cluster(), roster.contact(id)?))),
        running: NodeHome::running(&data[0]).map(|pid| (pid, setup)),
        admin_token: fs::read_to_string(data[0].join(NodeHome::ADMIN_TOKEN)).ok(),
    })
}

fn start(
    folder: &Path,
    old_data: &[PathBuf],
    setup: Setup,
    invitation: Option<Credentials>,
) -> Result<()> {
    // A running node has read its settings already.
    let config = folder.join("node.toml");
    disk::replace(&config, setup.config.as_bytes())?;
    let own_name = format!("mr-{}", folder.file_name().unwrap_or_default().display());
    let mut data: Vec<_> =
        Config::read(&config)?.data.iter().map(|disk| disk.join(&own_name)).collect();
    data.extend(data.is_empty().then(|| folder.join("data")));
    let is_member =
        old_data.first().is_some_and(|home| !matches!(NodeHome::membership(home), Ok(None)));
    if is_member && !data.starts_with(old_data) {
        return Err(Failure::usage("the settings would take a data folder from its node")
            .hint("keep the folders in `data` as they were, and add new ones at the end"));
    }
    stop(&old_data[..old_data.len().min(1)])?;

    let mut arguments =
        vec![format!("--address={}", setup.address).into(), "--config".into(), config.into()];
    arguments.extend(setup.rack.iter().map(|rack| format!("--rack={rack}").into()));
    arguments.extend(data.iter().flat_map(|data| ["--data".into(), data.into()]));
    let record = Record { setup, data };
    disk::replace(&folder.join(RECORD), &serde_json::to_vec(&record).map_err(Failure::system)?)?;
    let mut started = Started::default();
    started.spawn(folder, arguments, invitation.as_ref())?;
    let began = Instant::now();
    started.wait_for("the node to join", || {
        Ok(NodeHome::membership(&record.data[0])?.filter(|_| began.elapsed() > SETTLING))
    })?;

    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        if name.as_encoded_bytes().starts_with(BINARY_PREFIX.as_bytes())
            && name != *record.setup.binary
            && name != *own_name
        {
            fs::remove_file(folder.join(name))?;
        }
    }
    Ok(())
}

fn record(folder: &Path) -> Result<Option<Record>> {
    home::read_json(&folder.join(RECORD))
}
