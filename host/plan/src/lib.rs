//! The plain data that the engine and its workers exchange.
//!
//! A driver produces a [`Declaration`]. The engine freezes each of its steps into a [`StepPlan`]
//! and hands out [`Task`]s, each of which ends in a [`Report`] or a [`Failure`].

mod anatomy;
mod declaration;
mod description;
mod failure;
mod file;
mod fold;
mod format;
mod half;
pub mod limits;
mod names;
mod profile;
mod report;
mod schema;
mod settings;
mod shape;
mod tally;
mod task;
mod vetting;

pub use anatomy::*;
pub use declaration::*;
pub use description::*;
pub use failure::*;
pub use file::*;
pub use fold::*;
pub use format::*;
pub use half::*;
pub use names::*;
pub use profile::*;
pub use report::*;
pub use schema::*;
pub use settings::*;
pub use shape::*;
pub use tally::*;
pub use task::*;
pub use vetting::*;
