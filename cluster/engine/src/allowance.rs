use std::sync::Arc;

use dashmap::DashMap;
use mr_model::TenantId;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// How much of something each tenant may make this process hold at once.
pub struct Allowance {
    most: u32,
    left: DashMap<TenantId, Arc<Semaphore>>,
}

impl Allowance {
    pub fn new(most: u32) -> Self {
        Self { most, left: DashMap::new() }
    }

    /// Waits its turn. What is more than all of it gets all of it.
    pub async fn take(&self, tenant: TenantId, amount: u64) -> OwnedSemaphorePermit {
        let whole = || Arc::new(Semaphore::new(self.most as usize));
        let left = self.left.entry(tenant).or_insert_with(whole).clone();
        let amount = amount.min(self.most.into()) as u32;
        left.acquire_many_owned(amount).await.expect("it is never closed")
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_tenant_waits_in_order_and_only_for_what_it_holds_itself() {
        let (allowance, ada, bob) = (Allowance::new(10), TenantId(1), TenantId(2));
        let held = allowance.take(ada, 6).now_or_never().unwrap();
        let mut waiting = pin!(allowance.take(ada, 5));
        assert!(waiting.as_mut().now_or_never().is_none());
        assert!(allowance.take(ada, 1).now_or_never().is_none());
        assert_eq!(allowance.take(bob, u64::MAX).now_or_never().unwrap().num_permits(), 10);
        drop(held);
        assert!(waiting.now_or_never().is_some());
    }
}
