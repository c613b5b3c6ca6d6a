//! The files that one attempt can open.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs::File,
    ops::Range,
    sync::Arc,
};

use mr_client::{Client, Meter};
use mr_engine::workers::{Purpose, TaskFiles, random_file_id, source_of};
use mr_model::{StoredFile, Traffic};
use mr_plan::{Cause, Context, Failure, FileId, Result, Task, Window};

use super::{
    shelf::Shelf,
    tenancy::{Tenancy, fingerprint},
};
use crate::Node;

pub struct AttemptFiles {
    node: Arc<Node>,
    shelf: Arc<Shelf>,
    tenancy: Arc<Tenancy>,
    /// The parts of its input that it will read through. Other stored files are shipped whole.
    input: HashMap<FileId, Vec<Range<u64>>>,
    max_scratch: u64,
    for_input: (Client, Arc<Meter>),
    for_code: (Client, Arc<Meter>),
}

impl AttemptFiles {
    /// Asks the leader about the stored files that this node has not met yet.
    pub async fn gather(
        node: &Arc<Node>,
        shelf: &Arc<Shelf>,
        tenancy: &Arc<Tenancy>,
        task: &Task,
        max_scratch: u64,
    ) -> Result<Self> {
        let mut input = HashMap::<_, Vec<_>>::new();
        let mut maps = HashSet::new();
        match task {
            Task::Map(map) | Task::Sample { map, .. } => {
                // A sample reads a little here and there.
                let is_read_through = matches!(task, Task::Map(_));
                for split in map.input.splits() {
                    input
                        .entry(split.file.id)
                        .or_default()
                        .extend(is_read_through.then_some(split.start..split.end));
                }
            }
            Task::Reduce(reduce) => maps.extend(reduce.maps.iter().map(|map| map.id)),
            Task::Probe { .. } | Task::Locate { .. } | Task::Collect(_) => {
                input.extend(task.files().iter().map(|file| (file.id, Vec::new())));
            }
            Task::Compile { .. } | Task::Inspect { .. } | Task::Drive { .. } => {}
        }

        let client = node.client.acting_for(shelf.run.tenant);
        let ids = task.files().into_iter().map(|file| source_of(file.id));
        let unknown = BTreeSet::from_iter(
            ids.filter(|id| !maps.contains(id) && !shelf.stored.contains_key(id)),
        );
        let unknown = Vec::from_iter(unknown);
        for (id, file) in unknown.iter().zip(client.job_files(shelf.run.job, &unknown).await?) {
            let file =
                file.ok_or_else(|| Failure::job("the job names a file that it does not have"))?;
            shelf.stored.insert(*id, Arc::new(file));
        }
        let (node, shelf, tenancy) = (node.clone(), shelf.clone(), tenancy.clone());
        Ok(Self {
            node,
            shelf,
            tenancy,
            input,
            max_scratch,
            for_input: client.metered(),
            for_code: client.metered(),
        })
    }

    pub fn traffic(&self, with_input: bool) -> Traffic {
        let input = with_input.then_some(&self.for_input.1);
        Traffic {
            input_local: input.map_or(0, |meter| meter.done() - meter.moved()),
            input_moved: input.map_or(0, |meter| meter.moved()),
            code_moved: self.for_code.1.moved(),
            shuffle_moved: 0,
        }
    }

    fn stored(&self, file: FileId) -> Option<Arc<StoredFile>> {
        self.shelf.stored.get(&file).map(|stored| stored.clone())
    }
}

impl TaskFiles for AttemptFiles {
    fn open(&self, file: FileId, wanted: Range<u64>) -> Result<(File, Window)> {
        match (self.stored(file), self.input.get(&file)) {
            (Some(stored), Some(splits)) => {
                let split = splits.iter().find(|split| split.contains(&wanted.start));
                let end = split.map_or(0, |split| split.end).max(wanted.end);
                let wanted =
                    wanted.start..end.min(wanted.start.saturating_add(Client::WINDOW_BYTES));
                self.for_input.0.window(&stored, wanted, &self.shelf.folder)
            }
            (Some(stored), None) => {
                if !self.tenancy.has_copy(&stored) {
                    let tenant = self.shelf.run.tenant;
                    super::check_scratch(&self.node, tenant, stored.size())?;
                }
                Ok((self.tenancy.open_copy(&self.for_code.0, &stored)?, Window::WHOLE))
            }
            (None, _) => match File::open(self.shelf.path(file)) {
                Ok(handle) => Ok((handle, Window::WHOLE)),
                Err(error) => {
                    Err(Failure::new(Cause::Lost(file), format!("a scratch file is gone: {error}")))
                }
            },
        }
    }

    fn create(&self, _: Purpose) -> Result<(FileId, File)> {
        let id = random_file_id();
        let path = self.shelf.path(id);
        Ok((id, File::create_new(&path).context(|| format!("cannot create {}", path.display()))?))
    }

    fn measure(&self, file: FileId) -> Result<()> {
        self.shelf.measure(&self.node, file)?;
        self.shelf.space.check_within(self.max_scratch)
    }

    fn remove(&self, file: FileId) {
        self.shelf.remove(file);
    }

    fn fingerprint(&self, file: FileId) -> Result<blake3::Hash> {
        let stored =
            self.stored(file).ok_or_else(|| Failure::system("the module is not in the store"))?;
        Ok(fingerprint(&stored))
    }
}
