//! The requests that have taken effect of late, so that one that is sent again does nothing.
//! A request that failed has changed nothing, and may as well be tried again.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use mr_model::{RequestId, TenantId, Timestamp};
use serde::{Deserialize, Serialize};

use super::Applied;

/// Far longer than a client keeps trying.
const KEPT_FOR: Duration = Duration::from_secs(15 * 60);
/// Of one tenant, so that none can push out another's.
const KEPT: usize = 100_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recent(BTreeMap<TenantId, Requests>);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Requests {
    results: BTreeMap<RequestId, Applied>,
    order: VecDeque<(Timestamp, RequestId)>,
}

impl Recent {
    pub fn get(&self, tenant: TenantId, id: RequestId) -> Option<Applied> {
        self.0.get(&tenant)?.results.get(&id).copied()
    }

    pub fn forget(&mut self, tenant: TenantId) {
        self.0.remove(&tenant);
    }

    pub fn insert(&mut self, tenant: TenantId, id: RequestId, now: Timestamp, applied: Applied) {
        let Requests { results, order } = self.0.entry(tenant).or_default();
        results.insert(id, applied);
        order.push_back((now, id));
        while let Some((_, id)) =
            order.pop_front_if(|(time, _)| results.len() > KEPT || now.since(*time) > KEPT_FOR)
        {
            results.remove(&id);
        }
    }
}
