//! One leader's run of a job: from its request to its report.

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, OnceLock},
};

use futures_util::FutureExt;
use mr_catalog::{Command, JobChange, Moves};
use mr_client::JobRequest;
use mr_engine::{Chronicle, Finished, Job, Tasks};
use mr_model::{JobState, Quota, RunId, StoredFile, TenantId, limits};
use mr_plan::{Failure, Result, show_size};
use tokio_util::sync::CancellationToken;

use super::{Leader, journal::Journal, log::Log, site::ClusterSite};

pub struct Run {
    pub id: RunId,
    pub chronicle: Arc<Chronicle>,
    pub log: Arc<Log>,
    /// With the memory of each task.
    pub site: OnceLock<(Arc<ClusterSite>, u64)>,
    stopped: CancellationToken,
    /// Why it was stopped, unless it was cancelled.
    reason: OnceLock<Option<Failure>>,
    abandoned: CancellationToken,
}

impl Run {
    pub fn start(leader: &Arc<Leader>, id: RunId) -> Arc<Self> {
        let log = Arc::new(Log::new(leader, id.tenant));
        let run = Arc::new(Self {
            id,
            chronicle: Chronicle::new(log.clone()),
            log,
            site: OnceLock::new(),
            stopped: CancellationToken::new(),
            reason: OnceLock::new(),
            abandoned: leader.ended.child_token(),
        });
        let (own, leader, runtime) =
            (run.clone(), leader.clone(), leader.node.data_runtime.clone());
        runtime.spawn(async move { own.abandoned.run_until_cancelled(own.conduct(&leader)).await });
        run
    }

    /// Ends the job with this failure, or as cancelled.
    pub fn stop(&self, failure: Option<Failure>) {
        self.reason.get_or_init(|| failure);
        self.stopped.cancel();
    }

    /// For a job that has ended in the catalog already.
    pub fn abandon(&self) {
        self.abandoned.cancel();
    }

    /// The slots and the memory of its running tasks.
    pub fn holds(&self) -> (u64, u64) {
        self.site.get().map_or((0, 0), |(site, memory)| (site.running(), site.running() * memory))
    }

    async fn conduct(&self, leader: &Arc<Leader>) {
        let RunId { tenant, job, .. } = self.id;
        let journal = Arc::new(Journal::new(leader, self.id, self.log.clone()));
        let work = AssertUnwindSafe(self.work(leader, &journal)).catch_unwind();
        let (outcome, mut state) = match self.stopped.run_until_cancelled(work).await {
            Some(Ok(Ok(finished))) => (Ok(finished), JobState::Succeeded),
            Some(Ok(Err(failure))) => failed(failure),
            Some(Err(_)) => {
                failed(Failure::system("mr has failed on this job; the leader's log says where"))
            }
            None => match self.reason.get().cloned().flatten() {
                Some(failure) => failed(failure),
                None => (Err(Failure::interrupted()), JobState::Cancelled),
            },
        };
        let moves = self.wrap_up(leader, &journal, outcome).await.unwrap_or_else(|failure| {
            if state == JobState::Succeeded {
                state = (&failure).into();
            }
            Moves::new()
        });
        tracing::info!(%job, %tenant, state = state.name(), "a job has ended");
        leader.node.metrics.job_ended(&state);
        let _ = leader.decree(tenant, Command::Job(job, JobChange::End(moves, state))).await;
        leader.match_runs_to_jobs();
    }

    async fn work(&self, leader: &Arc<Leader>, journal: &Arc<Journal>) -> Result<Finished> {
        leader.settle().await;
        let RunId { tenant, job, .. } = self.id;
        let (request, submitted) = leader
            .job(tenant, job, |job| (job.file(JobRequest::FILE).cloned(), job.record.submitted))?;
        let request = request.filter(|request| request.size() <= limits::JOB_REQUEST_BYTES);
        let request =
            request.ok_or_else(|| Failure::usage("the job's request is missing or too large"))?;
        self.chronicle.history().waiting = Some("its tenant's other jobs have to end first".into());
        let _loaded = leader.loaded_requests.take(tenant, request.size()).await;
        self.chronicle.history().waiting = None;
        let JobRequest { mut spec, layout, max_scratch } = journal.load(&request).await?;
        for file in spec.files_mut() {
            if leader.job(tenant, job, |job| job.file(file.id).map(StoredFile::size))?
                != Some(file.len)
            {
                return Err(Failure::job(format!("{} changed while it was being sent", file.name))
                    .hint("run the job on a copy, or pipe the file to --input -"));
            }
        }
        mr_model::check_block_size(layout.block_size.into())?;
        journal.read_back().await?;

        let memory = task_memory(leader, tenant, spec.memory)?;
        let site =
            Arc::new(ClusterSite::new(leader, self.id, layout, max_scratch, journal.clone()));
        self.site.get_or_init(|| (site.clone(), memory));
        let tasks = Tasks {
            dispatcher: leader.dispatcher.clone(),
            site,
            chronicle: self.chronicle.clone(),
            tenant,
            memory,
            timeout: spec.task_timeout,
            max_attempts: spec.max_attempts.max(1),
        };
        Job { tasks, spec: &spec, submitted }.run().await
    }
}

fn failed(failure: Failure) -> (Result<Finished>, JobState) {
    let state = (&failure).into();
    (Err(failure), state)
}

/// By default a slot's share of the smallest node.
fn task_memory(leader: &Leader, tenant: TenantId, asked: Option<u64>) -> Result<u64> {
    let roster = leader.node.roster();
    let account = roster.account(tenant)?;
    let profiles = roster.members.values().map(|member| &member.profile);
    let profiles = profiles.filter(|profile| profile.is_confined || tenant == TenantId::ADMIN);
    let (Some(share), Some(most)) = (
        profiles.clone().map(|profile| profile.memory / u64::from(profile.slots.max(1))).min(),
        profiles.map(|profile| profile.memory).max(),
    ) else {
        return Err(Failure::job(
            "no node can confine its workers, so only the admin may run jobs",
        )
        .hint("nodes need Linux with Landlock and seccomp"));
    };
    let memory = asked.unwrap_or(mr_engine::fit_memory(share).min(account.quotas[Quota::Memory]));
    account.check(Quota::Memory, memory.max(mr_engine::LEAST_MEMORY))?;
    account.check(Quota::Slots, 1)?;
    if memory > most || memory < mr_engine::LEAST_MEMORY {
        let (memory, most) = (show_size(memory), show_size(most));
        return Err(Failure::usage(format!(
            "no node can give a task {memory}; the largest has {most}"
        ))
        .hint("change --memory"));
    }
    Ok(memory)
}
