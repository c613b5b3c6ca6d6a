//! Plain WASI commands as mappers, combiners and reducers. `make commands` builds them.
//!
//! A case takes a [`Desk`], so that the same cases can run wherever that desk sends its jobs.

mod conventions;
mod counting;
mod inspecting;
mod streaming;

use std::fs;

use crate::{
    examples::cases,
    support::{Desk, Run, test_module},
};

cases! {
    counting: each_language_counts_words languages_mix one_key_has_very_many_values;
    conventions: lines_are_cut_at_the_separator keys_have_as_many_fields_as_asked
        the_environment_names_parameters_and_the_input side_files_are_read_only
        standard_error_has_counters_and_the_log a_status_other_than_zero_fails_the_job
        clocks_are_virtual_and_randomness_is_seeded jobs_and_commands_are_not_mixed_up;
}

/// `mr submit` with these flags, in which each `NAME.wasm` is one of the built commands.
fn submit(desk: &Desk, flags: &str) -> Run {
    for name in flags.split(' ').filter_map(|flag| flag.strip_suffix(".wasm")) {
        desk.write(
            format!("{name}.wasm"),
            fs::read(test_module(&format!("commands/{name}"))).unwrap(),
        );
    }
    desk.mr("submit").args(flags)
}
