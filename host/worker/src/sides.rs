//! What a guest has beside its input: side files, side datasets and a log.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use mr_plan::{Cause, Failure, JobPlan, Result, StepPlan, unknown_name};
use mr_records::{Batch, Blob};
use mr_sandbox::{Environment, MemoryBudget, Services};

use crate::{input::Input, node::Node};

/// The datasets that a guest is part of the way through.
#[derive(Default)]
pub struct SideDatasets(HashMap<String, Input>);

struct NodeServices {
    node: Arc<Node>,
    job: Arc<JobPlan>,
    latest_side: Mutex<Option<Blob>>,
}

/// For a guest whose work will be done again, or has been done already.
pub struct Quiet(pub Arc<dyn Services>);

pub fn environment(
    node: &Arc<Node>,
    job: &Arc<JobPlan>,
    memory: u64,
    task_seed: u64,
) -> Environment {
    let services =
        NodeServices { node: node.clone(), job: job.clone(), latest_side: Mutex::default() };
    Environment {
        job: job.clone(),
        memory: MemoryBudget::new(memory),
        task_seed,
        services: Arc::new(services),
    }
}

impl SideDatasets {
    pub fn next(&mut self, node: &Arc<Node>, step: &StepPlan, name: &str) -> Result<Option<Batch>> {
        let dataset = step.sides.get(name).ok_or_else(|| {
            unknown_name("side dataset", name, step.sides.keys().map(String::as_str))
                .because(Cause::Job)
        })?;
        let input = self.0.entry(name.into()).or_insert_with(|| Input::of_dataset(node, dataset));
        while input.advance()? {
            if !input.rows().is_empty() {
                return Ok(Some(input.batch().clone()));
            }
        }
        self.0.remove(name);
        Ok(None)
    }
}

impl Services for NodeServices {
    fn log(&self, text: &str) {
        self.node.log(text);
    }

    fn read_side(&self, name: &str, offset: u64, length: usize) -> Result<Vec<u8>> {
        let given = &self.job.side_files;
        let file = given.get(name).ok_or_else(|| {
            let others: String =
                given.keys().map(|other| format!("; `{other}` was given")).collect();
            Failure::usage(format!("the job needs the side file `{name}`{others}"))
                .hint(format!("give --side {name}=PATH"))
        })?;
        let mut latest = self.latest_side.lock().expect("a panic ends the process");
        let blob = match &mut *latest {
            Some(blob) if blob.file == *file => blob,
            other => other.insert(self.node.blob(file)?),
        };
        let bytes = blob.read_vec(offset, length)?;
        if !bytes.is_empty() {
            self.progress();
        }
        Ok(bytes)
    }

    fn progress(&self) {
        self.node.pulse.beat();
    }
}

impl Services for Quiet {
    fn log(&self, _: &str) {}

    fn read_side(&self, name: &str, offset: u64, length: usize) -> Result<Vec<u8>> {
        self.0.read_side(name, offset, length)
    }

    fn progress(&self) {
        self.0.progress();
    }
}
