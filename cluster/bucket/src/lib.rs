//! Reads and writes `s3://` paths, on Amazon S3 or any server that speaks its protocol.
//!
//! Only the command line links this crate, so credentials never reach a worker or a node.

mod access;
mod address;
mod listing;
mod output;
mod pending;
mod windows;

use std::{ops::Range, sync::Arc};

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use mr_plan::{Failure, Result};
use object_store::{Error, GetOptions, ObjectStore, aws::AmazonS3, path::Path};
use tokio::io::AsyncRead;

use crate::pending::Pending;
pub use crate::{
    address::Address,
    listing::{Listing, Tree},
    output::{Output, Upload},
    windows::Windows,
};

/// What one request reads, or writes of all but the largest objects.
const PIECE: u64 = 8 << 20;
/// Requests at once for one object, since one connection gives only a part of the bandwidth.
const PIECES_AT_ONCE: usize = 4;

#[derive(Clone)]
pub struct Bucket {
    name: Arc<str>,
    store: AmazonS3,
}

/// An object as it was when it was found. Reading it fails if it has changed since.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Object {
    pub address: Address,
    pub len: u64,
    tag: Option<String>,
}

impl Bucket {
    /// The bucket of this address, with the user's credentials. It sends nothing yet.
    pub fn of(address: &Address) -> Result<Self> {
        let store = access::builder()?.with_bucket_name(&*address.bucket).build();
        Ok(Self { name: address.bucket.clone(), store: store.map_err(Failure::job)? })
    }

    pub async fn read(&self, object: &Object, range: Range<u64>) -> Result<Bytes> {
        if range.is_empty() {
            return Ok(Bytes::new());
        }
        let (range, if_match) = (Some(range.into()), object.tag.clone());
        let options = GetOptions { range, if_match, ..GetOptions::default() };
        let read = async { self.store.get_opts(&object.address.key, options).await?.bytes().await };
        read.await.map_err(|error| match error {
            Error::Precondition { .. } | Error::NotFound { .. } => {
                Failure::job(format!("{} changed while it was read", object.address))
                    .hint("try again when nothing writes to it")
            }
            error => explain(&error, "read", &object.address),
        })
    }

    /// All the bytes of these objects, in order.
    pub fn stream(&self, objects: Vec<Object>) -> impl Stream<Item = Result<Bytes>> + Send + use<> {
        let pieces = objects.into_iter().map(Arc::new).flat_map(|object| {
            (0..object.len).step_by(PIECE as usize).map(move |start| (object.clone(), start))
        });
        let (bucket, pieces) = (self.clone(), Vec::from_iter(pieces));
        let read = move |(object, start): (Arc<Object>, u64)| {
            let bucket = bucket.clone();
            async move { bucket.read(&object, start..object.len.min(start + PIECE)).await }
        };
        stream::iter(pieces).map(read).buffered(PIECES_AT_ONCE)
    }

    /// Stores `len` bytes of `content`. The object appears whole or not at all.
    pub async fn write(
        &self,
        to: Address,
        len: u64,
        content: impl AsyncRead + Unpin,
    ) -> Result<()> {
        let mut object = Pending::new(self, to);
        let written = async {
            object.send(len, content).await?;
            object.publish().await
        };
        let written = written.await;
        pending::abandon(vec![object]).await;
        written
    }

    async fn remove(&self, keys: Vec<Path>) -> object_store::Result<()> {
        let removed = self.store.delete_stream(stream::iter(keys).map(Ok).boxed());
        removed.try_for_each(|_| std::future::ready(Ok(()))).await
    }
}

fn explain(error: &Error, verb: &str, address: &Address) -> Failure {
    let causes =
        std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let cause = causes.last().expect("the error is the first").to_string();
    // The rest of a server's answer repeats the request, and may hold a session's token.
    let element = |name| Some(cause.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    let (code, message) = (element("Code"), element("Message"));
    let hint = match (error, code) {
        (_, Some("NoSuchBucket")) => "check the bucket's name",
        (
            _,
            Some("AccessDenied" | "ExpiredToken" | "InvalidAccessKeyId" | "SignatureDoesNotMatch"),
        )
        | (Error::PermissionDenied { .. } | Error::Unauthenticated { .. }, _) => {
            "check the keys, and what they may do"
        }
        _ => "check the network, AWS_REGION and AWS_ENDPOINT_URL",
    };
    let cause = cause.split(": <").next().unwrap_or_default().trim_end_matches([':', ' ']);
    Failure::job(format!("cannot {verb} {address}: {}", message.or(code).unwrap_or(cause)))
        .hint(hint)
}
