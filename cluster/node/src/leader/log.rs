//! Takes what the engine tells of a run: its log, and the slot time that it uses.

use std::{
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use mr_engine::Observer;
use mr_model::{TenantId, limits};

use super::Leader;
use crate::locked;

pub struct Log {
    leader: Weak<Leader>,
    tenant: TenantId,
    text: Mutex<String>,
}

impl Log {
    pub fn new(leader: &Arc<Leader>, tenant: TenantId) -> Self {
        Self { leader: Arc::downgrade(leader), tenant, text: Mutex::default() }
    }

    pub fn since(&self, offset: usize) -> String {
        let text = locked(&self.text);
        text[text.floor_char_boundary(offset)..].into()
    }
}

impl Observer for Log {
    fn log(&self, more: &str) {
        mr_model::append_to_log(&mut locked(&self.text), more, limits::JOB_LOG_BYTES);
    }

    fn spent(&self, time: Duration) {
        self.leader
            .upgrade()
            .inspect(|leader| *leader.unspent.entry(self.tenant).or_default() += time);
    }
}
