//! Runs jobs.
//!
//! [`Job`] is the loop: run the driver, run the steps it declared, answer its question, and again.
//! It hands tasks to the dispatcher, the thin shell around the scheduler, which runs them on a
//! [`Site`]. [`local`] is the site that is this machine.

mod allowance;
mod chronicle;
mod cut;
mod dispatcher;
mod explain;
mod job;
mod lines;
pub mod local;
mod outline;
pub mod result;
mod round;
mod site;
mod sizing;
mod spec;
mod step;
mod tasks;
pub mod wildcards;
mod work;
pub mod workers;

pub use allowance::Allowance;
pub use chronicle::{Chronicle, Watch};
pub use dispatcher::Dispatcher;
pub use explain::{Explanation, SourceExplanation, StepExplanation};
pub use job::{Finished, Job};
pub use mr_model::Sign;
pub use round::StepResult;
pub use site::{Milestone, Observer, Site};
pub use spec::{JobSpec, LEAST_MEMORY, Override, fit_memory};
pub use tasks::Tasks;
