//! Writes files. Each batch of blocks is pinned in the catalog, then placed, then written, so no
//! node ever holds a wanted block that the catalog does not know.

mod cut;
mod source;
mod write;

use std::{fs::File, io::Read, path::PathBuf, sync::Arc, time::Duration};

use futures_util::{TryStreamExt, stream};
use mr_model::{Change, Existing, Layout, LeaseId, Piece, RunId, StorePath, StoredFile, random_id};
use mr_net::protocol::{KeepLease, StageOutput};
use mr_plan::Result;
use tokio_util::task::AbortOnDropHandle;

use self::write::Writer;
use crate::Client;

const BATCHES_AT_ONCE: usize = 4;

pub enum Item {
    Folder(StorePath),
    File(StorePath, Content, Layout),
}

pub enum Content {
    /// Opened only when its turn comes.
    Path(PathBuf),
    /// A task's output, with the CRC-32 that it had as it was written. It may be moved away.
    Written(PathBuf, u32),
    /// With what the user calls it.
    Open(File, String),
    Stream(Box<dyn Read + Send>),
    /// It is in the cluster already, and only has to be pinned.
    Stored(StoredFile),
}

/// Files that are being put together where no one sees them. If it is dropped they stay pinned
/// for a while, so that another try need not send them again.
pub struct Lease {
    client: Client,
    pub id: LeaseId,
    _kept_alive: AbortOnDropHandle<()>,
}

impl Client {
    /// Takes out a lease on files that will appear in `folder`.
    pub async fn begin(&self, folder: StorePath, existing: Existing) -> Result<Lease> {
        let (id, client) = (random_id(), self.clone());
        self.apply(Change::Begin { lease: id, folder, existing }).await?;
        let keep_alive = tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_secs(1)).await;
                let _ = client.ask(KeepLease(id)).await;
            }
        });
        Ok(Lease { client: self.clone(), id, _kept_alive: AbortOnDropHandle::new(keep_alive) })
    }

    /// Adds to a running job's files. Only nodes may.
    pub async fn put_for(&self, run: RunId, items: Vec<Item>) -> Result<()> {
        let pin = |pieces| self.ask(StageOutput { id: random_id(), run, pieces });
        self.put(items.into_iter().map(Ok), pin).await
    }

    async fn put<F: Future<Output = Result<()>>>(
        &self,
        items: impl Iterator<Item = Result<Item>> + Send + 'static,
        pin: impl Fn(Vec<Piece>) -> F,
    ) -> Result<()> {
        let (mut batches, writer) =
            (cut::start(items, self.tenant), Arc::new(Writer::new(self.clone())));
        let write = |blocks| {
            let writer = writer.clone();
            async move { writer.write(blocks).await }
        };
        (stream::poll_fn(|context| batches.poll_recv(context)))
            // One after the other, since a file's blocks are added in order.
            .and_then(|cut::Batch { pieces, blocks }| {
                let pinned = pin(pieces);
                async move { pinned.await.map(|()| blocks) }
            })
            .try_for_each_concurrent(BATCHES_AT_ONCE, write)
            .await
    }
}

impl Lease {
    /// `items` may block. Paths start at the lease's folder.
    pub async fn put(
        &self,
        items: impl Iterator<Item = Result<Item>> + Send + 'static,
    ) -> Result<()> {
        let pin = |pieces| self.client.apply(Change::Stage { lease: self.id, pieces });
        self.client.put(items, pin).await
    }

    /// Makes all that was put appear at once.
    pub async fn commit(&self) -> Result<()> {
        self.client.apply(Change::Commit(self.id)).await
    }

    /// Passes a result on. After a failure that another try would meet too, it lets go of all.
    pub async fn end<T>(self, result: Result<T>) -> Result<T> {
        if result.as_ref().is_err_and(|failure| failure.cause != mr_plan::Cause::System) {
            let _ = self.client.apply(Change::Release(self.id)).await;
        }
        result
    }
}

impl Item {
    /// A file that `mr` itself reads back whole.
    pub fn record(path: StorePath, bytes: Vec<u8>, copies: u8) -> Self {
        let content = Content::Stream(Box::new(std::io::Cursor::new(bytes)));
        Self::File(path, content, Layout { copies, ..Layout::default() })
    }
}
