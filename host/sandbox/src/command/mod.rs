//! Plain commands for WASI preview 1: standard streams, an environment, and side files to read.
//!
//! They run as core modules. Making one a component would put an adapter's stack and state into
//! its memory, and the allocators of Go and AssemblyScript take all of that for their own.

mod call;
mod files;
mod system;

use std::{any::Any, collections::BTreeMap};

use mr_plan::{Failure, Result};
use rand_chacha::{ChaCha8Rng, rand_core::SeedableRng};
use wasmtime::{ExternType, InstancePre, Linker, Memory, Module, Store};
use wasmtime_wasi::I32Exit;

use self::files::Descriptors;
use crate::{Environment, clock::Clock, ending::explain, memory::Limiter};

pub const ENTRY: &str = "_start";
pub const BUILD_HINT: &str =
    "build it for WASI preview 1, which is also called wasip1 or wasm32-wasi";

/// A command that is ready to run.
#[derive(Clone)]
pub struct Command(InstancePre<Process>);

pub struct Invocation {
    /// Its only argument.
    pub name: String,
    pub variables: BTreeMap<String, String>,
    /// Runs of one task that have different numbers get different randomness.
    pub number: u64,
}

/// The other end of a command's standard streams.
pub trait Stdio: Any + Send {
    /// 0 at the end.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize>;
    fn write(&mut self, bytes: &[u8]) -> Result<()>;
    fn write_error(&mut self, bytes: &[u8]) -> Result<()>;
}

/// What the host keeps for one run.
struct Process {
    environment: Environment,
    stdio: Box<dyn Stdio>,
    arguments: Vec<String>,
    /// Each as `NAME=VALUE`.
    variables: Vec<String>,
    descriptors: Descriptors,
    clock: Clock,
    random: ChaCha8Rng,
    limiter: Limiter,
    memory: Option<Memory>,
}

impl Command {
    pub(crate) fn new(module: &Module) -> Result<Self> {
        let has_entry = matches!(module.get_export(ENTRY), Some(ExternType::Func(entry))
            if entry.params().len() + entry.results().len() == 0);
        if !has_entry || module.get_export("memory").is_none_or(|it| it.memory().is_none()) {
            return Err(Failure::job("a command must export `memory` and a plain `_start`")
                .hint(BUILD_HINT));
        }
        let mut linker = Linker::new(module.engine());
        let linked = call::link(&mut linker, module).and_then(|()| linker.instantiate_pre(module));
        linked.map(Self).map_err(|error| {
            Failure::job(format!("it imports something that mr does not provide: {error:#}"))
                .hint(BUILD_HINT)
        })
    }

    /// Runs it in a new instance. Gives back `stdio` whatever happened, and its exit status.
    pub fn run<T: Stdio>(
        &self,
        environment: &Environment,
        Invocation { name, variables, number }: &Invocation,
        stdio: T,
    ) -> (T, Result<u32>) {
        let mut random = ChaCha8Rng::seed_from_u64(environment.task_seed);
        random.set_stream(*number);
        let process = Process {
            environment: environment.clone(),
            stdio: Box::new(stdio),
            arguments: vec![name.clone()],
            variables: variables.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            descriptors: Descriptors::new(),
            clock: Clock::new(environment.job.submitted),
            random,
            limiter: Limiter::new(environment.memory.clone()),
            memory: None,
        };
        let mut store = Store::new(self.0.module().engine(), process);
        crate::profiler::watch(&mut store);
        store.limiter(|process| &mut process.limiter);
        let returned = self.0.instantiate(&mut store).and_then(|instance| {
            instance.get_typed_func::<(), ()>(&mut store, ENTRY)?.call(&mut store, ())
        });
        let status = returned.map(|()| 0).or_else(|error| match error.downcast_ref() {
            Some(&I32Exit(status)) => Ok(status as u32),
            None => Err(explain(&error)),
        });
        let stdio: Box<dyn Any> = store.into_data().stdio;
        (*stdio.downcast().expect("it is what was put in"), status)
    }
}
