//! What a job has achieved, kept in the store for the next leader to go on from.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use dashmap::DashMap;
use mr_catalog::{Command, JobChange};
use mr_client::{Client, Item};
use mr_engine::{Milestone, Observer, workers::random_file_id};
use mr_model::{JobFolder, RunId, Stored, StoredFile, limits};
use mr_plan::{Cause, Result};
use serde::{Deserialize, Serialize};

use super::{Leader, run::Log};
use crate::locked;

pub struct Journal {
    leader: Arc<Leader>,
    run: RunId,
    pub client: Client,
    log: Arc<Log>,
    /// What earlier leaders have achieved.
    earlier: DashMap<String, Milestone>,
    /// How much of the log is in the journal.
    logged: Mutex<usize>,
}

#[derive(Serialize, Deserialize)]
struct JournalEntry {
    milestone: Milestone,
    /// What was logged since the entry before, and where that starts.
    log: (usize, String),
}

impl Stored for JournalEntry {
    const NAME: &str = "job-journal";
    const VERSION: u32 = 1;
}

impl Journal {
    pub fn new(leader: &Arc<Leader>, run: RunId, log: Arc<Log>) -> Self {
        let client = leader.node.client.acting_for(run.tenant);
        Self {
            leader: leader.clone(),
            run,
            client,
            log,
            earlier: DashMap::new(),
            logged: Mutex::new(0),
        }
    }

    pub async fn read_back(&self) -> Result<()> {
        let folder = self.leader.job(self.run.tenant, self.run.job, |job| {
            job.files.get(&JobFolder::Journal.path()).cloned()
        })?;
        let mut logs = Vec::new();
        for (name, entry) in
            folder.iter().filter_map(|folder| folder.children()).flat_map(|all| all.iter())
        {
            let Some(file) = entry.file() else { continue };
            let JournalEntry { milestone, log } = self.load(file).await?;
            self.earlier.insert(name.clone(), milestone);
            logs.push(log);
        }
        logs.sort();
        logs.iter().for_each(|(_, text)| self.log.log(text));
        *locked(&self.logged) = self.log.since(0).len();
        Ok(())
    }

    pub fn recall(&self, name: &str) -> Option<Milestone> {
        self.earlier.remove(name).map(|(_, milestone)| milestone)
    }

    /// The entry gets its name only once it is synced.
    pub async fn remember(&self, name: &str, milestone: Milestone) -> Result<()> {
        let log = {
            let mut logged = locked(&self.logged);
            let (start, text) = (*logged, self.log.since(*logged));
            *logged += text.len();
            (start, text)
        };
        let sealed = JournalEntry { milestone, log }.seal();
        let written = self.persist(|| async {
            let draft = JobFolder::Data.file(random_file_id());
            let item = Item::record(draft.clone(), sealed.clone(), limits::RECORD_COPIES);
            self.client.put_for(self.run, vec![item]).await.map(|()| draft)
        });
        let moves = vec![(written.await?, Some(JobFolder::Journal.named(name)))];
        self.leader
            .decree(self.run.tenant, Command::Job(self.run.job, JobChange::Rearrange(moves)))
            .await
    }

    pub async fn load<T: Stored>(&self, file: &StoredFile) -> Result<T> {
        self.persist(|| self.client.load(file)).await
    }

    /// Tries again for as long as nodes that are down may yet come back.
    pub async fn persist<T, F: Future<Output = Result<T>>>(
        &self,
        work: impl Fn() -> F,
    ) -> Result<T> {
        let began = Instant::now();
        loop {
            match work().await {
                Err(failure)
                    if failure.cause == Cause::System
                        && began.elapsed() < self.leader.node.config.dead_after =>
                {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                result => return result,
            }
        }
    }
}
