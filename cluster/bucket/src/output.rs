//! A folder that is written to a bucket, such as a job's result.
//!
//! A bucket cannot rename a folder. So `_UNFINISHED` is there for as long as the parts are being
//! written, which keeps out readers and other jobs, and `_SUCCESS` only while they are whole.

use std::{collections::HashSet, pin::Pin};

use futures_util::{StreamExt, TryStreamExt, stream};
use mr_engine::result::SUCCESS;
use mr_model::{Existing, is_outdated, random_bytes};
use mr_plan::{Failure, Result};
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, path::Path};
use tokio::io::AsyncRead;

use crate::{Address, Bucket, Object, explain, listing::split};

pub const UNFINISHED: &str = "_UNFINISHED";
const PARTS_AT_ONCE: usize = 8;

pub struct Output {
    bucket: Bucket,
    folder: Address,
    existing: Existing,
}

/// One file of the folder.
pub struct Upload<'a> {
    /// Its path in the folder.
    name: String,
    len: u64,
    open: Box<dyn FnOnce() -> Result<Content<'a>> + 'a>,
}

type Content<'a> = Pin<Box<dyn AsyncRead + 'a>>;

impl<'a> Upload<'a> {
    /// `open` is called only when its turn comes.
    pub fn new<R: AsyncRead + 'a>(
        name: String,
        len: u64,
        open: impl FnOnce() -> Result<R> + 'a,
    ) -> Self {
        Self { name, len, open: Box::new(move || Ok(Box::pin(open()?))) }
    }
}

impl Output {
    /// Refuses before the job runs what the commit would refuse after it.
    pub async fn claim(folder: Address, existing: Existing, inputs: &[Address]) -> Result<Self> {
        let output = Self { bucket: Bucket::of(&folder)?, folder, existing };
        let another = "choose a folder that does not exist yet";
        if output.folder.key.is_root() {
            return Err(output.refusal("is a whole bucket", "choose a folder in it"));
        } else if let Some(input) =
            inputs.iter().find(|input| input.within(&output.folder).is_some())
        {
            return Err(output.refusal(&format!("holds {input}, which the job reads"), another));
        } else if output.bucket.object(&output.folder).await?.is_some_and(|object| object.len > 0) {
            return Err(output.refusal("is an object", another));
        }
        output.old_objects().await.map(|_| output)
    }

    pub async fn commit(&self, files: Vec<Upload<'_>>) -> Result<()> {
        let Self { bucket, folder, .. } = self;
        let marker = folder.join(UNFINISHED)?.key;
        let failed = |error| explain(&error, "write", folder);
        let (old, token) = (self.old_objects().await?, random_bytes::<16>());
        // Folders that are kept may be the halves that an unfinished upload has left.
        let mode =
            if self.existing == Existing::Replace { PutMode::Overwrite } else { PutMode::Create };
        bucket.store.put_opts(&marker, token.to_vec().into(), mode.into()).await.map_err(
            |error| match error {
                Error::AlreadyExists { .. } => self.contested(),
                error => failed(error),
            },
        )?;

        // What is about the old run goes first, `_SUCCESS` with it.
        let is_note = |name: &str| is_outdated(name.as_bytes(), true, false);
        let parts = files.iter().filter(|file| !is_note(&file.name));
        let written: HashSet<_> = parts.map(|file| split(&file.name).0).collect();
        let (notes, stale): (Vec<_>, Vec<_>) = (old.into_iter().map(|object| object.address))
            .filter(|old| old.key != marker)
            .partition(|old| old.within(folder).is_some_and(is_note));
        let is_replaced = |old: &Address| {
            self.existing == Existing::Replace
                || old.within(folder).map(split).is_some_and(|(inside, name)| {
                    is_outdated(name.as_bytes(), inside.is_empty(), written.contains(inside))
                })
        };
        bucket.remove(keys(notes)).await.map_err(failed)?;
        bucket.remove(keys(stale.into_iter().filter(is_replaced))).await.map_err(failed)?;

        let (seals, parts) = files.into_iter().partition(|file| split(&file.name).1 == SUCCESS);
        self.write(parts).await?;
        match async { bucket.store.get(&marker).await?.bytes().await }.await {
            Ok(found) if found == token[..] => {}
            Ok(_) | Err(Error::NotFound { .. }) => {
                // The parts are now a mixture, whatever the other job has said.
                bucket.store.put(&marker, Vec::new().into()).await.map_err(failed)?;
                bucket.remove(vec![folder.join(SUCCESS)?.key]).await.map_err(failed)?;
                return Err(self.contested());
            }
            Err(error) => return Err(failed(error)),
        }
        self.write(seals).await?;
        bucket.remove(vec![marker]).await.map_err(failed)
    }

    async fn write(&self, files: Vec<Upload<'_>>) -> Result<()> {
        let write = async |Upload { name, len, open }| {
            self.bucket.write(&self.folder.join(&name)?, len, open()?).await
        };
        stream::iter(files).map(write).buffer_unordered(PARTS_AT_ONCE).try_collect().await
    }

    async fn old_objects(&self) -> Result<Vec<Object>> {
        let objects = self.bucket.list(&self.folder).await?;
        if self.existing == Existing::Refuse && !objects.is_empty() {
            return Err(self.refusal(
                "already exists",
                "choose another folder, or replace it with --overwrite",
            ));
        }
        Ok(objects)
    }

    fn contested(&self) -> Failure {
        self.refusal(
            "is being written by another job",
            "wait for that job, or choose another folder",
        )
    }

    fn refusal(&self, problem: &str, hint: &str) -> Failure {
        Failure::job(format!("the output {} {problem}", self.folder)).hint(hint)
    }
}

fn keys(addresses: impl IntoIterator<Item = Address>) -> Vec<Path> {
    addresses.into_iter().map(|address| address.key).collect()
}
