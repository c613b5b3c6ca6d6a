//! Sockets, and the settings of TLS and QUIC.

use std::{
    io,
    net::{SocketAddr, UdpSocket},
    sync::Arc,
    time::Duration,
};

use mr_model::limits;
use mr_plan::{Context, Failure, Result};
use quinn::{
    Endpoint, EndpointConfig, MtuDiscoveryConfig, TransportConfig,
    crypto::rustls::{QuicClientConfig, QuicServerConfig},
};
use rustls::{
    RootCertStore,
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer},
    server::WebPkiClientVerifier,
};

use crate::{Credentials, Exchange, Identity, Peers, Role, protocol};

/// Larger packets overflow quinn's segmentation batches, and vanish.
const LARGEST_PACKET: u16 = 6000;
const SOCKET_BUFFER_BYTES: usize = 8 << 20;
/// A peer that is silent for this long is gone.
const IDLE_TIME: Duration = Duration::from_secs(4);
const REQUESTS_PER_CONNECTION: u32 = 1024;
/// What a peer may send that has not been read: in one request, and in all.
const STREAM_WINDOW_BYTES: u32 = 4 << 20;
const CONNECTION_WINDOW_BYTES: u32 = 32 << 20;
const TENANT_WINDOW_BYTES: u32 = 8 << 20;
const CONNECTIONS: usize = 8192;
/// Past this many handshakes, a peer first has to show that its address is its own.
const TRUSTING_HANDSHAKES: usize = 256;

/// Which of a node's two ports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Port {
    Data,
    Control,
}

/// One of a node's ports.
#[derive(Clone)]
pub struct Listener {
    endpoint: Endpoint,
    handshakes: Arc<()>,
    /// For the node's own requests.
    pub peers: Arc<Peers>,
}

/// Someone whose certificate the cluster has signed.
pub struct Visitor {
    pub identity: Identity,
    connection: quinn::Connection,
}

impl Port {
    pub fn of(self, mut node: SocketAddr) -> SocketAddr {
        node.set_port(node.port().wrapping_add(u16::from(self == Self::Control)));
        node
    }

    pub fn bind(self, node: SocketAddr) -> Result<UdpSocket> {
        let address = self.of(node);
        UdpSocket::bind(address).context(|| format!("cannot listen on UDP {address}"))
    }
}

impl Listener {
    /// The current runtime will drive it.
    pub fn new(socket: UdpSocket, port: Port, credentials: &Credentials) -> Result<Self> {
        let endpoint = endpoint(socket)?;
        let peers = Arc::new(Peers::on(endpoint.clone(), port, credentials)?);
        let listener = Self { endpoint, handshakes: Arc::default(), peers };
        listener.set_credentials(credentials)?;
        Ok(listener)
    }

    pub fn set_credentials(&self, credentials: &Credentials) -> Result<()> {
        self.endpoint.set_server_config(Some(server_config(credentials).map_err(Failure::job)?));
        self.peers.set_credentials(credentials)
    }

    /// Tells every peer that the node has stopped.
    pub async fn close(&self) {
        self.peers.close().await;
    }

    /// The next handshake, which gives a visitor if it succeeds. `None` once closed.
    pub async fn accept(&self) -> Option<impl Future<Output = Option<Visitor>> + use<>> {
        loop {
            let incoming = self.endpoint.accept().await?;
            let is_crowded = Arc::strong_count(&self.handshakes) > TRUSTING_HANDSHAKES;
            if self.endpoint.open_connections() >= CONNECTIONS {
                incoming.refuse();
            } else if is_crowded && !incoming.remote_address_validated() {
                let _ = incoming.retry();
            } else {
                let counted = self.handshakes.clone();
                return Some(async move {
                    let connection = tokio::time::timeout(IDLE_TIME, incoming).await.ok()?.ok()?;
                    drop(counted);
                    let chain =
                        connection.peer_identity()?.downcast::<Vec<CertificateDer>>().ok()?;
                    let identity = Identity::of(chain.first()?)?;
                    // If stalled requests could fill a node's, chains of writes could wait in a circle.
                    if let Role::Node(_) = identity.role {
                        connection.set_receive_window(u32::MAX.into());
                    }
                    Some(Visitor { identity, connection })
                });
            }
        }
    }
}

