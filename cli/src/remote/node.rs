//! `mr node`

use std::{io, net::SocketAddr, num::NonZero, path::PathBuf};

use bytesize::ByteSize;
use clap::Args;
use mr_node::{Config, Machine};
use mr_plan::Result;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

use super::login::read_token;
use crate::{home::Home, machine};

#[derive(Args)]
pub struct NodeArgs {
    /// A TOML file of settings; flags win over it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Join the cluster of this invitation, or - to read it from standard input [default: create a cluster]
    #[arg(
        long,
        value_name = "INVITATION",
        env = "MR_INVITATION",
        hide_env_values = true,
        allow_hyphen_values = true
    )]
    join: Option<String>,

    /// Where others reach this node; it also takes the next UDP port [default: 127.0.0.1:7470]
    #[arg(long, value_name = "HOST[:PORT]")]
    address: Option<String>,

    /// A folder for its data; repeat it for each disk [default: in MR_HOME, or the user's data folder]
    #[arg(long, value_name = "DIR")]
    data: Vec<PathBuf>,

    /// Nodes that may fail together should have the same
    #[arg(long, value_name = "NAME")]
    rack: Option<String>,

    /// How many tasks run at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    slots: Option<NonZero<u16>>,

    /// What its tasks may use together [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = mr_plan::parse_size)]
    memory: Option<u64>,

    /// Serve /metrics and /health here, over HTTP and with no login [default: off]
    #[arg(long, value_name = "IP:PORT")]
    metrics: Option<SocketAddr>,

    /// How many nodes share this machine's cores and memory
    #[arg(long, value_name = "N", default_value = "1")]
    share: NonZero<u16>,
}

pub fn run(args: NodeArgs) -> Result<()> {
    let mut config = args.config.as_deref().map(Config::read).transpose()?.unwrap_or_default();
    config.address = args.address.or(config.address);
    config.rack = args.rack.unwrap_or(config.rack);
    config.metrics = args.metrics.or(config.metrics);
    config.slots = args.slots.or(config.slots);
    config.memory = args.memory.map(ByteSize).or(config.memory);
    if !args.data.is_empty() {
        config.data = args.data;
    } else if config.data.is_empty() {
        config.data.push(Home::find()?.data.join("node"));
    }
    let invitation =
        args.join.as_deref().filter(|text| !text.is_empty()).map(read_token).transpose()?;

    // Openraft tells of every message that a dead node does not answer.
    let filter = Targets::new().with_target("mr", Level::INFO);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let lines =
        if config.json_log { lines.json().flatten_event(true).boxed() } else { lines.boxed() };
    tracing_subscriber::registry().with(lines).with(filter).init();

    machine::allow_many_files();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    machine::return_idle_memory();
    let machine = Machine {
        worker: (std::env::current_exe()?, vec!["worker".into(), "--nice".into()]),
        cores: machine::cores().min(u16::MAX.into()) as u16,
        memory: machine::task_memory()?,
        nodes: args.share.get(),
    };
    mr_node::run(config, machine, invitation)
}
