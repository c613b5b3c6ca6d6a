//! Requests about jobs. The catalog says which are running, and the leader has a run for each.

use std::{collections::HashSet, sync::Arc, time::Duration};

use mr_catalog::{Command, Job, JobChange};
use mr_model::{
    JobFolder, JobId, JobRecord, JobState, LeaseId, RequestId, RunId, StoredFile, TenantId,
};
use mr_net::{
    Answer, Refusal,
    protocol::{JobFiles, JobView, RemoveJob, StageOutput, SubmitJob, WatchJob},
};
use mr_plan::{Failure, Result};

use super::{Leader, run::Run, wrap_up::REPORT};
use crate::requests::{Caller, check_count, check_distinct};

impl Leader {
    pub async fn submit(self: &Arc<Self>, tenant: TenantId, request: SubmitJob) -> Answer<()> {
        let SubmitJob { job, name, output, existing } = request;
        self.check_cpu_time(tenant)?;
        self.wait_for_lease(tenant, LeaseId(job.0)).await?;
        let submit = Command::Job(job, JobChange::Submit { name, output, existing });
        self.propose(RequestId(job.0), tenant, submit).await?;
        self.match_runs_to_jobs();
        Ok(())
    }

    /// The oldest first.
    pub async fn list_jobs(&self, tenant: TenantId) -> Answer<Vec<(JobId, JobRecord)>> {
        self.confirm().await?;
        let mut jobs: Vec<_> = self.state(|state| {
            state
                .tenant(tenant)
                .map(|own| own.jobs.0.iter().map(|(id, job)| (*id, job.record.clone())).collect())
        })?;
        jobs.sort_by_key(|(_, record): &(_, JobRecord)| record.submitted);
        Ok(jobs)
    }

    pub async fn watch(
        &self,
        tenant: TenantId,
        WatchJob { job, patience, logged, attempts }: WatchJob,
    ) -> Answer<JobView> {
        self.wait_for_end(tenant, job, patience.min(Duration::from_secs(30))).await;
        // A revocation cancels the job before the door has heard of it.
        if self.state(|state| state.roster.account(tenant).map(|account| account.is_revoked))? {
            return Err(mr_model::revoked().into());
        }
        let run = self.runs.get(&(tenant, job)).map(|run| run.clone());
        let report = JobFolder::Archive.named(REPORT);
        let (record, report) = self.job(tenant, job, |job| {
            (job.record.clone(), job.files.get(&report).and_then(|entry| entry.file().cloned()))
        })?;
        let run = run.filter(|_| report.is_none());
        let history = run.as_ref().map_or_default(|run| run.chronicle.history().abridged(attempts));
        let (log, logged) = run.map_or((String::new(), logged), |run| run.log.kept().since(logged));
        Ok(JobView { record, now: mr_model::Timestamp::now(), history, log, logged, report })
    }

    pub async fn cancel(self: &Arc<Self>, tenant: TenantId, job: JobId) -> Answer<()> {
        self.match_runs_to_jobs();
        self.runs.get(&(tenant, job)).inspect(|run| run.stop(None));
        self.wait_for_end(tenant, job, Duration::from_secs(30)).await;
        match self.job(tenant, job, |job| job.record.state.clone())? {
            JobState::Cancelled => Ok(()),
            JobState::Running => Err(Refusal::unavailable("the job has not stopped yet")),
            state => Err(Failure::job(format!("job {job} has {} already", state.name())).into()),
        }
    }

    pub async fn remove_job(&self, tenant: TenantId, RemoveJob(id, job): RemoveJob) -> Answer<()> {
        self.propose(id, tenant, Command::Job(job, JobChange::Remove)).await.map(drop)
    }

    pub fn job_files(
        &self,
        caller: Caller,
        JobFiles { tenant, job, files }: JobFiles,
    ) -> Answer<Vec<Option<StoredFile>>> {
        check_count(files.len()).and(check_distinct(&files))?;
        caller.check_is(tenant)?;
        Ok(self
            .job(tenant, job, |job| files.iter().map(|&file| job.file(file).cloned()).collect())?)
    }

    pub async fn stage_output(
        self: &Arc<Self>,
        StageOutput { id, run, pieces }: StageOutput,
    ) -> Answer<()> {
        let staged =
            self.propose(id, run.tenant, Command::Job(run.job, JobChange::Stage(pieces))).await;
        staged.map(drop).inspect_err(|_| self.match_runs_to_jobs())
    }

    /// Starts a run for each job that lacks one, and drops those whose jobs have ended.
    pub(super) fn match_runs_to_jobs(self: &Arc<Self>) {
        // Under the catalog's lock, so that no caller acts on an older picture than another.
        self.state(|state| {
            let tenants = state.tenants.iter();
            let running: HashSet<_> = tenants
                .flat_map(|(tenant, own)| own.jobs.running().map(|(job, _)| (*tenant, job)))
                .collect();
            self.runs.retain(|job, run| {
                running.contains(job) || {
                    run.abandon();
                    false
                }
            });
            for (tenant, job) in running.into_iter().filter(|_| !self.ended.is_cancelled()) {
                self.runs
                    .entry((tenant, job))
                    .or_insert_with(|| Run::start(self, RunId { tenant, job, term: self.term }));
            }
        });
    }

    /// A failed job's map outputs stay until its tenant's next job, for `mr job rerun --task`.
    pub(super) fn needs_shelf(&self, run: RunId) -> bool {
        self.state(|state| {
            let Ok(jobs) = state.tenant(run.tenant).map(|own| &own.jobs) else { return false };
            let is_needed = |job: &Job| match (&job.record.state, job.record.ended) {
                (JobState::Running, _) => run.term >= self.term,
                (JobState::Failed { .. }, Some(ended)) => {
                    job.files.get(&JobFolder::Uploads.path()).is_some()
                        && jobs.0.values().all(|other| other.record.submitted <= ended)
                }
                _ => false,
            };
            jobs.get(run.job).is_ok_and(is_needed)
        })
    }

    /// Looks at a job in the catalog. Be brief.
    pub(super) fn job<T>(
        &self,
        tenant: TenantId,
        job: JobId,
        look: impl FnOnce(&Job) -> T,
    ) -> Result<T> {
        self.state(|state| state.tenant(tenant)?.jobs.get(job).map(look))
    }

    async fn wait_for_end(&self, tenant: TenantId, job: JobId, patience: Duration) {
        self.wait_until(patience, || !self.job(tenant, job, Job::is_running).unwrap_or(false))
            .await;
    }
}
