//! How one job gets its tasks run.

use std::{sync::Arc, time::Duration};

use mr_model::TenantId;
use mr_plan::{Failure, Report, Result, Task};
use mr_scheduler::Demand;

use crate::{Chronicle, Dispatcher, Site, dispatcher::Owner, work::Work};

/// Hands one job's work to a dispatcher.
#[derive(Clone)]
pub struct Tasks {
    pub dispatcher: Dispatcher,
    pub site: Arc<dyn Site>,
    pub chronicle: Arc<Chronicle>,
    pub tenant: TenantId,
    pub memory: u64,
    pub timeout: Duration,
    pub max_attempts: u8,
}

impl Tasks {
    /// One report for each task, in order. Dropping the future withdraws the work.
    pub(crate) async fn run(&self, work: Work) -> Result<Vec<Report>> {
        let Self { dispatcher, site, chronicle, tenant, memory, timeout, max_attempts } =
            self.clone();
        let demand =
            Demand { tenant, memory, max_attempts, maps: work.maps(), places: work.places(&*site) };
        dispatcher.run(work, demand, Owner { site, chronicle, timeout, max_attempts }).await
    }

    pub(crate) async fn run_one(&self, task: Task) -> Result<Report> {
        Ok(self.run(Work::of(vec![task])).await?.remove(0))
    }
}

/// A worker that answers a task with another kind of report is broken.
pub fn wrong_report() -> Failure {
    Failure::system("a worker answered a task that it was not given")
}
