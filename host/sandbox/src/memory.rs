//! One budget for all the memories and tables of a task's guests.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use mr_plan::{Failure, limits, show_size};
use wasmtime::ResourceLimiter;

use crate::ending::GuestFault;

/// A mapper and its combiner share one.
#[derive(Clone)]
pub struct MemoryBudget {
    limit: u64,
    used: Arc<AtomicU64>,
}

/// One instance's share of a budget, which it gives back when it is dropped.
pub struct Limiter {
    budget: MemoryBudget,
    taken: u64,
}

impl MemoryBudget {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: Arc::default() }
    }
}

impl Limiter {
    pub fn new(budget: MemoryBudget) -> Self {
        Self { budget, taken: 0 }
    }

    pub fn budget(&self) -> u64 {
        self.budget.limit
    }

    /// Ends the guest rather than refusing it, since few say why they fail when refused.
    fn take(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        let MemoryBudget { limit, used } = &self.budget;
        if bytes as u64 > limit - used.load(Relaxed) {
            let message =
                format!("the job needs more memory than the {} it may use", show_size(*limit));
            let hint = "raise --memory, of which a step that shuffles gives the job half; or keep less in memory";
            return Err(GuestFault(Failure::job(message).hint(hint)).into());
        }
        used.fetch_add(bytes as u64, Relaxed);
        self.taken += bytes as u64;
        Ok(true)
    }
}

/// wasmtime asks even for growth past the maximum that the module has declared, and then fails it.
/// Such growth takes nothing, and the guest expects to be refused.
impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired as u64 > limits::ONE_MEMORY_BYTES {
            let limit = show_size(limits::ONE_MEMORY_BYTES);
            let message =
                format!("the job needs more than the {limit} that one WebAssembly memory holds");
            let hint = "keep less in memory; --memory cannot raise this";
            return Err(GuestFault(Failure::job(message).hint(hint)).into());
        }
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.take(desired - current)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.take((desired - current).saturating_mul(size_of::<usize>()))
    }

    /// Each takes gigabytes of address space, however small it is.
    fn memories(&self) -> usize {
        limits::MEMORIES
    }

    fn tables(&self) -> usize {
        limits::TABLES
    }

    fn instances(&self) -> usize {
        limits::TABLES
    }
}

impl Drop for Limiter {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.taken, Relaxed);
    }
}
