//! Lets tasks read objects in place, a piece at a time.
//!
//! The pieces of all of an input's objects form one row. A task that reads along it finds the next
//! ones already on their way, be they parts of one large object or many small ones.

use std::{
    collections::{HashMap, VecDeque},
    fs::File,
    io::Write,
    ops::Range,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use mr_engine::{
    local::{Elsewhere, LocalSite},
    workers::random_file_id,
};
use mr_plan::{Failure, FileId, FileRef, Result, Window};
use tokio::runtime::Handle;

use crate::{Bucket, Object};

/// A worker keeps several open, so they are smaller than other pieces.
const WINDOW: u64 = 4 << 20;
/// How far to read ahead. A small object counts as `LEAST_COST`, which bounds the requests.
const AHEAD: u64 = 4 * WINDOW;
const LEAST_COST: u64 = WINDOW / 4;

pub struct Windows {
    bucket: Bucket,
    objects: Vec<Object>,
    numbers: HashMap<FileId, usize>,
    /// The oldest first.
    fetched: Mutex<VecDeque<(Piece, Fetch)>>,
    /// What `fetched` may cost.
    budget: u64,
    runtime: Handle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Piece {
    object: usize,
    start: u64,
}

type Fetch = Shared<BoxFuture<'static, Result<Bytes>>>;

impl Windows {
    /// Makes the objects files of a site that runs so many tasks at once. Call it on a runtime.
    pub fn lend(
        bucket: Bucket,
        objects: Vec<Object>,
        site: &LocalSite,
        slots: u64,
    ) -> Vec<FileRef> {
        let file = |object: &Object| FileRef {
            id: random_file_id(),
            name: object.address.to_string().into(),
            len: object.len,
        };
        let files: Vec<_> = objects.iter().map(file).collect();
        let numbers = files.iter().map(|file| file.id).zip(0..).collect();
        let (budget, runtime) = (3 * AHEAD * slots, Handle::current());
        let windows =
            Arc::new(Self { bucket, objects, numbers, fetched: Mutex::default(), budget, runtime });
        files.iter().for_each(|file| site.borrow(file.id, windows.clone()));
        files
    }

    fn fetch(&self, wanted: Piece) -> Fetch {
        let mut fetched = self.fetched.lock().expect("nothing panics while it holds the pieces");
        // A probe, which only looks here and there, is not worth reading ahead for.
        let is_in_order = wanted.start == 0
            || fetched.iter().any(|(piece, _)| self.after(*piece) == Some(wanted));
        let mut fetch = |piece| match fetched.iter().find(|(other, _)| *other == piece) {
            Some((_, fetch)) => fetch.clone(),
            None => fetched.push_back_mut((piece, self.start(piece))).1.clone(),
        };
        let own = fetch(wanted);
        let (mut next, mut cost) = (self.after(wanted).filter(|_| is_in_order), 0);
        while let Some(piece) = next.filter(|_| cost < AHEAD) {
            drop(fetch(piece));
            (next, cost) = (self.after(piece), cost + self.cost(piece));
        }
        let mut cost: u64 = fetched.iter().map(|(piece, _)| self.cost(*piece)).sum();
        while let Some((oldest, _)) = fetched.pop_front_if(|_| cost > self.budget) {
            cost -= self.cost(oldest);
        }
        own
    }

    fn start(&self, piece: Piece) -> Fetch {
        let (bucket, object, range) =
            (self.bucket.clone(), self.objects[piece.object].clone(), self.range(piece));
        let read = self.runtime.spawn(async move { bucket.read(&object, range).await });
        read.map(|joined| joined.map_err(Failure::system)?).boxed().shared()
    }

    fn range(&self, Piece { object, start }: Piece) -> Range<u64> {
        start..self.objects[object].len.min(start + WINDOW)
    }

    fn cost(&self, piece: Piece) -> u64 {
        self.range(piece).end.saturating_sub(piece.start).max(LEAST_COST)
    }

    fn after(&self, piece: Piece) -> Option<Piece> {
        let (start, object) = (self.range(piece).end, piece.object + 1);
        match start < self.objects[piece.object].len {
            true => Some(Piece { start, ..piece }),
            false => (object < self.objects.len()).then_some(Piece { object, start: 0 }),
        }
    }
}

impl Elsewhere for Windows {
    fn open(&self, file: FileId, wanted: Range<u64>) -> Result<(File, Window)> {
        let start = wanted.start - wanted.start % WINDOW;
        let bytes =
            self.runtime.block_on(self.fetch(Piece { object: self.numbers[&file], start }))?;
        // A copy of its own, so that no worker can change what another reads.
        let mut copy = tempfile::tempfile()?;
        copy.write_all(&bytes)?;
        Ok((copy, Window { start, end: start + bytes.len() as u64, origin: start }))
    }
}
