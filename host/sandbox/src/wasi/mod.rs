//! WASI 0.2, for the languages whose runtimes need it. Everything links; nothing is granted.

mod log;

use std::{
    sync::{Arc, LazyLock, atomic::Ordering::Relaxed},
    time::Duration,
};

use mr_plan::limits;
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng, TryRng},
};
use tokio::runtime::{Builder, Runtime};
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::{
    HostWallClock, ResourceTable, WasiCtx, WasiCtxView, WasiView,
    clocks::WasiClocksView,
    p2::{DynPollable, bindings::clocks::monotonic_clock},
};

use self::log::Log;
use crate::{
    Environment,
    clock::Clock,
    state::{Phase, State},
};

/// WASI's calls want a runtime, and would start one with threads and a poller. None of them waits.
pub static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().build().expect("it has no driver to fail"));

pub struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
    clock: Clock,
}

/// The driver's stream, and the task's once that has begun.
struct Random {
    phase: Arc<Phase>,
    streams: [ChaCha8Rng; 2],
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_sync(linker)?;
    linker.allow_shadowing(true);
    monotonic_clock::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    linker.allow_shadowing(false);
    Ok(())
}

impl Wasi {
    pub fn new(environment: &Environment, phase: &Arc<Phase>) -> Self {
        let clock = Clock::new(environment.job.submitted);
        let log = Log { phase: phase.clone(), services: environment.services.clone() };
        let random = |stream| {
            let streams = [environment.job.seed, environment.task_seed].map(|seed| {
                let mut rng = ChaCha8Rng::seed_from_u64(seed);
                rng.set_stream(stream);
                rng
            });
            Random { phase: phase.clone(), streams }
        };
        let context = WasiCtx::builder()
            .stdout(log.clone())
            .stderr(log)
            .wall_clock(clock.clone())
            .secure_random(random(0))
            .insecure_random(random(1))
            .insecure_random_seed(environment.job.seed.into())
            .max_random_size(limits::RANDOM_BYTES)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(limits::WASI_HANDLES);
        Self { context, table, clock }
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.context, table: &mut self.wasi.table }
    }
}

impl HostWallClock for Clock {
    fn resolution(&self) -> Duration {
        Duration::from_nanos(Self::TICK)
    }

    fn now(&self) -> Duration {
        self.start + Duration::from_nanos(self.advance(Self::TICK))
    }
}

/// Replaces wasmtime's, whose sleeps take real time.
impl monotonic_clock::Host for State {
    fn now(&mut self) -> wasmtime::Result<u64> {
        Ok(self.wasi.clock.advance(Clock::TICK))
    }

    fn resolution(&mut self) -> wasmtime::Result<u64> {
        Ok(Clock::TICK)
    }

    fn subscribe_instant(&mut self, when: u64) -> wasmtime::Result<Resource<DynPollable>> {
        self.subscribe_duration(when.saturating_sub(self.wasi.clock.advance(0)))
    }

    fn subscribe_duration(&mut self, nanoseconds: u64) -> wasmtime::Result<Resource<DynPollable>> {
        self.wasi.clock.advance(nanoseconds);
        self.clocks().subscribe_duration(0)
    }
}

impl Random {
    fn stream(&mut self) -> &mut ChaCha8Rng {
        &mut self.streams[usize::from(self.phase.in_task.load(Relaxed))]
    }
}

impl TryRng for Random {
    type Error = !;

    fn try_next_u32(&mut self) -> Result<u32, !> {
        Ok(self.stream().next_u32())
    }

    fn try_next_u64(&mut self) -> Result<u64, !> {
        Ok(self.stream().next_u64())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
        self.stream().try_fill_bytes(bytes)
    }
}
