//! Submitting a job, and following it. The job itself lives on the leader.

mod mirrors;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use mr_engine::{Finished, JobSpec};
use mr_model::{
    Bookmark, Existing, History, JobFolder, JobId, JobLog, JobRecord, JobState, Layout, StorePath,
    Stored, StoredFile, Timestamp, limits,
};
use mr_net::protocol::{JobFiles, JobView, ListJobs, RunTask, SubmitJob, WatchJob};
use mr_plan::{Failure, FileId, Result};
use serde::{Deserialize, Serialize};

pub use self::mirrors::Mirrors;
use crate::{Client, Content, Item};

/// Where the results of jobs go that have no output folder in the cluster.
pub const RESULTS: &str = "_results";

pub struct Submission {
    pub name: String,
    /// `None` is a folder in [`RESULTS`].
    pub output: Option<StorePath>,
    pub existing: Existing,
    pub request: JobRequest,
    /// Every file of the request, once.
    pub files: Vec<(FileId, Content)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobRequest {
    pub spec: JobSpec,
    /// Of the result.
    pub layout: Layout,
    /// On one node.
    pub max_scratch: u64,
}

/// What is kept of a job that has ended.
#[derive(Debug, Serialize, Deserialize)]
pub struct JobReport {
    pub outcome: Result<Finished>,
    pub history: History,
    pub log: JobLog,
    /// The task that failed it.
    pub failed_task: Option<RunTask>,
}

pub struct JobStatus {
    pub record: JobRecord,
    /// By the leader's clock.
    pub now: Timestamp,
    /// Where its `log` ends.
    pub logged: Bookmark,
    pub history: History,
    /// From where the caller asked.
    pub log: String,
    /// `None` while it runs.
    pub outcome: Option<Result<Finished>>,
    pub failed_task: Option<RunTask>,
}

impl JobRequest {
    /// Its id among the job's files.
    pub const FILE: FileId = FileId(u64::MAX);
    /// For what a job needs only while it runs: enough to survive the loss of a node.
    pub const COPIES: u8 = 2;
}

impl Stored for JobRequest {
    const NAME: &str = "job-request";
    const VERSION: u32 = 1;
}

impl Stored for JobReport {
    const NAME: &str = "job-report";
    const VERSION: u32 = 1;
}

pub fn result_folder(job: JobId) -> StorePath {
    format!("{RESULTS}/{job}").parse().expect("these are plain names")
}

impl Client {
    pub async fn submit(
        &self,
        Submission { name, output, existing, request, files }: Submission,
    ) -> Result<JobId> {
        let sealed = request.seal();
        if sealed.len() as u64 > limits::JOB_REQUEST_BYTES {
            let limit = mr_plan::show_size(limits::JOB_REQUEST_BYTES);
            return Err(Failure::usage(format!(
                "a job's settings and input names may take {limit}"
            ))
            .hint("join its small files first"));
        }
        let module = request.spec.module.id;
        let item = move |(id, content)| {
            let folder = if let Content::Stored(_) = content {
                JobFolder::Inputs
            } else {
                JobFolder::Uploads
            };
            let layout = if id == module { Layout::default() } else { request.layout };
            Item::File(folder.file(id), content, Layout { copies: JobRequest::COPIES, ..layout })
        };
        let record =
            Item::record(JobFolder::Uploads.file(JobRequest::FILE), sealed, JobRequest::COPIES);
        let items = files.into_iter().map(item).chain([record]);

        let lease = self.begin(RESULTS.parse()?, Existing::Replace).await?;
        let job = JobId(lease.id.0);
        let output = output.unwrap_or_else(|| result_folder(job));
        let submit = async {
            lease.put(items.map(Ok)).await?;
            self.ask(SubmitJob { job, name, output, existing }).await
        };
        let submitted = submit.await;
        lease.end(submitted).await.map(|()| job)
    }

    /// The job whose id starts so.
    pub async fn find_job(&self, prefix: &str) -> Result<JobId> {
        let (mut jobs, prefix) = (self.ask(ListJobs).await?, prefix.to_ascii_lowercase());
        jobs.retain(|(id, _)| id.to_string().starts_with(&prefix));
        match jobs[..] {
            [(id, _)] if !prefix.is_empty() => Ok(id),
            [] => {
                Err(Failure::job(format!("there is no job {prefix}"))
                    .hint("`mr job ls` lists them"))
            }
            _ => Err(Failure::usage(format!("{} jobs start with `{prefix}`", jobs.len()))
                .hint("give more of the id")),
        }
    }

    pub async fn job_status(&self, watch: WatchJob) -> Result<JobStatus> {
        let JobView { record, now, history, log, logged, report } = self.ask(watch.clone()).await?;
        let mut status =
            JobStatus { record, now, history, log, logged, outcome: None, failed_task: None };
        if let Some(report) = report {
            let report: JobReport = self.load(&report).await?;
            status.history = report.history.abridged(watch.attempts);
            (status.log, status.logged) = report.log.since(watch.logged);
            (status.outcome, status.failed_task) = (Some(report.outcome), report.failed_task);
        }
        // The record has the last word: a job can still fail as it commits.
        status.outcome = match (&status.record.state, status.outcome) {
            (JobState::Running, _) => None,
            (JobState::Cancelled, _) => Some(Err(Failure::job("the job was cancelled"))),
            (JobState::Succeeded, outcome) => outcome.or(Some(Ok(Finished::default()))),
            (JobState::Failed { .. }, failure @ Some(Err(_))) => failure,
            (JobState::Failed { message, hint }, _) => {
                let mut failure = Failure::job(message);
                failure.hint.clone_from(hint);
                Some(Err(failure))
            }
        };
        Ok(status)
    }

    /// Shows each news of a job until it ends.
    pub async fn follow(&self, job: JobId, mut show: impl FnMut(&JobStatus)) -> Result<JobStatus> {
        let mut watch = WatchJob {
            job,
            patience: Duration::from_millis(200),
            logged: Bookmark::default(),
            attempts: 0,
        };
        loop {
            let status = self.job_status(watch.clone()).await?;
            watch.logged = status.logged;
            show(&status);
            if status.outcome.is_some() {
                return Ok(status);
            }
        }
    }

    /// `None` for those that the job no longer keeps.
    pub async fn job_files(&self, job: JobId, files: &[FileId]) -> Result<Vec<Option<StoredFile>>> {
        let (distinct, mut found) =
            (Vec::from_iter(BTreeSet::from_iter(files.iter().copied())), BTreeMap::new());
        for some in distinct.chunks(limits::BLOCKS_PER_REQUEST) {
            let stored =
                self.ask(JobFiles { tenant: self.tenant, job, files: some.into() }).await?;
            found.extend(some.iter().zip(stored));
        }
        Ok(files.iter().map(|file| found.get(file).cloned().flatten()).collect())
    }
}
