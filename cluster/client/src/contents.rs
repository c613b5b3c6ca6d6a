//! Several files as one stream, so that the next are on their way while one is written.

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream, stream::LocalBoxStream};
use mr_model::StoredFile;
use mr_plan::Result;

use crate::Client;

/// In pieces that never cross from one file to the next.
pub type Contents<'a> = LocalBoxStream<'a, Result<Bytes>>;

impl Client {
    pub fn read_files<'a>(
        &self,
        files: impl IntoIterator<Item = &'a StoredFile, IntoIter: 'a>,
    ) -> Contents<'a> {
        self.read(files.into_iter().flat_map(|file| file.blocks_of(0..u64::MAX))).boxed_local()
    }
}

/// The pieces of the file whose turn it is, which has this size.
pub fn next_file(contents: &mut Contents, size: u64) -> impl Stream<Item = Result<Bytes>> + Unpin {
    Box::pin(stream::try_unfold((contents, size), |(contents, left)| async move {
        if left == 0 {
            return Ok(None);
        }
        let piece = contents.try_next().await?.expect("the pieces are those of these files");
        let left = left - piece.len() as u64;
        Ok(Some((piece, (contents, left))))
    }))
}
