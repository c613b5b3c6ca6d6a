//! What the host keeps for one instance, and the `context` imports.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use mr_plan::{Failure, JobPlan, Result, shorten};

use crate::{
    MemoryBudget, TaskIo,
    bindings::{context, records},
    ending::GuestFault,
    memory::Limiter,
    recorder::Recorder,
    wasi::Wasi,
};

/// What a guest runs in.
#[derive(Clone)]
pub struct Environment {
    pub job: Arc<JobPlan>,
    pub memory: MemoryBudget,
    pub task_seed: u64,
    pub services: Arc<dyn Services>,
}

/// What the worker does for any guest, a driver included.
pub trait Services: Send + Sync {
    fn log(&self, text: &str);
    fn read_side(&self, name: &str, offset: u64, length: usize) -> Result<Vec<u8>>;
    fn progress(&self);
}

pub struct State {
    pub environment: Environment,
    pub recorder: Recorder,
    pub task: Option<Box<dyn TaskIo>>,
    pub phase: Arc<Phase>,
    pub wasi: Wasi,
    pub limiter: Limiter,
}

/// How far a guest has come, which its logs and its randomness follow.
pub struct Phase {
    /// It repeats what an earlier run of the driver did, and has logged.
    pub replaying: AtomicBool,
    /// It has left the driver's code for a task's.
    pub in_task: AtomicBool,
}

impl State {
    pub fn new(
        environment: &Environment,
        recorder: Recorder,
        task: Option<Box<dyn TaskIo>>,
        has_driver: bool,
    ) -> Self {
        let replaying = has_driver && (task.is_some() || !environment.job.record.is_empty());
        let phase = Arc::new(Phase { replaying: replaying.into(), in_task: (!has_driver).into() });
        Self {
            wasi: Wasi::new(environment, &phase),
            limiter: Limiter::new(environment.memory.clone()),
            environment: environment.clone(),
            recorder,
            task,
            phase,
        }
    }

    /// How much of a read to serve: no more than the guest could hold.
    pub fn readable(&self, length: u32) -> usize {
        u64::from(length).min(self.limiter.budget()) as usize
    }
}

impl Phase {
    pub fn log(&self, services: &dyn Services, text: &str) {
        if !self.replaying.load(Relaxed) {
            services.log(text);
        }
    }
}

impl records::Host for State {}

impl context::Host for State {
    fn param(&mut self, name: String) -> wasmtime::Result<Option<String>> {
        let given = self.environment.job.params.get(&name).cloned();
        Ok(given.or_else(|| self.recorder.default_of(&name)))
    }

    fn read_side(&mut self, name: String, offset: u64, length: u32) -> wasmtime::Result<Vec<u8>> {
        let length = self.readable(length);
        Ok(self.environment.services.read_side(&name, offset, length)?)
    }

    fn seed(&mut self) -> wasmtime::Result<u64> {
        Ok(self.environment.job.seed)
    }

    fn log(&mut self, message: String) -> wasmtime::Result<()> {
        self.phase.log(&*self.environment.services, &(shorten(message) + "\n"));
        Ok(())
    }

    fn fail(&mut self, message: String) -> wasmtime::Result<()> {
        Err(GuestFault(Failure::job(shorten(message))).into())
    }
}
