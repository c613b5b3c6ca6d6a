//! A guest's backtrace, as its author would want to read it.

use mr_plan::shorten;
use wasmtime::{FrameInfo, WasmBacktrace};

/// How the frames begin that only carry a call or a panic, and would bury the job's own.
const PLUMBING: &[&str] = &[
    "__rustc::",
    "core::ops::function::",
    "core::panicking::",
    "mr::entry::",
    "mr::host::",
    "mr::plan::",
    "mr:job/",
    "std::panicking::",
    "std::sys::backtrace::",
];

/// The innermost frame first. Recursion takes one line.
pub fn lines(backtrace: &WasmBacktrace) -> Vec<String> {
    let frames = backtrace.frames();
    // In a module that has names, a frame without one is a shim that wrapping it has added.
    let has_names = frames.iter().any(|frame| frame.func_name().is_some());
    let name = |frame: &FrameInfo| match frame.func_name() {
        Some(name) => Some(shorten(format!("{:#}", rustc_demangle::demangle(name)))),
        None => (!has_names).then(|| format!("function {}", frame.func_index())),
    };
    let is_own = |name: &String| !PLUMBING.iter().any(|start| name.starts_with(start));
    let names: Vec<String> = frames.iter().filter_map(name).filter(is_own).collect();
    let line = |same: &[String]| match same {
        [name] => name.clone(),
        _ => format!("{} (repeated)", same[0]),
    };
    names.chunk_by(|a, b| a == b).map(line).collect()
}
