//! Sets up this machine as a site, and takes it down again however the command ends.

use std::{num::NonZero, sync::Arc, thread};

use mr_engine::{
    Chronicle, Dispatcher, Job, JobSpec, Tasks,
    local::{LocalConfig, LocalSite},
};
use mr_model::{NodeId, TenantId, Timestamp};
use mr_plan::{Failure, Result};
use mr_scheduler::{Capacity, Event};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    runtime::{Builder, Handle},
    signal::unix::{SignalKind, signal},
};

use crate::{args::MachineArgs, home::Home};

pub struct Local {
    pub site: Arc<LocalSite>,
    pub home: Home,
    pub machine: MachineArgs,
    dispatcher: Dispatcher,
    /// Of a task, unless its job chooses.
    memory: u64,
    runtime: Handle,
}

pub enum Ending {
    Returned(Result<()>),
    Signalled(i32),
}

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
            // SIGHUP is left alone, or `nohup` would stop working.
            let kinds = [SignalKind::interrupt(), SignalKind::terminate()];
            let [mut interrupt, mut terminate] = [signal(kinds[0])?, signal(kinds[1])?];
            let local = Local::new(machine)?;
            let site = local.site.clone();
            let ending = tokio::select! {
                returned = tokio::task::spawn_blocking(move || command(&local)) => {
                    Ending::Returned(returned.unwrap_or_else(|panic| Err(Failure::system(panic))))
                }
                _ = interrupt.recv() => Ending::Signalled(kinds[0].as_raw_value()),
                _ = terminate.recv() => Ending::Signalled(kinds[1].as_raw_value()),
            };
            site.close();
            Ok(ending)
        });
        runtime.shutdown_background();
        ending
    };
    run().unwrap_or_else(|failure| Ending::Returned(Err(failure)))
}

impl Local {
    fn new(machine: MachineArgs) -> Result<Self> {
        // Each worker is a socket and a few files, and a machine may have hundreds of cores.
        let files = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });

        let home = Home::find()?;
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        let slots = machine.slots.map_or_else(cores, |slots| slots.get().into());
        let site = LocalSite::new(LocalConfig {
            worker: (std::env::current_exe()?, vec!["worker".into()]),
            slots: slots as u64,
            scratch: machine.scratch.clone().unwrap_or_else(|| home.cache.join("scratch")),
            max_scratch: machine.max_scratch.unwrap_or(u64::MAX),
            cache: home.cache.join("compiled"),
        })?;
        let memory = machine.memory.map_or_else(|| default_memory(slots), Ok)?;
        let (dispatcher, rack, slots) = (Dispatcher::start(), String::new(), slots as u64);
        let capacity = Capacity { rack, slots, memory: u64::MAX, is_confined: true };
        dispatcher.tell(Event::NodeUp(NodeId(1), capacity));
        Ok(Self { site: Arc::new(site), home, machine, dispatcher, memory, runtime: Handle::current() })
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

    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }
}

/// The slots share half of what the machine, or the container, has.
fn default_memory(slots: usize) -> Result<u64> {
    let mut system =
        sysinfo::System::new().map_err(|error| Failure::system(error).hint("give --memory"))?;
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    Ok((total / 2 / slots as u64).clamp(64 << 20, 4 << 30))
}
