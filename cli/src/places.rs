//! From a path that the user typed, here, in the cluster or in a bucket, to files that tasks can read.

use std::{path::Path, sync::Arc};

use mr_bucket::Address;
use mr_client::Borrowed;
use mr_engine::{local::Found, workers::random_file_id};
use mr_model::{StorePath, StoredFile};
use mr_plan::{Failure, FileId, FileRef, Result};

use crate::{
    buckets,
    local::Local,
    remote::{Remote, not_logged_in, store_path},
};

impl Local {
    /// The files of an input.
    pub fn find(&self, path: &Path) -> Result<Found> {
        if let Some(address) = Address::parse(path)? {
            return buckets::find(self, &address);
        }
        let Some(path) = store_path(path) else { return self.site.find(path) };
        let client = &self.stored()?.client;
        let inputs = client.wait(client.find_inputs(&path?))?;
        let files = inputs
            .files
            .into_iter()
            .map(|(path, file)| self.refer_to(&path, file))
            .collect::<Result<_>>()?;
        Ok(Found {
            files,
            skipped: inputs.skipped.iter().map(|path| path.to_string().into()).collect(),
        })
    }

    /// One file, such as a module.
    pub fn file(&self, path: &Path) -> Result<FileRef> {
        if let Some(address) = Address::parse(path)? {
            return buckets::file(self, &address);
        }
        let Some(path) = store_path(path).transpose()? else { return self.site.file(path) };
        let client = &self.stored()?.client;
        let file = client.wait(client.list(&path, 0))?.remove(0).file;
        self.refer_to(
            &path,
            file.ok_or_else(|| Failure::usage(format!("{path} is a folder")).hint("name a file"))?,
        )
    }

    pub fn is_logged_in(&self) -> Result<bool> {
        Ok(self.cluster()?.is_some())
    }

    /// The cluster, and the files in it that have been named so far.
    pub fn stored(&self) -> Result<&Arc<Borrowed>> {
        self.cluster()?.ok_or_else(not_logged_in)
    }

    pub fn borrow_stored(&self, id: FileId, file: StoredFile) -> Result<()> {
        let stored = self.stored()?;
        stored.files.insert(id, file);
        self.site.borrow(id, stored.clone());
        Ok(())
    }

    fn refer_to(&self, path: &StorePath, file: StoredFile) -> Result<FileRef> {
        let reference =
            FileRef { id: random_file_id(), name: path.to_string().into(), len: file.size() };
        self.borrow_stored(reference.id, file).map(|()| reference)
    }

    fn cluster(&self) -> Result<Option<&Arc<Borrowed>>> {
        let connect = || {
            let Some(remote) = Remote::if_logged_in(&self.home)? else { return Ok(None) };
            Ok(Some((
                Arc::new(Borrowed::new(remote.client.clone(), self.site.new_folder()?)),
                remote,
            )))
        };
        let connected = self.remote.get_or_init(connect).as_ref().map_err(Failure::clone)?;
        Ok(connected.as_ref().map(|(stored, _)| stored))
    }
}
