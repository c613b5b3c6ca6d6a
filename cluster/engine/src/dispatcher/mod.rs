//! Runs the tasks of many jobs, as the scheduler says. One dispatcher serves a whole cluster.

mod shell;

use std::{sync::Arc, time::Duration};

use mr_model::TenantId;
use mr_plan::{Failure, Report, Result, limits};
use mr_scheduler::{Demand, Event};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use self::shell::Shell;
use crate::{Allowance, Chronicle, Site, work::Work};

/// It works until its last handle is dropped, which ends every attempt.
#[derive(Clone)]
pub struct Dispatcher {
    messages: mpsc::UnboundedSender<Message>,
    planned_tasks: Arc<Allowance>,
}

/// The job that some work is for. It holds no [`Dispatcher`], which would then never end.
#[derive(Clone)]
pub struct Owner {
    pub site: Arc<dyn Site>,
    pub chronicle: Arc<Chronicle>,
    pub timeout: Duration,
    pub max_attempts: u8,
}

enum Message {
    Event(Event),
    Work(Box<Submission>, Demand),
}

struct Submission {
    work: Work,
    owner: Owner,
    reply: oneshot::Sender<Result<Vec<Report>>>,
}

impl Dispatcher {
    /// On the current runtime.
    pub fn start() -> Self {
        let (sender, messages) = mpsc::unbounded_channel();
        tokio::spawn(Shell::new().run(messages));
        let planned_tasks = Arc::new(Allowance::new(limits::MAPPERS + limits::REDUCERS));
        Self { messages: sender, planned_tasks }
    }

    /// For news of nodes and tenants.
    pub fn tell(&self, event: Event) {
        let _ = self.messages.send(Message::Event(event));
    }

    /// `demand` has the places of the maps. Those of the reducers are chosen here.
    pub(crate) async fn run(
        &self,
        work: Work,
        demand: Demand,
        owner: Owner,
    ) -> Result<Vec<Report>> {
        let (reply, result) = oneshot::channel();
        let _ =
            self.messages.send(Message::Work(Box::new(Submission { work, owner, reply }), demand));
        result.await.map_err(|_| Failure::interrupted())?
    }

    /// Waits until the tenant's other steps leave room to plan this many tasks.
    pub(crate) async fn make_room(&self, tenant: TenantId, tasks: u64) -> OwnedSemaphorePermit {
        self.planned_tasks.take(tenant, tasks).await
    }
}
