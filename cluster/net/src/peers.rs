//! Connections to nodes, made when they are first needed and kept while they work.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket},
    sync::{Arc, RwLock},
    time::{Duration, Instant},
};

use dashmap::DashMap;
use mr_model::{Contact, limits};
use mr_plan::{Failure, Result};
use quinn::{ClientConfig, Connection, Endpoint};
use tokio::sync::Mutex;

use crate::{
    Answer, Credentials, Exchange, Port, Refusal,
    endpoint::{client_config, endpoint},
    identity::server_name,
    protocol::Call,
};

const CONNECT_TIME: Duration = Duration::from_secs(2);

pub struct Peers {
    endpoint: Endpoint,
    port: Port,
    config: RwLock<ClientConfig>,
    connections: DashMap<Contact, Arc<Mutex<Option<LatestTry>>>>,
}

/// What came of it, and when.
type LatestTry = (Answer<Connection>, Instant);

impl Peers {
    /// For a client. A cluster that is all on loopback is reached from there.
    pub fn new(credentials: &Credentials) -> Result<Self> {
        let addresses = || credentials.contacts.iter().map(|contact| contact.address.ip());
        let is_local = addresses().all(|address| address.is_loopback());
        let own: IpAddr = match (addresses().any(|address| address.is_ipv6()), is_local) {
            (true, true) => Ipv6Addr::LOCALHOST.into(),
            (true, false) => Ipv6Addr::UNSPECIFIED.into(),
            (false, true) => Ipv4Addr::LOCALHOST.into(),
            (false, false) => Ipv4Addr::UNSPECIFIED.into(),
        };
        Self::on(endpoint(UdpSocket::bind((own, 0))?)?, Port::Data, credentials)
    }

    pub(crate) fn on(endpoint: Endpoint, port: Port, credentials: &Credentials) -> Result<Self> {
        let config = RwLock::new(client_config(credentials).map_err(Failure::job)?);
        Ok(Self { endpoint, port, config, connections: DashMap::new() })
    }

    pub(crate) fn set_credentials(&self, credentials: &Credentials) -> Result<()> {
        let config = client_config(credentials).map_err(Failure::job)?;
        *self.config.write().expect("nothing panics while it holds the settings") = config;
        self.connections.clear();
        Ok(())
    }

    pub async fn call<C: Call>(&self, node: Contact, request: C) -> Answer<C::Reply> {
        Ok(self.start(node, request).await?.0)
    }

    /// Sends a request, and returns its first reply and the exchange for what follows.
    pub async fn start<C: Call>(&self, node: Contact, request: C) -> Answer<(C::Reply, Exchange)> {
        let start = async {
            let mut exchange = self.open(node).await?;
            // A node that stops reading has sent its reason.
            let sent = exchange.send(&request.into()).await;
            let reply = exchange.answer().await?;
            sent.map(|()| (reply, exchange))
        };
        start.await.map_err(|refusal| refusal.by(node))
    }

    /// A stream on which nothing has been said yet.
    pub async fn open(&self, node: Contact) -> Answer<Exchange> {
        let connection = self.connection(node).await?;
        let opened = tokio::time::timeout(crate::exchange::PATIENCE, connection.open_bi()).await;
        let (send, receive) = opened.map_err(|_| Refusal::unavailable("it is too busy"))??;
        Ok(Exchange::new(send, receive, limits::NODE_MESSAGE_BYTES))
    }

    /// Tells every peer, so that none has to wait to find out.
    pub async fn close(&self) {
        self.endpoint.close(0u8.into(), b"");
        // Enough to send that once. `wait_idle` would add three probe timeouts to every command.
        tokio::time::sleep(Duration::from_millis(1)).await;
    }

    async fn connection(&self, node: Contact) -> Answer<Connection> {
        let (asked, slot) = (Instant::now(), self.connections.entry(node).or_default().clone());
        let mut latest = slot.lock().await;
        match &*latest {
            Some((Ok(connection), _)) if connection.close_reason().is_none() => {
                Ok(connection.clone())
            }
            // Those who waited for a try share its failure.
            Some((Err(refusal), ended)) if *ended > asked => Err(refusal.clone()),
            _ => latest.insert((self.connect(node).await, Instant::now())).0.clone(),
        }
    }

    async fn connect(&self, node: Contact) -> Answer<Connection> {
        let config =
            self.config.read().expect("nothing panics while it holds the settings").clone();
        let (address, name) = (self.port.of(node.address), server_name(node.id));
        let connecting = self.endpoint.connect_with(config, address, &name);
        let connected =
            tokio::time::timeout(CONNECT_TIME, connecting.map_err(Refusal::unavailable)?);
        Ok(connected.await.unwrap_or(Err(quinn::ConnectionError::TimedOut))?)
    }
}
