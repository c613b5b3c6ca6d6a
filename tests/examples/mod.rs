//! Every example against a result that is worked out in another way.
//!
//! A case takes a [`Desk`], so that the same cases can run wherever that desk sends its jobs.

mod iterating;
mod joining;
mod organising;
mod summarising;

use std::fs;

use crate::support::{Desk, project};

/// Flags that should not change an example's rows.
const WAYS: [&str; 2] = ["", "--split-size 3KB --reducers 3"];

pub type Case = (&'static str, fn(&Desk));

/// Lists the cases in `CASES`, and makes each a test on this machine.
macro_rules! cases {
    ($($module:ident: $($name:ident)+;)+) => {
        pub const CASES: &[$crate::examples::Case] = &[$($((stringify!($name), $module::$name)),+),+];
        $($(
            #[test]
            fn $name() {
                $module::$name(&Desk::new());
            }
        )+)+
    };
}
pub(crate) use cases;

cases! {
    summarising: wordcount stats counters index topk;
    organising: grep distinct sort shuffle binning visits;
    joining: join mapjoin thetajoin relational;
    iterating: pagerank links kmeans pi sudoku;
}

#[test]
fn each_has_a_case_and_is_in_the_manual() {
    let manual = fs::read_to_string(project("docs/patterns.md")).unwrap();
    for folder in fs::read_dir(project("examples-wasm")).unwrap().map(Result::unwrap) {
        let name = folder.file_name().into_string().unwrap();
        if folder.path().join("src/lib.rs").exists() {
            assert!(CASES.iter().any(|(case, _)| *case == name), "{name} has no case");
            assert!(manual.contains(&format!("[{name}](")), "{name} is not in docs/patterns.md");
        }
    }
}

/// Checks the rows that an example gives, in any order, in each of the [`WAYS`].
#[track_caller]
fn gives(desk: &Desk, name: &str, arguments: &str, rows: impl IntoIterator<Item: ToString>) {
    let rows: Vec<_> = rows.into_iter().map(|row| row.to_string()).collect();
    assert!(!rows.is_empty());
    for way in WAYS {
        desk.example(name).args(arguments).args(way).succeeds().has_rows(&rows);
    }
}
