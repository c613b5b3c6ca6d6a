//! WASI 0.2, for the languages whose runtimes need it. Everything links; nothing is granted.

use std::{
    convert::Infallible,
    io,
    pin::Pin,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::{Context, Poll},
    time::Duration,
};

use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng, TryRng},
};
use tokio::runtime::{Builder, Runtime};
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::{
    HostWallClock, ResourceTable, WasiCtx, WasiCtxView, WasiView,
    cli::{IsTerminal, StdoutStream},
    clocks::WasiClocksView,
    p2::{DynPollable, OutputStream, Pollable, StreamResult, bindings::clocks::monotonic_clock},
};

use crate::{
    Environment, Services,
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

/// Starts at the job's submission, and moves only when it is read or slept on.
#[derive(Clone)]
pub struct Clock {
    pub start: Duration,
    nanoseconds: Arc<AtomicU64>,
}

/// The driver's stream, and the task's once that has begun.
struct Random {
    phase: Arc<Phase>,
    streams: [ChaCha8Rng; 2],
}

/// Standard output and standard error.
#[derive(Clone)]
struct Log {
    phase: Arc<Phase>,
    services: Arc<dyn Services>,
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
            .max_random_size(1 << 20)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(10_000);
        Self { context, table, clock }
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi.context, table: &mut self.wasi.table }
    }
}

impl Clock {
    pub const TICK: u64 = 1000;

    pub fn new(start: Duration) -> Self {
        Self { start, nanoseconds: Arc::default() }
    }

    /// Moves it on, and returns the nanoseconds since its start.
    pub fn advance(&self, nanoseconds: u64) -> u64 {
        let now = self.nanoseconds.load(Relaxed).saturating_add(nanoseconds);
        self.nanoseconds.store(now, Relaxed);
        now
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
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.stream().next_u32())
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.stream().next_u64())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.stream().try_fill_bytes(bytes)
    }
}

impl Log {
    fn append(&self, bytes: &[u8]) {
        self.phase.log(&*self.services, &String::from_utf8_lossy(bytes));
    }
}

impl IsTerminal for Log {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Log {
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    /// The default writes from a background task, which would lose a guest's last words.
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Log {
    fn write(&mut self, bytes: bytes::Bytes) -> StreamResult<()> {
        self.append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(mr_plan::limits::MESSAGE_BYTES)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Log {
    async fn ready(&mut self) {}
}

impl tokio::io::AsyncWrite for Log {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.append(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
