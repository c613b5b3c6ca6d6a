//! `mr fs put` from a bucket, and `mr fs get` to one.

use std::{
    collections::HashMap,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use futures_util::{StreamExt, TryStreamExt};
use mr_bucket::{Address, Bucket, Output, Tree, Upload};
use mr_client::{Client, Content, Item};
use mr_model::{Existing, Layout, Listed, StorePath, StoredFile};
use mr_plan::{Failure, Result};
use mr_store::Pieces;
use tokio::io::AsyncRead;
use tokio_util::io::StreamReader;

/// Those of a put's sources that are in buckets.
#[derive(Default)]
pub struct Sources(HashMap<PathBuf, (Bucket, Tree)>);

/// The objects of a tree as one stream, of which each file takes its length in turn. That way the
/// next are on their way while one is stored.
#[derive(Clone)]
struct InTurn(Arc<Mutex<dyn Read + Send>>);

impl Sources {
    /// What the source stands for. `None` if it is not in a bucket.
    pub async fn expand(&mut self, source: &Path) -> Result<Option<Vec<PathBuf>>> {
        let Some(address) = Address::parse(source)? else { return Ok(None) };
        let bucket = Bucket::of(&address)?;
        let trees = bucket.trees(&address).await?;
        if trees.is_empty() {
            return Err(
                Failure::job(format!("there is nothing at {address}")).hint("check the path")
            );
        }
        let paths: Vec<PathBuf> = trees.iter().map(|tree| tree.top.to_string().into()).collect();
        self.0.extend(
            paths.iter().cloned().zip(trees.into_iter().map(|tree| (bucket.clone(), tree))),
        );
        Ok(Some(paths))
    }

    /// Adds its objects, and returns their size. `None` if it is not in a bucket.
    pub fn gather(
        &self,
        client: &Client,
        source: &Path,
        top: &StorePath,
        layout: Layout,
        items: &mut Vec<Item>,
    ) -> Result<Option<u64>> {
        let Some((bucket, tree)) = self.0.get(source) else { return Ok(None) };
        let (client, mut stream) =
            (client.clone(), bucket.stream(tree.objects.clone()).map_err(io::Error::from).boxed());
        let pieces = std::iter::from_fn(move || client.wait(stream.next()));
        let all = InTurn(Arc::new(Mutex::new(Pieces::new(pieces))));
        for object in &tree.objects {
            let path = top.join(object.address.within(&tree.top).expect("it is in its tree"))?;
            items.push(Item::File(
                path,
                Content::Stream(Box::new(all.clone().take(object.len))),
                layout,
            ));
        }
        Ok(Some(tree.objects.iter().map(|object| object.len).sum()))
    }
}

impl Read for InTurn {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.lock().expect("only one thread reads").read(buffer)
    }
}

/// `listing` is all that a path holds.
pub async fn get(
    client: &Client,
    listing: &[Listed],
    target: Address,
    existing: Existing,
) -> Result<()> {
    if let Some(file) = &listing[0].file {
        let bucket = Bucket::of(&target)?;
        if !bucket.list(&target).await?.is_empty() {
            return Err(Failure::job(format!("{target} is a folder"))
                .hint("end it with a slash to put the file in it"));
        } else if existing == Existing::Refuse && bucket.object(&target).await?.is_some() {
            return Err(Failure::job(format!("{target} already exists"))
                .hint("choose another name, or replace it with --overwrite"));
        }
        return bucket.write(target, file.size(), content(client, file)).await;
    }
    let files = listing
        .iter()
        .filter_map(|entry| Some((entry.path.below(&listing[0].path)?, entry.file.as_ref()?)));
    let uploads = files
        .map(|(name, file)| Upload::new(name.into(), file.size(), || Ok(content(client, file))));
    Output::of_copy(target, existing).await?.commit(uploads.collect()).await
}

fn content<'a>(client: &'a Client, file: &'a StoredFile) -> impl AsyncRead + Unpin + 'a {
    StreamReader::new(client.read_files([file]).map_err(io::Error::from))
}
