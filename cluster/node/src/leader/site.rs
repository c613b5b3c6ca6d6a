//! The site that is the cluster, for one run of one job.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};

use dashmap::{DashMap, DashSet};
use futures_util::{FutureExt, future::BoxFuture};
use mr_engine::{Milestone, Site, Watch};
use mr_model::{JobFolder, Layout, Liveness, NodeId, Profile, RunId};
use mr_net::{
    Answer, Refusal,
    protocol::{Call, FetchShuffle, Free, Prefetch, RunTask, TaskNews},
};
use mr_plan::{Cause, Failure, FileId, FileRef, Report, Result, Split, StepPlan, Task};

use super::{Leader, journal::Journal};
use crate::locked;

/// Less than this for each node is not worth a request of its own.
const PREFETCHED_BYTES: u64 = 256 << 10;

pub struct ClusterSite {
    leader: Arc<Leader>,
    run: RunId,
    pub layout: Layout,
    max_scratch: u64,
    journal: Arc<Journal>,
    /// Where each map's output is.
    holders: DashMap<FileId, NodeId>,
    /// The nodes that may have scratch files of it.
    visited: DashSet<NodeId>,
    failed_task: Mutex<Option<RunTask>>,
    /// Each running attempt holds a clone.
    attempts: Arc<()>,
}

impl ClusterSite {
    pub fn new(
        leader: &Arc<Leader>,
        run: RunId,
        layout: Layout,
        max_scratch: u64,
        journal: Arc<Journal>,
    ) -> Self {
        let (holders, visited, failed_task, attempts) = Default::default();
        Self {
            leader: leader.clone(),
            run,
            layout,
            max_scratch,
            journal,
            holders,
            visited,
            failed_task,
            attempts,
        }
    }

    pub fn running(&self) -> u64 {
        Arc::strong_count(&self.attempts) as u64 - 1
    }

    pub fn failed_task(&self) -> Option<RunTask> {
        locked(&self.failed_task).clone()
    }

    fn request(&self, task: Task, timeout: Duration) -> RunTask {
        let holder = |map: &FileRef| self.holders.get(&map.id).map_or_default(|node| *node);
        let holders = if let Task::Reduce(reduce) = &task {
            reduce.maps.iter().map(holder).collect()
        } else {
            Vec::new()
        };
        RunTask {
            run: self.run,
            task,
            holders,
            timeout,
            layout: self.layout,
            max_scratch: self.max_scratch,
        }
    }

    async fn attempt(&self, node: NodeId, task: Task, mut watch: Watch) -> Answer<Result<Report>> {
        let _counted = self.attempts.clone();
        self.visited.insert(node);
        let (own, request) = (&self.leader.node, self.request(task, watch.timeout));
        let contact = own.contact_of(node)?;
        let (mut news, mut exchange) = own.data.peers.start(contact, request).await?;
        loop {
            match news {
                TaskNews::Alive => watch.charge(),
                TaskNews::Sign(sign) => watch.take(sign),
                TaskNews::Done(result) => return Ok(result),
            }
            news = exchange.answer().await.map_err(|refusal| refusal.by(contact))?;
        }
    }

    /// For what only saves time or space.
    fn tell<C: Call + Send + 'static>(&self, node: NodeId, request: C)
    where
        C::Reply: Send,
    {
        let own = self.leader.node.clone();
        tokio::spawn(async move { own.data.peers.call(own.contact_of(node)?, request).await });
    }
}

impl Site for ClusterSite {
    fn slots(&self) -> u64 {
        let (roster, keeper) = (self.leader.node.roster(), self.leader.keeper());
        let is_up = |id| keeper.node(id).is_some_and(|node| node.liveness != Liveness::Dead);
        let members =
            roster.members.iter().filter(|(id, member)| is_up(**id) && !member.is_leaving);
        parallelism(members.map(|(_, member)| &member.profile))
    }

