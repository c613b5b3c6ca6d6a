//! Sets up this machine as a site, and takes it down again however the command ends.

use std::{num::NonZero, sync::Arc, thread, time::Duration};

use mr_engine::{
    Job, JobSpec, Observer,
    local::{LocalConfig, LocalSite},
};
use mr_plan::{Failure, Result};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    runtime::{Builder, Handle},
    signal::unix::{SignalKind, signal},
};

use crate::{args::MachineArgs, home::Home};

pub struct Local {
    pub site: LocalSite,
    pub home: Home,
    pub memory: u64,
    pub task_timeout: Duration,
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
            .enable_io()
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
            slots,
            scratch: machine.scratch.unwrap_or_else(|| home.cache.join("scratch")),
            cache: home.cache.join("compiled"),
        })?;
        let memory = machine.memory.map_or_else(|| default_memory(slots), Ok)?;
        Ok(Self {
            site,
            home,
            memory,
            task_timeout: machine.task_timeout,
            runtime: Handle::current(),
        })
    }

    pub fn job<'a>(&'a self, spec: &'a JobSpec, observer: Arc<dyn Observer>) -> Job<'a, LocalSite> {
        Job { site: &self.site, spec, observer }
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
