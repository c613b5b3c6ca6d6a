//! One tenant's jobs, and the files that each keeps pinned.

use std::collections::BTreeMap;

use mr_model::{
    Existing, JobFolder, JobId, JobRecord, JobState, LeaseId, Piece, Quota, StorePath, StoredFile,
    Timestamp, limits,
};
use mr_plan::{Failure, FileId, Result};
use serde::{Deserialize, Serialize};

use super::{
    Entry, Namespace, check_writable,
    needs::{Counter, Held},
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Jobs(pub BTreeMap<JobId, Job>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub record: JobRecord,
    existing: Existing,
    /// In the folders of [`JobFolder`].
    pub files: Entry,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum JobChange {
    /// Turns the lease of the same number into a job, and claims its output.
    Submit { name: String, output: StorePath, existing: Existing },
    /// A failure ends the job.
    Stage(Vec<Piece>),
    /// Renames some of its files, and lets go of those that get no new name.
    Rearrange(Moves),
    /// Success makes its result appear, or else becomes a failure.
    End(Moves, JobState),
    /// Forgets a job that has ended.
    Remove,
}

pub type Moves = Vec<(StorePath, Option<StorePath>)>;

impl Jobs {
    pub fn get(&self, id: JobId) -> Result<&Job> {
        self.0.get(&id).ok_or_else(|| no_job(id))
    }

    pub fn running(&self) -> impl Iterator<Item = (JobId, &Job)> {
        self.0.iter().filter(|(_, job)| job.is_running()).map(|(id, job)| (*id, job))
    }

    pub(super) fn apply(
        &mut self,
        id: JobId,
        change: JobChange,
        namespace: &mut Namespace,
        now: Timestamp,
        counter: &mut Counter,
    ) -> Result<()> {
        let job = self.0.get_mut(&id).ok_or_else(|| no_job(id));
        match change {
            JobChange::Submit { .. } if job.is_ok() => Err(Failure::usage("that job id is taken")),
            JobChange::Submit { name, output, existing } => {
                let state = JobState::Running;
                let record = JobRecord { name, output, submitted: now, ended: None, state };
                (self.submit(id, record, existing, namespace, counter))
                    .inspect_err(|_| namespace.release(LeaseId(id.0), counter))
            }
            JobChange::Stage(pieces) => {
                let job = job?.if_running()?;
                let staged = job.files.stage(pieces, now, counter);
                staged.inspect_err(|failure| job.end(failure.into(), now, counter))
            }
            JobChange::Rearrange(moves) => job?.rearrange(moves, counter),
            JobChange::End(moves, state) => {
                let job = job?.if_running()?;
                let committed = job.rearrange(moves, counter).and_then(|()| match state {
                    JobState::Succeeded => job.commit(namespace, counter),
                    _ => Ok(()),
                });
                job.end(
                    committed.map_or_else(|failure| (&failure).into(), |()| state),
                    now,
                    counter,
                );
                Ok(())
            }
            JobChange::Remove if job?.is_running() => {
                Err(Failure::job(format!("job {id} is running")).hint("cancel it first"))
            }
            JobChange::Remove => {
                self.forget(id, counter);
                Ok(())
            }
        }
    }

    pub(super) fn cancel_all(&mut self, now: Timestamp, counter: &mut Counter) {
        let running = self.0.values_mut().filter(|job| job.is_running());
        running.for_each(|job| job.end(JobState::Cancelled, now, counter));
    }

    fn submit(
        &mut self,
        id: JobId,
        record: JobRecord,
        existing: Existing,
        namespace: &mut Namespace,
        counter: &mut Counter,
    ) -> Result<()> {
        counter.account.check(Quota::Jobs, self.running().count() as u64 + 1)?;
        mr_plan::check_name("a job", &record.name)?;
        let output = &record.output;
        let overlaps = |other: &StorePath| output.below(other).or(other.below(output)).is_some();
        if let Some((other, _)) = self.running().find(|(_, job)| overlaps(&job.record.output)) {
            return Err(Failure::job(format!(
                "the output {output} is being written by job {other}"
            ))
            .hint("wait for that job, or choose another folder"));
        }
        check_writable(output, counter.tenant)?;
        namespace.check_output(output, existing)?;
        let files = namespace.take_lease(LeaseId(id.0))?;
        let mut job = Job { record, existing, files };
        // The other folders hold what the leader trusts.
        job.keep_only(&[JobFolder::Uploads, JobFolder::Inputs], counter);
        self.0.insert(id, job);

        let ended = self.0.iter().filter_map(|(id, job)| Some((job.record.ended?, *id)));
        if let Some((_, oldest)) =
            ended.clone().min().filter(|_| ended.count() >= limits::ENDED_JOBS)
        {
            self.forget(oldest, counter);
        }
        Ok(())
    }

    fn forget(&mut self, id: JobId, counter: &mut Counter) {
        self.0.remove(&id).inspect(|job| counter.remove(&job.files, Held::Pinned));
    }
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.record.state == JobState::Running
    }

    pub fn file(&self, id: FileId) -> Option<&StoredFile> {
        JobFolder::BY_ID.iter().find_map(|folder| self.files.get(&folder.file(id))?.file())
    }

    fn if_running(&mut self) -> Result<&mut Self> {
        if self.is_running() {
            return Ok(self);
        }
        Err(Failure::job(format!("the job has ended already: {}", self.record.state.name())))
    }

    fn rearrange(&mut self, moves: Moves, counter: &mut Counter) -> Result<()> {
        for (from, to) in moves {
            let Some(entry) = self.files.take(&from) else { continue };
            let Some(to) = to else {
                counter.remove(&entry, Held::Pinned);
                continue;
            };
            self.files.put(&to, entry, Held::Pinned, counter)?;
        }
        Ok(())
    }

    fn commit(&mut self, namespace: &mut Namespace, counter: &mut Counter) -> Result<()> {
        let output = &self.record.output;
        namespace.check_output(output, self.existing)?;
        let result = self.files.get(&JobFolder::Result.path()).cloned().unwrap_or_default();
        result.check_fits(output)?;
        namespace.install(output, result, self.existing, counter)
    }

    /// Uploads stay for a while, so that a next run need not send them. What a job that failed
    /// was working on stays too, so that its task can be run again.
    fn end(&mut self, state: JobState, now: Timestamp, counter: &mut Counter) {
        use JobFolder::{Archive, Data, Inputs, Uploads};
        let within_quota = counter.check(Quota::Storage, 0).and(counter.check(Quota::Files, 0));
        let kept: &[_] = match state {
            _ if within_quota.is_err() => &[Archive],
            JobState::Failed { .. } => &[Archive, Uploads, Inputs, Data],
            _ => &[Archive, Uploads],
        };
        self.keep_only(kept, counter);
        (self.record.state, self.record.ended) = (state, Some(now));
    }

    fn keep_only(&mut self, folders: &[JobFolder], counter: &mut Counter) {
        let kept: Vec<StorePath> = folders.iter().map(|folder| folder.path()).collect();
        let all: Vec<_> = self.files.list(StorePath::default(), 1).map(|one| one.path).collect();
        for entry in
            all.iter().filter(|path| !kept.contains(path)).filter_map(|path| self.files.take(path))
        {
            counter.remove(&entry, Held::Pinned);
        }
    }
}

fn no_job(id: JobId) -> Failure {
    Failure::job(format!("there is no job {id}")).hint("`mr job ls` lists them")
}
