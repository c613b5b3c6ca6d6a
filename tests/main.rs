//! End-to-end tests of the `mr` binary. `make test` builds the jobs that they run.

mod drivers;
mod examples;
mod failing;
mod model;
mod modules;
mod reading;
mod reporting;
mod shuffling;
mod stopping;
mod support;
mod tables;
mod writing;
