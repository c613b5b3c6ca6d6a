//! Guests that misbehave, each of which ends in a specific error, and what none of them can reach.
//!
//! A case takes a [`Desk`], so that the same cases can run wherever that desk sends its jobs.

mod keeping;
mod memory;
mod reach;
mod text;
mod time;
#[cfg(target_os = "linux")]
mod worker;

use crate::{
    examples::cases,
    support::{Desk, Run},
};

cases! {
    time: spin spin_during_instantiation endless_sleep slow_to_compile colliding_keys
        input_that_unpacks_without_end;
    memory: deep_recursion growing_memory memory_past_32_bits growth_past_a_declared_maximum
        endless_handles many_memories huge_tables overlapping_spans
        input_that_unpacks_to_one_huge_row command_that_never_ends_its_line;
    keeping: endless_emits endless_log endless_counters counters_in_every_task endless_outputs
        endless_steps endless_tasks huge_message huge_collection;
    reach: no_files no_network;
    text: escapes_in_reports folder_names_stay_inside;
}

/// Submits a job that is given as text.
fn job(desk: &Desk, wat: &str) -> Run {
    desk.module("job.wasm", wat);
    desk.mr("submit job.wasm").input("a\n")
}

/// The same for a command, as the mapper.
fn command(desk: &Desk, wat: &str) -> Run {
    desk.module("command.wasm", wat);
    desk.mr("submit --map command.wasm").input("a\n")
}
