//! `mr new` and `mr build`: a job's project, from an empty folder to its module.

mod build;
mod language;
mod new;

pub use self::{
    build::{BuildArgs, build},
    new::{NewArgs, new},
};
