//! The tasks that run on this node.

mod files;
mod outputs;
mod shelf;
mod shuffle;
mod tenancy;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use dashmap::DashMap;
use futures_util::future::try_join_all;
use mr_client::blocking;
use mr_engine::workers::{WorkerCommand, Workers};
use mr_model::{Quota, Roster, RunId, Sign, TenantId, Traffic};
use mr_net::{
    Answer, Exchange,
    protocol::{FetchShuffle, Free, Prefetch, RunTask, TaskNews},
};
use mr_plan::{Cause, FileRef, Report, Result, Task};
use mr_store::disk;
use tokio::{sync::mpsc, time::interval};

pub use self::shuffle::serve_shuffle;
use self::{files::AttemptFiles, shelf::Shelf, tenancy::Tenancy};
use crate::Node;

pub struct Tasks {
    worker: WorkerCommand,
    scratch: PathBuf,
    compiled: PathBuf,
    tenancies: DashMap<TenantId, Arc<Tenancy>>,
    shelves: DashMap<RunId, Arc<Shelf>>,
    /// Each running attempt holds a clone.
    attempts: Arc<()>,
}

pub async fn run(node: &Arc<Node>, request: RunTask, exchange: &mut Exchange) -> Answer<()> {
    let _counted = node.tasks.attempts.clone();
    let (signs, mut received) = mpsc::unbounded_channel();
    let (abandoned, attempt) = (exchange.abandoned(), attempt(node, request, signs));
    tokio::pin!(abandoned, attempt);
    let mut alive = interval(Duration::from_secs(1));
    let result = loop {
        let news = tokio::select! {
            result = &mut attempt => break result,
            () = &mut abandoned => return Ok(()),
            Some(sign) = received.recv() => TaskNews::Sign(sign),
            _ = alive.tick() => TaskNews::Alive,
        };
        exchange.reply(&news).await?;
    };
    while let Ok(sign) = received.try_recv() {
        exchange.reply(&TaskNews::Sign(sign)).await?;
    }
    node.metrics.task_ended(result.is_ok());
    exchange.reply(&TaskNews::Done(result)).await
}

pub async fn prefetch(node: &Node, Prefetch { holder, wanted }: Prefetch) -> Answer<()> {
    Ok(node.tasks.shelf(wanted.run)?.mirror(node, holder, wanted).await?)
}

async fn attempt(
    node: &Arc<Node>,
    request: RunTask,
    signs: mpsc::UnboundedSender<Sign>,
) -> Result<Report> {
    let RunTask { run, task, holders, timeout, layout, max_scratch } = request;
    let (shelf, tenancy) = (node.tasks.shelf(run)?, node.tasks.tenancy(run.tenant));
    let files = Arc::new(AttemptFiles::gather(node, &shelf, &tenancy, &task, max_scratch).await?);
    if let Task::Reduce(reduce) = &task {
        let mut elsewhere = BTreeMap::<_, Vec<FileRef>>::new();
        for (map, holder) in
            reduce.maps.iter().zip(holders).filter(|(_, holder)| *holder != node.id())
        {
            elsewhere.entry(holder).or_default().push(map.clone());
        }
        let (reducer, count) = (reduce.position.index, reduce.position.count);
        let wanted =
            |maps| FetchShuffle { run, maps, reducers: vec![reducer], count, may_compress: false };
        try_join_all(
            elsewhere.into_iter().map(|(holder, maps)| shelf.mirror(node, holder, wanted(maps))),
        )
        .await?;
    }

    let (is_map, forward) = (matches!(task, Task::Map(_)), signs.clone());
    let report =
        tenancy.workers.run(task, files.clone(), timeout, move |sign| _ = forward.send(sign)).await;
    let traffic = Traffic { shuffle_moved: shelf.mirrors.take_moved(), ..files.traffic(is_map) };
    node.metrics.moved(traffic);
    let _ = signs.send(Sign::Moved(traffic));
    let mut report = report?;
    if let Report::Ran(outcome) = &mut report {
        outputs::store(node, &shelf, outcome, layout).await?;
    }
    Ok(report)
}

/// Whether a tenant may have `more` bytes of scratch on this node.
fn check_scratch(node: &Node, tenant: TenantId, more: u64) -> Result<()> {
    let roster = node.roster();
    // A node whose disk is slow may not know of a new tenant yet, and another can take the task.
    let account = roster.account(tenant).map_err(|failure| failure.because(Cause::System))?;
    account.check(Quota::Scratch, node.tasks.scratch_of(tenant) + more)
}

impl Tasks {
    /// Scratch files from before a restart are of no use, since the leader has written them off.
    pub fn new(data: &Path, worker: WorkerCommand) -> Result<Self> {
        let (scratch, compiled) = (data.join("scratch"), data.join("compiled"));
        disk::empty_folder(&scratch)?;
        let (tenancies, shelves, attempts) = Default::default();
        Ok(Self { worker, scratch, compiled, tenancies, shelves, attempts })
    }

    pub fn can_confine(&self) -> Result<bool> {
        self.tenancy(TenantId::ADMIN).workers.are_confined()
    }

    pub fn running(&self) -> u32 {
        Arc::strong_count(&self.attempts) as u32 - 1
    }

    pub fn shelves(&self) -> Vec<(RunId, u64)> {
        self.shelves.iter().map(|shelf| (*shelf.key(), shelf.bytes())).collect()
    }

    pub async fn free(&self, Free { run, files }: Free) {
        if let Some(shelf) = self.shelves.get(&run).map(|shelf| shelf.clone()) {
            blocking(move || files.into_iter().for_each(|file| shelf.remove(file))).await;
        }
    }

    /// It blocks.
    pub fn clear(&self, run: RunId) {
        self.shelves.remove(&run).inspect(|(_, shelf)| shelf.clear());
    }

    /// Lets go of what has not been used of late, and of what deleted tenants have left. It blocks.
    pub fn tidy(&self, roster: &Roster) {
        let tenancies: Vec<_> = self.tenancies.iter().map(|tenancy| tenancy.clone()).collect();
        tenancies.iter().for_each(|tenancy| tenancy.tidy());
        for folder in fs::read_dir(&self.compiled).into_iter().flatten().flatten() {
            if !roster.accounts.keys().any(|tenant| folder.file_name() == *tenant.to_string()) {
                let _ = fs::remove_dir_all(folder.path());
            }
        }
    }

    pub fn close(&self) {
        self.tenancies.iter().for_each(|tenancy| tenancy.workers.close());
        let _ = fs::remove_dir_all(&self.scratch);
    }

    /// What a tenant's files take on this node.
    fn scratch_of(&self, tenant: TenantId) -> u64 {
        let shelves = self.shelves.iter().filter(|shelf| shelf.key().tenant == tenant);
        shelves.map(|shelf| shelf.bytes()).sum::<u64>() + self.tenancy(tenant).bytes()
    }

    fn shelf(&self, run: RunId) -> Result<Arc<Shelf>> {
        let new = || Shelf::create(&self.scratch, run).map(Arc::new);
        Ok(self.shelves.entry(run).or_try_insert_with(new)?.clone())
    }

    fn tenancy(&self, tenant: TenantId) -> Arc<Tenancy> {
        let workers = || Workers::new(self.worker.clone(), self.compiled.join(tenant.to_string()));
        let new = || Arc::new(Tenancy::new(workers(), self.scratch.clone()));
        self.tenancies.entry(tenant).or_insert_with(new).clone()
    }
}
