//! A tenant's namespace, and where its blocks are.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use mr_catalog::{Command, Entry, lapsed};
use mr_client::{RESULTS, blocking};
use mr_model::{BlockKey, Change, LeaseId, Listed, NodeId, Piece, StorePath, TenantId};
use mr_net::{
    Answer, Exchange, Pass,
    protocol::{Apply, List, Locate, Location, Place, Placement},
};
use mr_plan::{Failure, Result};

use super::{Leader, hearing::is_live};
use crate::requests::{Caller, check_count, not_yours};

impl Leader {
    pub async fn apply(&self, tenant: TenantId, Apply { id, change }: Apply) -> Answer<()> {
        match &change {
            Change::Stage { pieces, .. } => {
                let mut keys = Vec::new();
                for piece in pieces {
                    if let Piece::File { owner, blocks, .. } = piece {
                        keys.extend(blocks.iter().map(|block| block.of(*owner)));
                    }
                }
                self.check_readable(tenant, &keys).await?;
            }
            Change::Commit(lease) => self.wait_for_lease(tenant, *lease).await?,
            _ => {}
        }
        self.propose(id, tenant, Command::Files(change)).await.map(drop)
    }

    pub fn keep_lease(&self, tenant: TenantId, lease: LeaseId) -> Answer<()> {
        self.leases.entry((tenant, lease)).and_modify(|heard| *heard = Instant::now());
        Ok(())
    }

    pub async fn list(
        &self,
        tenant: TenantId,
        List { path, depth }: List,
        exchange: &mut Exchange,
    ) -> Answer<()> {
        const PAGE_ENTRIES: usize = 1024;
        self.confirm().await?;
        let Some(found) = self.view(tenant, &path)? else {
            return exchange.reply(&None::<Vec<Listed>>).await;
        };
        let mut entries = found.list(path, depth);
        let mut page = || Vec::from_iter(entries.by_ref().take(PAGE_ENTRIES));
        exchange.reply(&Some(page())).await?;
        loop {
            let page = page();
            exchange.reply(&page).await?;
            if page.is_empty() {
                return Ok(());
            }
        }
    }

    pub async fn place(
        &self,
        caller: Caller,
        Place { keys, avoid }: Place,
    ) -> Answer<Vec<Placement>> {
        check_count(keys.len().max(avoid.len()))?;
        keys.iter().try_for_each(|key| caller.check_is(key.tenant))?;
        self.settle().await;
        if keys.iter().any(|&key| self.keeper().due(key) == 0) {
            return self.confirm().await.and(Err(lapsed().into()));
        }
        let (roster, mut keeper) = (self.node.roster(), self.keeper());
        let chosen = keeper.place(&keys, caller.node().ok(), &avoid);
        let placement = |(&key, nodes): (_, Vec<NodeId>)| Placement {
            nodes: nodes.into_iter().filter_map(|node| roster.contact(node)).collect(),
            required: keeper.required(key) as u8,
            pass: Pass::new(&roster, key),
        };
        Ok(keys.iter().zip(chosen).map(placement).collect())
    }

    pub async fn locate(
        &self,
        caller: Caller,
        Locate { reader, keys }: Locate,
    ) -> Answer<Vec<Location>> {
        check_count(keys.len())?;
        caller.check_is(reader)?;
        self.check_readable(reader, &keys).await?;
        self.settle().await;
        let (roster, keeper) = (self.node.roster(), self.keeper());
        let location = |key| {
            let holders = keeper.holders(key);
            Location {
                live: holders.iter().filter(|&&node| is_live(&keeper, node)).count() as u8,
                nodes: holders.into_iter().filter_map(|node| roster.contact(node)).collect(),
                due: keeper.due(key) as u8,
            }
        };
        Ok(keys.into_iter().map(location).collect())
    }

    /// Waits until nodes have reported enough synced copies of what a lease has staged.
    pub(super) async fn wait_for_lease(&self, tenant: TenantId, lease: LeaseId) -> Result<()> {
        let mut keys = Vec::new();
        // If the lease is gone, this may be a commit that is sent again. The catalog knows.
        let staged = self.state(|state| {
            Some(state.tenant(tenant).ok()?.files.leases.get(&lease)?.staged.clone())
        });
        staged.inspect(|staged| staged.each_file(&mut |file| keys.extend(file.keys())));
        self.wait_for_copies(keys).await
    }

    pub(super) async fn wait_for_copies(&self, mut keys: Vec<BlockKey>) -> Result<()> {
        const PATIENCE: Duration = Duration::from_secs(10);
        {
            // An input that has lost a copy can still be read.
            let needs = &self.catalog.contents().needs;
            keys.retain(|&key| !needs.of(key).is_committed);
        }
        let mut has_all = || {
            let keeper = self.keeper();
            while keys.pop_if(|key| keeper.copies(*key) >= keeper.required(*key)).is_some() {}
            keys.is_empty()
        };
        // A new leader has to give up on silent nodes before it makes up for their copies.
        let grace = self.node.config.dead_after.saturating_sub(self.began.elapsed());
        if self.wait_until((grace + PATIENCE).min(8 * PATIENCE), &mut has_all).await {
            return Ok(());
        }
        Err(Failure::system("some of the blocks have too few copies, as nodes have been lost")
            .hint("nothing was changed; see `mr cluster status`, and run the command again"))
    }

    /// Whether these are the tenant's own, or are shared with it, or are pinned by its jobs.
    async fn check_readable(&self, tenant: TenantId, keys: &[BlockKey]) -> Answer<()> {
        let mut foreign: HashSet<BlockKey> =
            keys.iter().copied().filter(|key| key.tenant != tenant).collect();
        if foreign.is_empty() {
            return Ok(());
        }
        let trees = self.state(|state| -> Result<Vec<Entry>> {
            let own = state.tenant(tenant)?;
            let inputs = own.jobs.running().map(|(_, job)| job.files.clone());
            Ok(state.shared_with(own).into_values().chain(inputs).collect())
        })?;
        let is_allowed = blocking(move || {
            trees.iter().any(|tree| {
                tree.each_file(&mut |file| file.keys().for_each(|key| _ = foreign.remove(&key)));
                foreign.is_empty()
            })
        });
        if is_allowed.await { Ok(()) } else { Err(not_yours()) }
    }

    /// What a tenant sees at a path, shares included.
    fn view(&self, tenant: TenantId, path: &StorePath) -> Result<Option<Entry>> {
        let (mut root, shared) = self.state(|state| {
            state.tenant(tenant).map(|own| (own.files.root.clone(), state.shared_with(own)))
        })?;
        if let (Entry::Folder(names), true) = (&mut root, path.is_root() || path.is_shared()) {
            if !shared.is_empty() {
                Arc::make_mut(names)
                    .insert(StorePath::SHARED.into(), Entry::Folder(Arc::new(shared)));
            }
            // It is not the user's own, so it shows only while it holds something.
            if names.get(RESULTS) == Some(&Entry::default()) {
                Arc::make_mut(names).remove(RESULTS);
            }
        }
        Ok(root.get(path).cloned())
    }
}
