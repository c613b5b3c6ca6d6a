//! Sets up this machine as a site, and takes it down again however the command ends.

use std::sync::{Arc, OnceLock};

use mr_client::Borrowed;
use mr_engine::{
    Chronicle, Dispatcher, Job, JobSpec, Tasks,
    local::{LocalConfig, LocalSite},
};
use mr_model::{NodeId, TenantId, Timestamp};
use mr_plan::{Failure, Result};
use mr_scheduler::{Capacity, Event};
use tokio::{
    runtime::{Builder, Handle},
    signal::unix::SignalKind,
};

use crate::{
    args::MachineArgs,
    ending::{Ending, Signals},
    home::Home,
    machine,
    remote::Remote,
};

pub struct Local {
    pub site: Arc<LocalSite>,
    pub home: Home,
    pub machine: MachineArgs,
    /// Connected when it is first needed.
    pub remote: OnceLock<Result<Option<Connection>>>,
    on_interrupt: Arc<OnceLock<Box<dyn Fn() + Send + Sync>>>,
    dispatcher: Dispatcher,
    /// Of a task, unless its job chooses.
    memory: u64,
    runtime: Handle,
}

/// The cluster's files that have been named, and what keeps it connected.
type Connection = (Arc<Borrowed>, Remote);

/// Runs `command` on another thread, so that a signal is heard even while it waits on a pipe.
pub fn run(
    machine: MachineArgs,
    command: impl FnOnce(&Local) -> Result<()> + Send + 'static,
) -> Ending {
    let run = || -> Result<Ending> {
        let runtime = Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(usize::from(u16::MAX))
            .build()?;
        let ending = runtime.block_on(async {
            let (signals, local) = (Signals::catch()?, Local::new(machine)?);
            let (site, on_interrupt) = (local.site.clone(), local.on_interrupt.clone());
            let command = tokio::task::spawn_blocking(move || command(&local));
            let ending = signals.race(async { command.await.map_err(Failure::system)? }).await;
            if matches!(ending, Ending::Signalled(kind) if kind == SignalKind::interrupt()) {
                mr_client::blocking(move || on_interrupt.get().map(|act| act())).await;
            }
            site.close();
            Ok(ending)
        });
        runtime.shutdown_background();
        ending
    };
    run().into()
}

impl Local {
    fn new(machine: MachineArgs) -> Result<Self> {
        machine::allow_many_files();
        let home = Home::find()?;
        let slots = machine.slots.map_or_else(machine::cores, |slots| slots.get().into());
        let profile = machine.graph.as_ref().map(|_| "--profile".into());
        let site = LocalSite::new(LocalConfig {
            worker: (
                std::env::current_exe()?,
                ["worker".into()].into_iter().chain(profile).collect(),
            ),
            slots: slots as u64,
            scratch: machine.scratch.clone().unwrap_or_else(|| home.cache.join("scratch")),
            max_scratch: machine.max_scratch.unwrap_or(u64::MAX),
            cache: home.cache.join("compiled"),
        })?;
        let share = || machine::task_memory().map(|all| mr_engine::fit_memory(all / slots as u64));
        let memory = machine.memory.map_or_else(share, Ok)?;
        let (dispatcher, rack, slots) = (Dispatcher::start(), String::new(), slots as u64);
        let capacity = Capacity { rack, slots, memory: u64::MAX, is_confined: true };
        dispatcher.tell(Event::NodeUp(NodeId(1), capacity));
        Ok(Self {
            site: Arc::new(site),
            home,
            machine,
            remote: OnceLock::new(),
            on_interrupt: Arc::default(),
            dispatcher,
            memory,
            runtime: Handle::current(),
        })
    }

    pub fn job<'a>(&self, spec: &'a JobSpec, chronicle: Arc<Chronicle>) -> Job<'a> {
        let tasks = Tasks {
            dispatcher: self.dispatcher.clone(),
            site: self.site.clone(),
            chronicle,
            tenant: TenantId::ADMIN,
            memory: spec.memory.unwrap_or(self.memory),
            timeout: spec.task_timeout,
            max_attempts: spec.max_attempts,
        };
        Job { tasks, spec, submitted: Timestamp::now() }
    }

    /// Has Ctrl-C do this first. It may block.
    pub fn on_interrupt(&self, act: impl Fn() + Send + Sync + 'static) {
        self.on_interrupt.get_or_init(|| Box::new(act));
    }

    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }
}