    fn run(&self, node: NodeId, task: Task, watch: Watch) -> BoxFuture<'_, Result<Report>> {
        async move {
            let report =
                self.attempt(node, task, watch).await.map_err(|refusal| match refusal {
                    Refusal::Unavailable(reason) => Failure::new(Cause::Unreachable, reason),
                    Refusal::Failed(failure) => failure.because(Cause::System),
                })??;
            if let Some((output, _)) =
                report.outcome().and_then(|outcome| outcome.shuffled.as_ref())
            {
                self.holders.insert(output.id, node);
            }
            Ok(report)
        }
        .boxed()
    }

    fn free(&self, files: &[FileRef]) {
        let ids = files.iter().map(|file| file.id);
        let (scratch, stored): (Vec<_>, Vec<_>) =
            ids.partition(|id| self.holders.remove(id).is_some());
        for node in self.visited.iter().filter(|_| !scratch.is_empty()) {
            self.tell(*node, Free { run: self.run, files: scratch.clone() });
        }
        for files in stored.chunks(mr_model::limits::BLOCKS_PER_REQUEST) {
            let moves = files.iter().map(|&file| (JobFolder::Data.file(file), None)).collect();
            let (leader, RunId { tenant, job, .. }) = (self.leader.clone(), self.run);
            tokio::spawn(async move { leader.rearrange(tenant, job, moves).await });
        }
    }

    fn new_block_size(&self) -> Option<u64> {
        Some(self.layout.block_size.into())
    }

    fn block_size(&self, file: &FileRef) -> Option<u64> {
        let nodes = self.leader.node.roster().members.len();
        let first_block = |job: &mr_catalog::Job| {
            let file = job
                .file(file.id)
                .filter(|file| file.blocks.len() > 1 && usize::from(file.copies) < nodes)?;
            Some(file.blocks[0].len.into())
        };
        self.leader.job(self.run.tenant, self.run.job, first_block).ok()?
    }

    fn holders(&self, splits: &[Split]) -> Vec<NodeId> {
        let parts = self.leader.job(self.run.tenant, self.run.job, |job| {
            let stored = splits.iter().filter_map(|split| {
                Some(job.file(split.file.id)?.blocks_of(split.start..split.end))
            });
            stored.flatten().collect::<Vec<_>>()
        });
        let (keeper, mut held) = (self.leader.keeper(), HashMap::<NodeId, usize>::new());
        for (key, part) in parts.unwrap_or_default() {
            keeper
                .holders(key)
                .into_iter()
                .for_each(|node| *held.entry(node).or_default() += part.len());
        }
        let mut held = Vec::from_iter(held);
        held.sort_by_key(|&(node, bytes)| (Reverse(bytes), node));
        let most = held.first().map_or(0, |(_, bytes)| *bytes);
        let nearly_as_good = held.into_iter().take_while(|(_, bytes)| *bytes >= most - most / 4);
        nearly_as_good
            .take((*mr_model::limits::COPIES.end()).into())
            .map(|(node, _)| node)
            .collect()
    }

    fn spread(&self, _: &StepPlan, output: &FileRef, homes: &[NodeId]) {
        let mut reducers = BTreeMap::<NodeId, Vec<u32>>::new();
        let Some(holder) = self
            .holders
            .get(&output.id)
            .map(|node| *node)
            .filter(|_| output.len >= PREFETCHED_BYTES)
        else {
            return;
        };
        (0..)
            .zip(homes)
            .for_each(|(reducer, home)| reducers.entry(*home).or_default().push(reducer));
        if output.len < PREFETCHED_BYTES * reducers.len() as u64 {
            return;
        }
        for (home, reducers) in reducers.into_iter().filter(|(home, _)| *home != holder) {
            self.visited.insert(home);
            let (maps, count) = (vec![output.clone()], homes.len() as u32);
            let wanted = FetchShuffle { run: self.run, maps, reducers, count, may_compress: false };
            self.tell(home, Prefetch { holder, wanted });
        }
    }

    fn keep_failed(&self, task: Task) {
        locked(&self.failed_task).get_or_insert_with(|| self.request(task, Duration::ZERO));
    }

    fn recall(&self, name: String) -> BoxFuture<'_, Result<Option<Milestone>>> {
        std::future::ready(Ok(self.journal.recall(&name))).boxed()
    }

    fn remember<'a>(&'a self, name: String, milestone: &'a Milestone) -> BoxFuture<'a, Result<()>> {
        async move { self.journal.remember(&name, milestone.clone()).await }.boxed()
    }
}

/// How many tasks these nodes can run at full speed. Further ones would only take turns on a core.
fn parallelism<'a>(nodes: impl Iterator<Item = &'a Profile>) -> u64 {
    let mut machines = HashMap::<_, u64>::new();
    for node in nodes {
        *machines.entry((node.address.ip(), node.shared_cores)).or_default() +=
            u64::from(node.slots);
    }
    let usable = |((_, cores), slots): ((_, Option<u16>), u64)| {
        cores.map_or(slots, |cores| slots.min(cores.into()))
    };
    machines.into_iter().map(usable).sum::<u64>().max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_that_share_a_machine_count_for_no_more_than_its_cores() {
        let node = |host: u8, slots, shared_cores| Profile {
            address: ([10, 0, 0, host], 7470).into(),
            rack: String::new(),
            data_dir: String::new(),
            slots,
            shared_cores,
            memory: 0,
            is_confined: true,
        };
        let [shared, far, own] = [node(1, 3, Some(8)), node(2, 3, Some(8)), node(1, 5, None)];
        assert_eq!(parallelism([&shared; 2].into_iter()), 6);
        assert_eq!(parallelism([&shared; 3].into_iter()), 8);
        assert_eq!(parallelism([&shared, &shared, &far].into_iter()), 9);
        assert_eq!(parallelism([&own; 3].into_iter()), 15);
        assert_eq!(parallelism([].into_iter()), 1);
    }
}
