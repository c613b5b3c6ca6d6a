//! A small read-only HTTP server, for the dashboard and for a node's metrics.

use std::{
    net::{self, SocketAddr},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use http_body_util::Full;
use hyper::{
    Method,
    body::Incoming,
    header::{HeaderName, HeaderValue},
    server::conn::http1,
    service::service_fn,
};
pub use hyper::{StatusCode, header, http::request::Parts as Request};
use hyper_util::rt::{TokioIo, TokioTimer};
use mr_plan::{Failure, Result};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};

/// Further ones wait, so that visitors cannot use up a node's descriptors.
const CONNECTIONS: usize = 64;
const HEADER_BYTES: usize = 64 << 10;
/// For a request's head to arrive.
const PATIENCE: Duration = Duration::from_secs(5);
/// Also ends a connection whose other side has stopped reading.
const CONNECTION_LIFE: Duration = Duration::from_secs(120);

pub struct Server {
    listener: net::TcpListener,
    pub address: SocketAddr,
}

pub struct Response(hyper::Response<Full<Bytes>>);

impl Server {
    /// Port 0 is any that is free.
    pub fn bind(address: SocketAddr) -> Result<Self> {
        let listener = net::TcpListener::bind(address).map_err(|error| {
            Failure::system(format!("cannot listen on {address}: {error}"))
                .hint("give an address of this machine, and a port that is free")
        })?;
        listener.set_nonblocking(true)?;
        Ok(Self { address: listener.local_addr()?, listener })
    }

    /// Answers GET and HEAD, one request on each connection. Ends only if it cannot start.
    pub async fn serve<A, F>(self, answer: A) -> Failure
    where
        A: Fn(Request) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Response> + Send + 'static,
    {
        let listener = match TcpListener::from_std(self.listener) {
            Ok(listener) => listener,
            Err(error) => return error.into(),
        };
        let seats = Arc::new(Semaphore::new(CONNECTIONS));
        loop {
            let seat = seats.clone().acquire_owned().await;
            let Ok((stream, _)) = listener.accept().await else {
                // The process is short of descriptors, or the visitor has left.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let answer = answer.clone();
            tokio::spawn(async move {
                let _ = timeout(CONNECTION_LIFE, attend(stream, answer)).await;
                drop(seat);
            });
        }
    }
}

impl Response {
    pub fn new(status: StatusCode, media_type: &str, body: impl Into<Bytes>) -> Self {
        let mut response = hyper::Response::new(Full::new(body.into()));
        *response.status_mut() = status;
        Self(response)
            .with(header::CONTENT_TYPE, &format!("{media_type}; charset=utf-8"))
            .with(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
            .with(header::CACHE_CONTROL, "no-store")
    }

    pub fn line(status: StatusCode, text: &str) -> Self {
        Self::new(status, "text/plain", format!("{text}\n"))
    }

    /// For values that `mr` has chosen.
    pub fn with(mut self, name: HeaderName, value: &str) -> Self {
        self.0.headers_mut().insert(name, HeaderValue::from_str(value).expect("it is plain text"));
        self
    }
}

async fn attend<F: Future<Output = Response>>(
    stream: TcpStream,
    answer: impl Fn(Request) -> F,
) -> hyper::Result<()> {
    let service = service_fn(|request: hyper::Request<Incoming>| {
        let is_reading = matches!(*request.method(), Method::GET | Method::HEAD);
        let answer = is_reading.then(|| answer(request.into_parts().0));
        async {
            let response = match answer {
                Some(answer) => answer.await,
                None => Response::line(StatusCode::METHOD_NOT_ALLOWED, "this can only be read")
                    .with(header::ALLOW, "GET, HEAD"),
            };
            Ok::<_, !>(response.0)
        }
    });
    let mut server = http1::Builder::new();
    server.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    server.keep_alive(false).max_buf_size(HEADER_BYTES);
    server.serve_connection(TokioIo::new(stream), service).await
}