impl Visitor {
    /// `None` once the visitor has left.
    pub async fn next_request(&self) -> Option<Exchange> {
        let (send, receive) = self.connection.accept_bi().await.ok()?;
        let limit = match self.identity.role {
            Role::Node(_) => limits::NODE_MESSAGE_BYTES,
            Role::Invited(_) | Role::Tenant(..) => limits::REQUEST_BYTES,
        };
        Some(Exchange::new(send, receive, limit))
    }

    /// Ends the connection and every request on it.
    pub fn turn_away(&self, reason: &Failure) {
        let reason = format!("{}\n{}", reason.message, reason.hint.as_deref().unwrap_or_default());
        self.connection.close(protocol::TURNED_AWAY.into(), reason.as_bytes());
    }
}

pub(crate) fn endpoint(socket: UdpSocket) -> io::Result<Endpoint> {
    // The system may allow less, which only costs speed.
    let options = socket2::SockRef::from(&socket);
    let _ = options.set_recv_buffer_size(SOCKET_BUFFER_BYTES);
    let _ = options.set_send_buffer_size(SOCKET_BUFFER_BYTES);
    let mut config = EndpointConfig::default();
    config.max_udp_payload_size(LARGEST_PACKET).expect("it is within QUIC's bounds");
    Endpoint::new(config, None, socket, Arc::new(quinn::TokioRuntime))
}

type Settings<T> = Result<T, Box<dyn std::error::Error>>;

pub(crate) fn client_config(credentials: &Credentials) -> Settings<quinn::ClientConfig> {
    let (chain, key) = own(credentials);
    let mut tls = rustls::ClientConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_root_certificates(roots(credentials)?)
        .with_client_auth_cert(chain, key)?;
    tls.alpn_protocols = vec![protocol::VERSION.into()];
    let mut config = quinn::ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls)?));
    config.transport_config(transport(0, CONNECTION_WINDOW_BYTES));
    Ok(config)
}

fn server_config(credentials: &Credentials) -> Settings<quinn::ServerConfig> {
    let verifier = WebPkiClientVerifier::builder_with_provider(roots(credentials)?, provider());
    let (chain, key) = own(credentials);
    let mut tls = rustls::ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_client_cert_verifier(verifier.build()?)
        .with_single_cert(chain, key)?;
    tls.alpn_protocols = vec![protocol::VERSION.into()];
    // Every handshake shows a certificate, so none outlives its own.
    tls.send_tls13_tickets = 0;
    let mut config = quinn::ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls)?));
    config.transport_config(transport(REQUESTS_PER_CONNECTION, TENANT_WINDOW_BYTES));
    config.max_incoming(1024).incoming_buffer_size(64 << 10).incoming_buffer_size_total(8 << 20);
    Ok(config)
}

fn transport(requests: u32, window: u32) -> Arc<TransportConfig> {
    let mut discovery = MtuDiscoveryConfig::default();
    discovery.upper_bound(LARGEST_PACKET);
    let mut config = TransportConfig::default();
    config
        .mtu_discovery_config(Some(discovery))
        .initial_rtt(Duration::from_millis(30))
        .max_idle_timeout(Some(IDLE_TIME.try_into().expect("it is a few seconds")))
        .keep_alive_interval(Some(IDLE_TIME / 5))
        .max_concurrent_bidi_streams(requests.into())
        .max_concurrent_uni_streams(0u8.into())
        .datagram_receive_buffer_size(None)
        .stream_receive_window(STREAM_WINDOW_BYTES.into())
        .receive_window(window.into());
    Arc::new(config)
}

/// AES-128 first: it is the quickest where the processor has instructions for it.
fn provider() -> Arc<CryptoProvider> {
    use aws_lc_rs::cipher_suite::{TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256};
    let cipher_suites = vec![TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256];
    Arc::new(CryptoProvider { cipher_suites, ..aws_lc_rs::default_provider() })
}

fn roots(credentials: &Credentials) -> Settings<Arc<RootCertStore>> {
    let mut roots = RootCertStore::empty();
    roots.add(credentials.authority.clone().into())?;
    Ok(Arc::new(roots))
}

fn own(credentials: &Credentials) -> (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) {
    let key = PrivatePkcs8KeyDer::from(credentials.key.0.clone());
    (vec![credentials.certificate.clone().into()], key.into())
}
