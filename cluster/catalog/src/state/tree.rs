//! Files and folders. A copy of a folder shares its content, so it costs nothing to keep a tree as
//! it was at one moment.

use std::{collections::BTreeMap, sync::Arc};

use mr_model::{Listed, StorePath, StoredFile, is_outdated, is_part, limits};
use mr_plan::{Failure, Result};
use serde::{Deserialize, Serialize};

use super::needs::{Counter, Held};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    File(StoredFile),
    Folder(Folder),
}

pub type Folder = Arc<BTreeMap<String, Entry>>;

impl Default for Entry {
    fn default() -> Self {
        Self::Folder(Folder::default())
    }
}

impl Entry {
    pub fn get(&self, path: &StorePath) -> Option<&Self> {
        path.names().try_fold(self, |entry, name| entry.children()?.get(name))
    }

    pub fn children(&self) -> Option<&Folder> {
        if let Self::Folder(folder) = self { Some(folder) } else { None }
    }

    pub fn file(&self) -> Option<&StoredFile> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    /// Itself and what it holds, down to `depth`, in the order of names.
    pub fn list(&self, path: StorePath, depth: u8) -> impl Iterator<Item = Listed> {
        let mut pending = vec![(path, self, depth)];
        std::iter::from_fn(move || {
            let (path, entry, depth) = pending.pop()?;
            let children =
                entry.children().filter(|_| depth > 0).into_iter().flat_map(|all| all.iter());
            for (name, child) in children.rev() {
                // Only what is shared can be seen at a path that is too long.
                pending.extend(path.join(name).map(|path| (path, child, depth - 1)));
            }
            Some(Listed { path, file: entry.file().cloned() })
        })
    }

    pub fn each_file(&self, visit: &mut impl FnMut(&StoredFile)) {
        match self {
            Self::File(file) => visit(file),
            Self::Folder(folder) => folder.values().for_each(|entry| entry.each_file(visit)),
        }
    }

    pub(super) fn each_file_mut(&mut self, visit: &mut impl FnMut(&mut StoredFile)) {
        match self {
            Self::File(file) => visit(file),
            Self::Folder(folder) => {
                Arc::make_mut(folder).values_mut().for_each(|entry| entry.each_file_mut(visit));
            }
        }
    }

    pub(super) fn get_mut(&mut self, path: &StorePath) -> Option<&mut Self> {
        path.names().try_fold(self, |entry, name| entry.children_mut()?.get_mut(name))
    }

    /// Creates the folders on the way. It changes nothing if a file is in the way.
    pub(super) fn folder_at(
        &mut self,
        path: &StorePath,
        counter: &mut Counter,
    ) -> Result<&mut BTreeMap<String, Self>> {
        let step = |entry, name: &str| {
            Some(Self::children_mut(entry)?.entry(name.into()).or_insert_with(|| {
                counter.add(&Self::default(), Held::Pinned);
                Self::default()
            }))
        };
        let folder = path.names().try_fold(self, step).and_then(Self::children_mut);
        folder.ok_or_else(|| file_in_the_way(path))
    }

    /// What is taken out still counts.
    pub(super) fn take(&mut self, path: &StorePath) -> Option<Self> {
        let (parent, name) = path.split()?;
        self.get_mut(&parent)?.children_mut()?.remove(name)
    }

    /// For an entry that counts already. What it replaces, or it itself on failure, stops counting.
    pub(super) fn put(
        &mut self,
        path: &StorePath,
        entry: Self,
        held: Held,
        counter: &mut Counter,
    ) -> Result<()> {
        let place = path.split().ok_or_else(|| file_in_the_way(path));
        let place = place.and_then(|(parent, name)| Ok((self.folder_at(&parent, counter)?, name)));
        let (folder, name) = place.inspect_err(|_| counter.remove(&entry, held))?;
        folder.insert(name.into(), entry).inspect(|old| counter.remove(old, held));
        Ok(())
    }

    /// Whether [`Entry::folder_at`] would succeed.
    pub(super) fn check_folder(&self, path: &StorePath) -> Result<()> {
        let mut names = path.names();
        let on_the_way =
            std::iter::successors(Some(self), |entry| entry.children()?.get(names.next()?));
        match on_the_way.last() {
            Some(Self::File(_)) => Err(file_in_the_way(path)),
            _ => Ok(()),
        }
    }

    /// Whether every path in it would be within the limits if it were at `path`.
    pub(super) fn check_fits(&self, path: &StorePath) -> Result<()> {
        let (depth, bytes) = self.reach();
        if path.names().count() + depth > limits::PATH_DEPTH
            || path.as_str().len() + bytes > limits::PATH_BYTES
        {
            let (bytes, depth) = (limits::PATH_BYTES, limits::PATH_DEPTH);
            return Err(Failure::job(format!(
                "a path in {path} would have more than {bytes} bytes or {depth} names"
            )));
        }
        Ok(())
    }

    /// Takes over from `old` the folders that have no files of their own here.
    pub(super) fn keep_unwritten(&mut self, old: &Self, is_top: bool) {
        let (Some(own), Some(old)) = (self.children_mut(), old.children()) else { return };
        let is_written = own
            .iter()
            .any(|(name, entry)| entry.file().is_some() && (!is_top || is_part(name.as_bytes())));
        for (name, entry) in old.iter() {
            match own.get_mut(name) {
                Some(new) => new.keep_unwritten(entry, false),
                None if entry.children().is_none()
                    && is_outdated(name.as_bytes(), is_top, is_written) => {}
                None => _ = own.insert(name.clone(), entry.clone()),
            }
        }
    }

    fn children_mut(&mut self) -> Option<&mut BTreeMap<String, Self>> {
        if let Self::Folder(folder) = self { Some(Arc::make_mut(folder)) } else { None }
    }

    /// The most names, and the most bytes, that a path inside it adds.
    fn reach(&self) -> (usize, usize) {
        let children = self.children().into_iter().flat_map(|folder| folder.iter());
        children.fold((0, 0), |(depth, bytes), (name, child)| {
            let below = child.reach();
            (depth.max(below.0 + 1), bytes.max(below.1 + name.len() + 1))
        })
    }
}

fn file_in_the_way(path: &StorePath) -> Failure {
    Failure::job(format!("{path} cannot be a folder, as a file is in the way"))
}
