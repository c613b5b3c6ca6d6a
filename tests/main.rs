//! End-to-end tests of the `mr` binary. `make test` builds the jobs that they run.

mod buckets;
mod cluster;
mod commands;
mod drivers;
mod examples;
mod failing;
mod hadoop;
mod languages;
mod manual;
mod model;
mod modules;
mod privileged;
mod profiling;
mod reading;
mod reporting;
mod shuffling;
mod stopping;
mod support;
mod tables;
mod walls;
mod writing;
