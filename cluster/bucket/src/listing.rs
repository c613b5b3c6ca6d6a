//! From what the user typed to a list of objects, by the same rules as for local files.

use std::collections::{BTreeSet, HashSet};

use futures_util::TryStreamExt;
use mr_engine::{
    result::{SUCCESS, is_part},
    wildcards::{Pattern, is_wild, no_match},
};
use mr_plan::{Failure, Result, is_hidden};
use object_store::{Error, ObjectMeta, ObjectStore, ObjectStoreExt};

use crate::{Address, Bucket, Object, explain, output::UNFINISHED};

#[derive(Debug, Default)]
pub struct Listing {
    /// In the order of their names.
    pub objects: Vec<Object>,
    /// What a folder or pattern holds but was left out.
    pub skipped: BTreeSet<Address>,
}

/// An object, or a folder with all that it holds.
pub struct Tree {
    pub top: Address,
    pub objects: Vec<Object>,
}

/// Each object that was listed, and how many of its key's parts the user has asked for, if any.
type Candidates = Vec<(Object, Option<usize>)>;

impl Bucket {
    /// `None` if there is no object of just this name.
    pub async fn object(&self, address: &Address) -> Result<Option<Object>> {
        if address.key.is_root() {
            return Ok(None);
        }
        match self.store.head(&address.key).await {
            Ok(found) => Ok(Some(self.describe(found))),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(explain(&error, "read", address)),
        }
    }

    /// Every object below a folder, in the order of their names.
    pub async fn list(&self, folder: &Address) -> Result<Vec<Object>> {
        let listed = self.store.list(Some(&folder.key)).map_ok(|found| self.describe(found));
        let mut objects: Vec<_> =
            listed.try_collect().await.map_err(|error| explain(&error, "list", folder))?;
        // Consoles and Hadoop mark a folder with an empty object of its name.
        let ancestors = |object: &Object| {
            std::iter::successors(object.address.key.parent(), |key| key.parent())
        };
        let folders: HashSet<_> =
            objects.iter().flat_map(ancestors).chain([folder.key.clone()]).collect();
        objects.retain(|object| object.len > 0 || !folders.contains(&object.address.key));
        objects.sort_by(|a, b| a.address.key.parts().cmp(b.address.key.parts()));
        Ok(objects)
    }

    /// The objects of a job's input: one object, a folder or a pattern. Below what the user has
    /// named, hidden names and a result's named outputs are left out.
    pub async fn find(&self, address: &Address) -> Result<Listing> {
        let candidates = self.candidates(address).await?;
        let results = &folders_with(&candidates, |name| name == SUCCESS)
            & &folders_with(&candidates, |name| is_part(name.as_bytes()));
        let wants_hidden = address.name().is_some_and(is_hidden);
        let mut listing = Listing::default();
        for (object, named) in candidates {
            let (key, Some(named)) = (object.address.key.as_ref(), named) else { continue };
            let is_left_out = |&(path, depth): &(&str, usize)| {
                let (folder, name) = split(path);
                let is_named_output = depth > named && path != key && results.contains(folder);
                is_named_output || (is_hidden(name) && depth >= named + usize::from(wants_hidden))
            };
            let left_out = ancestry(key).zip(1..).find(is_left_out);
            match left_out {
                Some((path, _)) if split(path).1 == SUCCESS => {}
                Some((_, depth)) => _ = listing.skipped.insert(object.address.cut_to(depth)),
                None => listing.objects.push(object),
            }
        }
        Ok(listing)
    }

    /// All that an object, a folder or a pattern stands for, with nothing left out.
    pub async fn trees(&self, address: &Address) -> Result<Vec<Tree>> {
        let mut trees = Vec::<Tree>::new();
        for (object, named) in self.candidates(address).await? {
            let Some(top) = named.map(|depth| object.address.cut_to(depth)) else { continue };
            match trees.last_mut().filter(|tree| tree.top == top) {
                Some(tree) => tree.objects.push(object),
                None => trees.push(Tree { top, objects: vec![object] }),
            }
        }
        Ok(trees)
    }

    /// A key that exists is never a pattern.
    async fn candidates(&self, address: &Address) -> Result<Candidates> {
        // Some servers answer for a folder as for an empty object.
        let object = self.object(address).await?;
        let is_object = object.as_ref().is_some_and(|object| object.len > 0);
        let mut found = if is_object { Vec::new() } else { self.list(address).await? };
        found.extend(object.filter(|_| found.is_empty()));
        let candidates = if !found.is_empty() || address.key.is_root() {
            found.into_iter().map(|object| (object, Some(address.key.parts_count()))).collect()
        } else if is_wild(address.key.as_ref()) {
            self.expand(address).await?
        } else {
            return Err(
                Failure::job(format!("there is nothing at {address}")).hint("check the path")
            );
        };
        let mut unfinished = folders_with(&candidates, |name| name == UNFINISHED);
        for (above, depth) in ancestry(address.key.as_ref()).zip(1..address.key.parts_count()) {
            // The user's keys may not reach that far up.
            if let Ok(Some(_)) = self.object(&address.cut_to(depth).join(UNFINISHED)?).await {
                unfinished.insert(above.into());
            }
        }
        let wanted = candidates.iter().filter(|(_, named)| named.is_some());
        let folder = wanted
            .flat_map(|(object, _)| ancestry(object.address.key.as_ref()))
            .find(|&folder| unfinished.contains(folder));
        match folder {
            Some(folder) => {
                Err(Failure::job(format!("s3://{}/{folder} holds an unfinished result", self.name))
                    .hint("wait for the job that writes it, or run that again with --overwrite"))
            }
            None => Ok(candidates),
        }
    }

    async fn expand(&self, address: &Address) -> Result<Candidates> {
        let pattern = Pattern::new(address.key.as_ref(), address)?;
        let judge = |object: Object| {
            let matched =
                ancestry(object.address.key.as_ref()).position(|path| pattern.matches(path));
            (object, matched.map(|index| index + 1))
        };
        let plain = address.key.parts().take_while(|part| !is_wild(part.as_ref())).count();
        let candidates: Candidates =
            self.list(&address.cut_to(plain)).await?.into_iter().map(judge).collect();
        if candidates.iter().all(|(_, named)| named.is_none()) {
            return Err(no_match(address));
        }
        Ok(candidates)
    }

    fn describe(&self, ObjectMeta { location, size, e_tag, .. }: ObjectMeta) -> Object {
        Object {
            address: Address { bucket: self.name.clone(), key: location },
            len: size,
            tag: e_tag,
        }
    }
}

fn folders_with(candidates: &Candidates, is_wanted: fn(&str) -> bool) -> HashSet<String> {
    let names = candidates.iter().map(|(object, _)| split(object.address.key.as_ref()));
    names.filter(|(_, name)| is_wanted(name)).map(|(folder, _)| folder.into()).collect()
}

/// `a`, `a/b`, `a/b/c`.
fn ancestry(key: &str) -> impl Iterator<Item = &str> {
    key.match_indices('/').map(|(end, _)| &key[..end]).chain([key])
}

/// Into its folder and its name.
pub fn split(key: &str) -> (&str, &str) {
    key.rsplit_once('/').unwrap_or(("", key))
}
