//! From settings to a running node, and back.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs},
    sync::Arc,
};

use mr_client::Client;
use mr_engine::workers::WorkerCommand;
use mr_http::Server;
use mr_model::{Contact, Profile};
use mr_net::{Credentials, Link, Listener, Port, protocol::Describe};
use mr_plan::{Failure, Result};
use mr_store::{Owner, Store};
use tokio::{
    runtime::Builder,
    signal::unix::{SignalKind, signal},
    sync::watch,
    task::JoinSet,
};

use crate::{
    Config, Node, NodeHome, door, heartbeat, leader, locked, metrics, tasks::Tasks, upkeep,
};

/// What a node has, unless its settings say otherwise.
pub struct Machine {
    pub worker: WorkerCommand,
    pub cores: u16,
    pub memory: u64,
    /// How many nodes share those.
    pub nodes: u16,
}

/// Returns after SIGTERM or SIGINT, or if the node cannot go on.
pub fn run(config: Config, machine: Machine, invitation: Option<Credentials>) -> Result<()> {
    let runtime = |name: &str, builder: &mut Builder| {
        builder.thread_name(name).max_blocking_threads(u16::MAX.into()).enable_all().build()
    };
    let data = runtime("data", &mut Builder::new_multi_thread())?;
    let control = runtime("control", Builder::new_multi_thread().worker_threads(1))?;

    let home = NodeHome::claim(&config.data[0])?;
    let before = NodeHome::membership(&home.path)?;
    let old_address = before.as_ref().and_then(|(id, _, roster)| roster.contact(*id));
    let address = address(config.address.as_deref(), old_address.map(|old| old.address))?;
    let sockets = [Port::Data.bind(address)?, Port::Control.bind(address)?];
    let http = config.metrics.map(Server::bind).transpose()?;
    let tasks = Tasks::new(&home.path, machine.worker)?;
    let profile = Profile {
        address,
        rack: config.rack.clone(),
        data_dir: home.path.display().to_string(),
        slots: config.slots.map_or(machine.cores.div_ceil(machine.nodes), u16::from),
        shared_cores: (config.slots.is_none() && machine.nodes > 1).then_some(machine.cores),
        memory: config.memory.map_or(machine.memory / u64::from(machine.nodes), |memory| memory.0),
        is_confined: tasks.can_confine()?,
    };
    match (&before, &invitation) {
        (Some((_, own, _)), Some(invitation)) if own.cluster() != invitation.cluster() => {
            return Err(Failure::job(format!(
                "{} belongs to another cluster",
                home.path.display()
            ))
            .hint("give the node an empty folder"));
        }
        (Some(_), _) => {}
        (None, Some(invitation)) => data.block_on(home.join(invitation, profile.clone()))?,
        (None, None) => {
            home.found(profile.clone())?;
            let token = home.path.join(NodeHome::ADMIN_TOKEN);
            tracing::info!("created a cluster; to log in, run: mr login - < {}", token.display());
        }
    }

    let (id, credentials, roster) =
        NodeHome::membership(&home.path)?.expect("it has become a member");
    let owner = Owner { cluster: credentials.cluster(), node: id };
    let store =
        Arc::new(Store::open(&config.data, owner, config.keep_free.0, home.reserve.clone())?);
    let [data_socket, control_socket] = sockets;
    let control_port =
        control.block_on(async { Listener::new(control_socket, Port::Control, &credentials) })?;
    let result = data.block_on(async {
        let data_port = Listener::new(data_socket, Port::Data, &credentials)?;
        let link = Arc::new(Link::new(data_port.peers.clone(), Vec::new()));
        let node = Arc::new(Node {
            contact: Contact { id, address },
            config,
            home,
            credentials,
            roster: watch::Sender::new(Arc::new(roster)),
            adopting: Default::default(),
            client: Client::in_node(link, id, store.clone()),
            store,
            control_link: Link::new(control_port.peers.clone(), Vec::new()),
            data: data_port,
            control: control_port,
            announced: Default::default(),
            answered: Default::default(),
            data_runtime: data.handle().clone(),
            catalog: Default::default(),
            leader: Default::default(),
            gates: Default::default(),
            writers: Default::default(),
            metrics: Default::default(),
            tasks,
        });
        node.refresh_contacts();
        tracing::info!(node = %id, %address, cluster = %owner.cluster, confined = profile.is_confined, "started");
        serve(&node, profile, http, control.handle()).await
    });
    control.shutdown_background();
    data.shutdown_background();
    result
}

async fn serve(
    node: &Arc<Node>,
    profile: Profile,
    http: Option<Server>,
    control: &tokio::runtime::Handle,
) -> Result<()> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let description = Describe {
        profile,
        block_size: node.config.block_size.map(|size| size.0 as u32),
        copies: node.config.copies,
    };
    let mut duties = JoinSet::new();
    duties.spawn_on(leader::vote_and_lead(node.clone()), control);
    duties.spawn_on(heartbeat::beat(node.clone(), description), control);
    duties.spawn_on(door::open(node.clone(), Port::Control), control);
    duties.spawn(door::open(node.clone(), Port::Data));
    duties.spawn(upkeep::scrub(node.clone()));
    duties.spawn(upkeep::tidy(node.clone()));
    if let Some(server) = http {
        duties.spawn(metrics::serve(node.clone(), server));
    }
    let result = tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        Some(ended) = duties.join_next() => Err(ended.unwrap_or_else(Failure::system)),
    };

    let leader = locked(&node.leader).clone();
    if let Some(leader) = leader.filter(|_| result.is_ok()) {
        leader.step_down().await;
    }
    duties.shutdown().await;
    node.data.close().await;
    node.control.close().await;
    node.tasks.close();
    let catalog = locked(&node.catalog).take();
    if let Some(catalog) = catalog {
        catalog.stop().await;
    }
    tracing::info!("stopped");
    result
}

fn address(given: Option<&str>, before: Option<SocketAddr>) -> Result<SocketAddr> {
    let Some(given) = given else {
        return Ok(before.unwrap_or((Ipv4Addr::LOCALHOST, Config::PORT).into()));
    };
    let has_port = given.parse::<IpAddr>().is_err() && given.contains(':');
    let found =
        if has_port { given.to_socket_addrs() } else { (given, Config::PORT).to_socket_addrs() };
    let found =
        found.map_err(|error| Failure::usage(format!("`{given}` is no address: {error}")))?;
    (found.filter(|address| {
        !address.ip().is_unspecified() && (1..u16::MAX).contains(&address.port())
    }))
    .min_by_key(SocketAddr::is_ipv6)
    .ok_or_else(|| {
        Failure::usage(format!("other nodes cannot reach `{given}`"))
            .hint("give this machine's own name or address, and a port from 1 to 65534")
    })
}
