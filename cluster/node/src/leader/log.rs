//! Takes what the engine tells of a run: its log, and the slot time that it uses.

use std::{
    sync::{Arc, Mutex, MutexGuard, Weak},
    time::Duration,
};

use mr_engine::Observer;
use mr_model::{JobLog, TenantId, limits};

use super::Leader;
use crate::locked;

pub struct Log {
    leader: Weak<Leader>,
    tenant: TenantId,
    kept: Mutex<JobLog>,
}

impl Log {
    pub fn new(leader: &Arc<Leader>, tenant: TenantId) -> Self {
        Self { leader: Arc::downgrade(leader), tenant, kept: Mutex::default() }
    }

    pub fn kept(&self) -> MutexGuard<'_, JobLog> {
        locked(&self.kept)
    }
}

impl Observer for Log {
    fn log(&self, more: &str) {
        self.kept().append(more, limits::JOB_LOG_BYTES);
    }

    fn spent(&self, time: Duration) {
        self.leader
            .upgrade()
            .inspect(|leader| *leader.unspent.entry(self.tenant).or_default() += time);
    }
}
