//! Guests and inputs that would take all memory.

use super::{command, job, time::bomb};
use crate::support::{Desk, wat};

/// Runs the same module fields and body as a job and as a command.
#[track_caller]
fn both_fail<const N: usize>(desk: &Desk, fields: &str, body: &str, says: [&str; N]) {
    job(desk, &wat::job(fields, body)).args("--memory 8MiB").fails(1, says);
    command(desk, &wat::command(fields, body)).args("--memory 8MiB").fails(1, says);
}

const OVER_BUDGET: [&str; 2] = ["more memory than the 8.0 MiB", "raise --memory"];

pub fn deep_recursion(desk: &Desk) {
    both_fail(
        desk,
        "(func $down (call $down))",
        "(call $down)",
        ["overflowed its stack", "recursion"],
    );
}

pub fn growing_memory(desk: &Desk) {
    both_fail(desk, "", "(loop (drop (memory.grow (i32.const 1))) (br 0))", OVER_BUDGET);
}

/// No budget helps then, and the guest would only see its allocation fail.
pub fn memory_past_32_bits(desk: &Desk) {
    let grow = wat::command("", "(drop (memory.grow (i32.const 65536)))");
    command(desk, &grow).fails(1, ["4.0 GiB that one WebAssembly memory holds"]);
}

/// It is refused as the module expects, however often, and takes nothing from the budget.
pub fn growth_past_a_declared_maximum(desk: &Desk) {
    let fields = "(memory $small 0 1) (table $short 0 1 funcref)";
    let refused = "(if (i32.ne (memory.grow $small (i32.const 80)) (i32.const -1)) (then unreachable))
        (if (i32.ne (table.grow $short (ref.null func) (i32.const 600000)) (i32.const -1)) (then unreachable))";
    job(desk, &wat::job(fields, &refused.repeat(3))).args("--memory 8MiB").succeeds();
}

pub fn endless_handles(desk: &Desk) {
    let leak = wat::job("", "(loop (drop (call $timer (i64.const 1))) (br 0))");
    job(desk, &leak).fails(1, ["more than 100000 handles, or 10000 of WASI's", "never drops"]);
}

/// Each alone would fit.
pub fn many_memories(desk: &Desk) {
    both_fail(desk, &"(memory 20)".repeat(10), "", OVER_BUDGET);
    both_fail(desk, &"(memory 0)".repeat(90), "", ["too many parts", "32 memories"]);
}

pub fn huge_tables(desk: &Desk) {
    both_fail(desk, "(memory 80) (table 600000 funcref)", "", OVER_BUDGET);
    let grow = "(drop (table.grow $huge (ref.null func) (i32.const 0x7fffffff)))";
    both_fail(desk, "(table $huge 0 funcref)", grow, OVER_BUDGET);
}

/// 20,000 fields, each of which is the same 64,000 bytes.
pub fn overlapping_spans(desk: &Desk) {
    let spans =
        format!("(data (i32.const 65536) \"{}\")", r"\00\00\00\00\00\fa\00\00".repeat(20_000));
    let emit = "(call $emit (i32.const 0) (i32.const 64000) (i32.const 65536) (i32.const 40000) (i32.const 2))";
    job(desk, &wat::job(&spans, emit)).fails(1, ["its fields add up to more than 1.0 GiB"]);
}

/// The host's own buffers are bounded too.
pub fn input_that_unpacks_to_one_huge_row(desk: &Desk) {
    desk.write("row.zst", bomb(b"a"));
    desk.example("wordcount").args("--input row.zst").fails(1, ["row.zst", "256.0 MiB"]);
    desk.module("idle.wasm", &wat::job("", "(call $next)"));
    let whole = desk.mr("submit idle.wasm --input row.zst --format files --memory 8MiB");
    whole.fails(1, ["takes more than 1.0 GiB of memory in all", "very large rows or files"]);
}

pub fn command_that_never_ends_its_line(desk: &Desk) {
    let body = "(loop (call $write (i32.const 1) (i32.const 4096) (i32.const 60000)) (br 0))";
    command(desk, &wat::command("", body)).fails(1, ["a line of more than 256.0 MiB"]);
}
