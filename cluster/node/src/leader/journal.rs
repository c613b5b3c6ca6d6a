//! What a job has achieved, kept in the store for the next leader to go on from.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use dashmap::DashMap;
use mr_client::{Client, Item};
use mr_engine::{Milestone, workers::random_file_id};
use mr_model::{Bookmark, JobFolder, JobLog, RunId, StorePath, Stored, StoredFile, limits};
use mr_plan::{Cause, Result};
use serde::{Deserialize, Serialize};

use super::{Leader, log::Log};
use crate::locked;

pub struct Journal {
    leader: Arc<Leader>,
    run: RunId,
    client: Client,
    log: Arc<Log>,
    /// What earlier leaders have achieved.
    earlier: DashMap<String, Milestone>,
    /// How much of the log is in the journal.
    logged: Mutex<usize>,
}

/// A file that the leader itself adds to a job's.
pub struct Record {
    pub path: StorePath,
    pub bytes: Vec<u8>,
    pub copies: u8,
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
        let text = String::from_iter(logs.into_iter().map(|(_, text)| text));
        let taken_over = Bookmark { term: self.leader.term, offset: text.len() };
        *locked(&self.logged) = text.len();
        *self.log.kept() = JobLog { text, taken_over };
        Ok(())
    }

    pub fn recall(&self, name: &str) -> Option<Milestone> {
        self.earlier.remove(name).map(|(_, milestone)| milestone)
    }

    pub async fn remember(&self, name: &str, milestone: Milestone) -> Result<()> {
        let log = {
            let mut logged = locked(&self.logged);
            let (start, text) = (*logged, self.log.kept().text[*logged..].to_owned());
            *logged += text.len();
            (start, text)
        };
        let (path, bytes) =
            (JobFolder::Journal.named(name), JournalEntry { milestone, log }.seal());
        let drafts = self.draft(&[Record { path, bytes, copies: limits::RECORD_COPIES }]).await?;
        let moves = drafts.into_iter().map(|(draft, path)| (draft, Some(path))).collect();
        self.leader.rearrange(self.run.tenant, self.run.job, moves).await
    }

    /// Stores records under fresh names, so that no try adds to another's. Returns each of those
    /// with the record's own path.
    pub async fn draft(&self, records: &[Record]) -> Result<Vec<(StorePath, StorePath)>> {
        self.persist(|| async {
            let (mut items, mut moves) = (Vec::new(), Vec::new());
            for Record { path, bytes, copies } in records {
                let draft = JobFolder::Data.file(random_file_id());
                items.push(Item::record(draft.clone(), bytes.clone(), *copies));
                moves.push((draft, path.clone()));
            }
            self.client.put_for(self.run, items).await.map(|()| moves)
        })
        .await
    }

    pub async fn load<T: Stored>(&self, file: &StoredFile) -> Result<T> {
        self.persist(|| self.client.load(file)).await
    }

    /// Tries again for as long as nodes that are down may yet come back.
    async fn persist<T, F: Future<Output = Result<T>>>(&self, work: impl Fn() -> F) -> Result<T> {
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
