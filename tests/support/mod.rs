//! What every end-to-end test uses.
//!
//! ```ignore
//! let desk = Desk::new();
//! desk.write("in", "b a b\n");
//! desk.example("wordcount").args("--input in").succeeds().has_rows(["a\t1", "b\t2"]);
//! desk.example("wordcount").args("--input gone").fails(1, ["cannot read gone"]);
//! ```

mod desk;
mod outcome;
mod process;
mod run;
pub mod samples;
pub mod seaweed;
mod terminal;
pub mod wat;

use std::{
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

pub use self::{
    desk::Desk,
    outcome::{Outcome, sorted_lines},
    process::{children, is_alive, kill, resident_bytes},
    run::{Run, Running},
    terminal::Terminal,
};

/// How long anything may take before it counts as hung.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A path in the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// The module of a folder of `examples-wasm`.
pub fn example_module(name: &str) -> PathBuf {
    built(&format!("target/jobs/{name}.wasm"))
}

/// The module of a folder of `tests/jobs`.
pub fn test_module(name: &str) -> PathBuf {
    built(&format!("target/test-jobs/{name}.wasm"))
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

pub fn built(path: &str) -> PathBuf {
    let module = project(path);
    assert!(module.exists(), "{path} is missing; run `make jobs`");
    module
}
