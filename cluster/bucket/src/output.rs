//! A folder that is written to a bucket, such as a job's result.
//!
//! A bucket cannot rename a folder. So all bytes are sent first, unseen, and the old objects stay as
//! they are. Only then do the new ones take their names, one by one. Meanwhile `_UNFINISHED` keeps
//! out readers and other jobs, and `_SUCCESS` is there only while the folder is whole.

use std::{collections::HashSet, pin::Pin};

use futures_util::{TryStreamExt, stream};
use mr_model::{Existing, SUCCESS, check_replaceable, is_outdated, random_bytes};
use mr_plan::{Failure, Result};
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, path::Path};
use tokio::io::AsyncRead;

use crate::{
    Address, Bucket, explain,
    listing::split,
    pending::{Pending, abandon},
};

pub const UNFINISHED: &str = "_UNFINISHED";
const PARTS_AT_ONCE: usize = 8;
/// These requests carry no data, and the folder cannot be read until all are done.
const NAMES_AT_ONCE: usize = 32;

pub struct Output {
    bucket: Bucket,
    folder: Address,
    existing: Existing,
    /// A job's `--overwrite` is not meant for the user's other objects.
    is_of_job: bool,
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
    pub async fn of_job(folder: Address, existing: Existing, inputs: &[Address]) -> Result<Self> {
        Self { bucket: Bucket::of(&folder)?, folder, existing, is_of_job: true }.claim(inputs).await
    }

    pub async fn of_copy(folder: Address, existing: Existing) -> Result<Self> {
        Self { bucket: Bucket::of(&folder)?, folder, existing, is_of_job: false }.claim(&[]).await
    }

    async fn claim(self, inputs: &[Address]) -> Result<Self> {
        let another = "choose a folder that does not exist yet";
        if self.folder.key.is_root() {
            return Err(self.refusal("is a whole bucket", "choose a folder in it"));
        } else if let Some(input) = inputs.iter().find(|input| input.within(&self.folder).is_some())
        {
            return Err(self.refusal(&format!("holds {input}, which the job reads"), another));
        } else if self.bucket.object(&self.folder).await?.is_some_and(|object| object.len > 0) {
            return Err(self.refusal("is an object", another));
        }
        self.old_objects().await.map(|_| self)
    }

    pub async fn commit(&self, files: Vec<Upload<'_>>) -> Result<()> {
        let place = |file: &Upload| Ok(Pending::new(&self.bucket, self.folder.join(&file.name)?));
        let mut new = files.iter().map(place).collect::<Result<Vec<_>>>()?;
        let committed = async {
            stream::iter(new.iter_mut().zip(files).map(Ok))
                .try_for_each_concurrent(PARTS_AT_ONCE, |(object, file)| async move {
                    object.send(file.len, (file.open)()?).await
                })
                .await?;
            self.swap(&mut new).await
        };
        let committed = committed.await;
        abandon(new).await;
        committed
    }

    async fn swap(&self, new: &mut [Pending<'_>]) -> Result<()> {
        let Self { bucket, folder, .. } = self;
        let failed = |error| explain(&error, "write", folder);
        let (notes, leftovers) = self.outdated(self.old_objects().await?, new);
        let (marker, token) = (folder.join(UNFINISHED)?.key, random_bytes::<16>());
        let mode =
            if self.existing == Existing::Replace { PutMode::Overwrite } else { PutMode::Create };
        match bucket.store.put_opts(&marker, token.to_vec().into(), mode.into()).await {
            Err(Error::AlreadyExists { .. }) => return Err(self.contested()),
            marked => marked.map_err(failed)?,
        };

        let (seals, parts) = new.iter_mut().partition(|object| object.to.name() == Some(SUCCESS));
        bucket.remove(notes).await.map_err(failed)?;
        publish(parts).await?;
        bucket.remove(leftovers).await.map_err(failed)?;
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
        publish(seals).await?;
        bucket.remove(vec![marker]).await.map_err(failed)
    }

    /// What has to go: the notes about the old run, every `_SUCCESS` among them, and the other objects
    /// whose names no new one takes.
    fn outdated(&self, old: Vec<Address>, new: &[Pending]) -> (Vec<Path>, Vec<Path>) {
        let is_note = |name: &str| is_outdated(name.as_bytes(), true, false);
        let new: HashSet<_> = new.iter().filter_map(|own| own.to.within(&self.folder)).collect();
        let written: HashSet<_> =
            new.iter().filter(|name| !is_note(name)).map(|name| split(name).0).collect();
        let (mut notes, mut leftovers) = (Vec::new(), Vec::new());
        for object in old {
            let Some(path) = object.within(&self.folder) else { continue };
            let (inside, name) = split(path);
            let is_replaced = self.existing == Existing::Replace
                || is_outdated(name.as_bytes(), inside.is_empty(), written.contains(inside));
            if is_note(path) || (is_replaced && name == SUCCESS) {
                notes.push(object.key);
            } else if is_replaced && path != UNFINISHED && !new.contains(path) {
                leftovers.push(object.key);
            }
        }
        (notes, leftovers)
    }

    async fn old_objects(&self) -> Result<Vec<Address>> {
        let listed = self.bucket.list(&self.folder).await?;
        let old = Vec::from_iter(listed.into_iter().map(|object| object.address));
        let is_unfinished = old.contains(&self.folder.join(UNFINISHED)?);
        if self.is_of_job && self.existing == Existing::Replace && !is_unfinished {
            let names = old.iter().flat_map(|object| object.within(&self.folder));
            check_replaceable(&self.folder, names)?;
        }
        // The folders that `ReplaceWritten` keeps may be the halves that an upload has left.
        if self.existing != Existing::Replace && is_unfinished {
            let hint = "wait for the job that writes it; if that was cut off, --overwrite replaces \
                        the whole folder";
            Err(self.refusal("holds an unfinished result", hint))
        } else if self.existing == Existing::Refuse && !old.is_empty() {
            let hint = "choose another folder, or replace it with --overwrite";
            Err(self.refusal("already exists", hint))
        } else {
            Ok(old)
        }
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

async fn publish(objects: Vec<&mut Pending<'_>>) -> Result<()> {
    let objects = stream::iter(objects.into_iter().map(Ok));
    objects.try_for_each_concurrent(NAMES_AT_ONCE, Pending::publish).await
}
