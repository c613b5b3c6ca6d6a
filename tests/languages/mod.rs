//! The SDKs of every language, `mr new` and `mr build`.
//!
//! A case takes a [`Desk`], so that the same cases can run wherever that desk sends its jobs.

mod conformance;
mod failures;
mod projects;
mod tutorials;
mod volume;

use crate::support::{Desk, Run, built, test_module};

const LANGUAGES: [&str; 5] = ["rust", "c", "go", "javascript", "python"];

crate::examples::cases! {
    conformance: wordcount combine secondary_sort two_passes join driver halving stats semicolons
        origins generate dice echo documents parameters;
    failures: bad_row crashing_mapper crashing_reducer wrong_kind emitting_driver
        bare_row reused_buffer late_import;
}

/// `mr submit` of a case in `tests/languages/jobs`.
fn submit(desk: &Desk, language: &str, case: &str) -> Run {
    module(desk.mr("submit"), language).args(&format!("--param case={case}"))
}

fn module(run: Run, language: &str) -> Run {
    run.arg(match language {
        "rust" => test_module("conformance"),
        _ => built(&format!("target/languages/{language}.wasm")),
    })
}

#[test]
fn the_manual_names_each_case() {
    let manual = std::fs::read_to_string(crate::support::project("docs/languages.md")).unwrap();
    for (case, _) in CASES {
        assert!(manual.contains(&format!("`{case}`")), "{case} is not in docs/languages.md");
    }
}
