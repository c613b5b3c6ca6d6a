//! Where a job's result goes. All that can be refused is refused before the job runs.

use std::path::PathBuf;

use clap::Args;
use mr_bucket::{Address, Output};
use mr_engine::JobSpec;
use mr_model::{Existing, StorePath};
use mr_plan::{Failure, Result};

use crate::{
    buckets,
    local::Local,
    remote::{store_path, submit::check_output},
};

#[derive(Args)]
pub struct OutputArgs {
    /// The folder for the result, which appears whole or not at all [default: standard output]
    #[arg(
        id = "output",
        short = 'o',
        long = "output",
        value_name = "DIR",
        help_heading = "Output"
    )]
    pub folder: Option<PathBuf>,

    /// Replace the output folder if it holds a job's result
    #[arg(long, help_heading = "Output")]
    overwrite: bool,

    /// Replace only the subfolders that the job writes to, and keep the others
    #[arg(long, conflicts_with = "overwrite", help_heading = "Output")]
    overwrite_written: bool,
}

pub enum Target {
    Stdout,
    /// It has been claimed.
    Folder,
    Bucket(Output),
    Cluster(StorePath, Existing),
}

/// Where the job itself runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Venue {
    Here,
    Cluster,
    /// On the cluster, with nobody waiting for it.
    Detached,
}

impl OutputArgs {
    pub fn claim(&self, local: &Local, venue: Venue, spec: &mut JobSpec) -> Result<Target> {
        let existing = match (self.overwrite, self.overwrite_written) {
            (true, _) => Existing::Replace,
            (_, true) => Existing::ReplaceWritten,
            _ => Existing::Refuse,
        };
        spec.streamed = self.folder.is_none() && venue != Venue::Detached;
        let Some(folder) = &self.folder else {
            let needless =
                || Failure::usage("there is no output folder to overwrite").hint("give --output");
            return (existing == Existing::Refuse).then_some(Target::Stdout).ok_or_else(needless);
        };
        let Some(path) = store_path(folder).transpose()? else {
            if venue == Venue::Detached {
                return Err(Failure::usage("a job that is detached can write only to the cluster")
                    .hint("give an --output that starts with mr:/"));
            }
            if let Some(address) = Address::parse(folder)? {
                return buckets::claim(local, address, existing, spec).map(Target::Bucket);
            }
            return local.site.claim_output(folder, existing).map(|()| Target::Folder);
        };
        let is_inside = |name: &str| {
            store_path(name.as_ref())
                .is_some_and(|input| input.is_ok_and(|input| input.below(&path).is_some()))
        };
        if let Some(input) = spec.files_mut().find(|file| is_inside(&file.name)) {
            let problem = format!("the output {path} holds {}, which the job reads", input.name);
            return Err(Failure::job(problem).hint("choose a folder that does not exist yet"));
        }
        let client = &local.stored()?.client;
        client.wait(check_output(client, &path, existing))?;
        Ok(Target::Cluster(path, existing))
    }
}
