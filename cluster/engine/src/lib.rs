//! Runs jobs.
//!
//! [`Job`] is the loop: run the driver, run the steps it declared, answer its question, and again.
//! It hands tasks to the dispatcher, the thin shell around the scheduler, which runs them on a
//! [`Site`]. [`local`] is the site that is this machine.

mod dispatcher;
mod explain;
mod job;
mod lines;
pub mod local;
mod outline;
mod progress;
mod round;
mod site;
mod sizing;
mod spec;
mod step;
mod work;

pub use explain::{Explanation, SourceExplanation, StepExplanation};
pub use job::{Finished, Job, StepSummary};
pub use progress::{Meter, Observer};
pub use site::{Site, Watch};
pub use spec::{JobSpec, Override};
