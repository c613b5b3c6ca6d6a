//! An object whose bytes are on the server, but which has not yet taken its name.
//!
//! It is a multipart upload that has not been completed, which no listing shows.

use futures_util::{TryFutureExt, TryStreamExt, stream};
use mr_plan::{Failure, Result};
use object_store::{MultipartUpload, ObjectStoreExt, PutPayload};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::{Address, Bucket, PIECE, PIECES_AT_ONCE, explain};

const MOST_PIECES: u64 = 10_000;

pub struct Pending<'a> {
    bucket: &'a Bucket,
    pub to: Address,
    /// An empty object needs none.
    upload: Option<Box<dyn MultipartUpload>>,
}

impl<'a> Pending<'a> {
    pub fn new(bucket: &'a Bucket, to: Address) -> Self {
        Self { bucket, to, upload: None }
    }

    /// Sends `len` bytes of `content`.
    pub async fn send(&mut self, len: u64, content: impl AsyncRead + Unpin) -> Result<()> {
        if len == 0 {
            return Ok(());
        }
        let failed = |error| explain(&error, "write", &self.to);
        let upload = self.bucket.store.put_multipart(&self.to.key).await.map_err(failed)?;
        let upload = self.upload.insert(upload);
        let piece = PIECE.max(len.div_ceil(MOST_PIECES));
        let pieces = stream::try_unfold((content, len), move |(mut content, left)| async move {
            let mut bytes = vec![0; piece.min(left) as usize];
            let read = content.read_exact(&mut bytes).await? as u64;
            Ok::<_, Failure>((read > 0).then_some((bytes, (content, left - read))))
        });
        // Pieces are numbered as `put_part` is called, not as they arrive.
        let put = |bytes: Vec<u8>| upload.put_part(bytes.into()).map_err(failed);
        pieces.try_for_each_concurrent(PIECES_AT_ONCE, put).await
    }

    /// Replaces whatever had the name, in one step.
    pub async fn publish(&mut self) -> Result<()> {
        let published = match &mut self.upload {
            Some(upload) => upload.complete().await,
            None => self.bucket.store.put(&self.to.key, PutPayload::new()).await,
        };
        published.map(|_| self.upload = None).map_err(|error| explain(&error, "write", &self.to))
    }
}

/// Drops the pieces of those that were not published, which would be kept and charged for. It gives
/// up at the first error, as the server is then likely to be out of reach.
pub async fn abandon(all: Vec<Pending<'_>>) {
    let uploads = stream::iter(all.into_iter().filter_map(|pending| pending.upload).map(Ok));
    let abort = |mut upload: Box<dyn MultipartUpload>| async move { upload.abort().await };
    let _ = uploads.try_for_each_concurrent(PIECES_AT_ONCE, abort).await;
}
