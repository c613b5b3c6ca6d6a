//! Samples what this process does, every millisecond.
//!
//! A guest's stack can be read only from inside, at one of wasmtime's epoch checks. Those cost
//! time, so only a process that profiles compiles them in.

use std::{
    mem,
    num::NonZero,
    sync::{Mutex, MutexGuard, OnceLock},
    thread,
    time::{Duration, Instant},
};

use mr_plan::{Activity, Profile};
use mr_records::activity;
use wasmtime::{Config, Engine, Store, UpdateDeadline, WasmBacktrace};

const INTERVAL: Duration = Duration::from_millis(1);
const FRAMES: usize = 64;
const NAME_BYTES: usize = 200;

/// Set only in a process that profiles.
static SAMPLES: OnceLock<Mutex<Samples>> = OnceLock::new();

#[derive(Default)]
struct Samples {
    profile: Profile,
    /// The guest's time since its stack was last read.
    unplaced: Duration,
}

/// Call it on the thread that runs tasks, before there is a [`Compiler`](crate::Compiler).
pub fn enable() {
    activity::follow_this_thread();
    SAMPLES.get_or_init(Mutex::default);
}

/// What has been sampled since the last call.
pub fn take() -> Profile {
    let Samples { mut profile, unplaced } =
        samples().map_or_default(|mut all| mem::take(&mut *all));
    if !unplaced.is_zero() {
        profile.add(Activity::Guest, Vec::new(), unplaced);
    }
    profile
}

pub(crate) fn engine(config: &mut Config) -> wasmtime::Result<Engine> {
    if SAMPLES.get().is_none() {
        return Engine::new(config);
    }
    let engine = Engine::new(
        config.epoch_interruption(true).wasm_backtrace_max_frames(NonZero::new(FRAMES)),
    )?;
    let sampled = engine.clone();
    thread::spawn(move || sample(&sampled));
    Ok(engine)
}

pub(crate) fn watch<T>(store: &mut Store<T>) {
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|store| {
        let mut stack = crate::backtrace::lines(&WasmBacktrace::capture(&store));
        stack.reverse();
        stack.iter_mut().for_each(|name| name.truncate(name.floor_char_boundary(NAME_BYTES)));
        if let Some(mut samples) = samples() {
            let time = mem::take(&mut samples.unplaced);
            samples.profile.add(Activity::Guest, stack, time);
        }
        Ok(UpdateDeadline::Continue(1))
    });
}

fn sample(engine: &Engine) {
    loop {
        let started = Instant::now();
        thread::sleep(INTERVAL);
        let (activity, time) = (activity::current(), started.elapsed());
        let mut samples = samples().expect("this process profiles");
        if activity == Activity::Guest {
            samples.unplaced += time;
            engine.increment_epoch();
        } else {
            samples.profile.add(activity, Vec::new(), time);
        }
    }
}

fn samples() -> Option<MutexGuard<'static, Samples>> {
    SAMPLES.get().map(|samples| samples.lock().expect("a panic ends the process"))
}
