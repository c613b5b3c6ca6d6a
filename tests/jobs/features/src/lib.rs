//! Small scenarios for the end-to-end tests, for all that the examples do not exercise.
//! Each function's comment gives its input and its result.

mod drivers;
mod excess;
mod faults;
mod formats;
mod shuffles;
mod slow;
mod watched;

use mr::prelude::*;

/// Runs one of the tests' scenarios.
#[mr::main]
fn main(
    job: &Job,
    /// The name of the scenario.
    case: String,
) -> Result<()> {
    let cases = [
        drivers::CASES,
        excess::CASES,
        faults::CASES,
        formats::CASES,
        shuffles::CASES,
        watched::CASES,
        slow::CASES,
    ]
    .concat();
    let found = cases.iter().find(|(name, _)| *name == case);
    found.with_context(|| format!("there is no case {case:?}"))?.1(job)
}

type Case = (&'static str, fn(&Job) -> Result<()>);

/// Lists a module's scenarios under the names of their functions.
macro_rules! cases {
    ($($case:ident),+ $(,)?) => {
        pub const CASES: &[crate::Case] = &[$((stringify!($case), $case)),+];
    };
}
use cases;

/// Lines of `key number`.
fn numbers(job: &Job) -> Data<BString, i64> {
    job.lines().map(|line, out| {
        let (key, number) = line.split_once(b' ').context("expected a key and a number")?;
        out.emit(key, number.parse::<i64>()?);
        Ok(())
    })
}

/// A reducer that gives `key<TAB>[values]`.
fn list(key: Text, values: Values<i64>, out: &mut Out<BString, Json<Vec<i64>>>) {
    out.emit(key, Json(values.collect()));
}
