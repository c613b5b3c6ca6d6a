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
        Some(name) => Some(shorten(readable(name))),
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

fn readable(symbol: &str) -> String {
    rustc_demangle::try_demangle(symbol)
        .map_or_else(|_| symbol.into(), |name| without_types(&format!("{name:#}")))
}

/// A Rust function's path alone: its type arguments and its trait can fill several lines.
fn without_types(name: &str) -> String {
    const TRAIT: &str = " as ";
    let (mut path, mut depth) = (String::new(), 0_usize);
    for character in name.trim_start_matches('<').replace("::<", "<").replace("->", "").chars() {
        match character {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 => path.push(character),
            _ => {}
        }
        if path.ends_with(TRAIT) {
            path.truncate(path.len() - TRAIT.len());
            depth = 1;
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rust_function_is_shown_by_its_path() {
        for (name, path) in [
            ("job::main::{closure#0}", "job::main::{closure#0}"),
            ("<job::Board>::search::<fn(u8) -> Vec<u8>>", "job::Board::search"),
            ("<job::Board<u8> as core::From<<u8 as a::B>::C>>::from", "job::Board::from"),
            ("<<a::B<u8>>::map<()>::{closure#0} as Fn<()>>::call", "a::B::map::{closure#0}::call"),
        ] {
            assert_eq!(without_types(name), path);
        }
        assert_eq!(readable("_RNvCs1_3job4main"), "job::main");
        assert_eq!(readable("parse<int>(char const*)"), "parse<int>(char const*)");
    }
}
