//! Writes down what a driver declares, within bounds, and answers it from the job's record.

mod imports;

use std::sync::Arc;

use mr_plan::{
    Declaration, Description, Failure, JobPlan, Result, Source, SourceRows, Step, StepId,
    check_name, limits, show_size,
};

pub struct Recorder {
    job: Arc<JobPlan>,
    describe_only: bool,
    declaration: Declaration,
    answered: usize,
    /// Steps before this one have run, or are about to.
    frozen: usize,
    /// About how much memory the declaration takes.
    bytes: usize,
}

impl Recorder {
    pub fn new(job: Arc<JobPlan>, describe_only: bool) -> Self {
        Self {
            job,
            describe_only,
            declaration: Declaration::default(),
            answered: 0,
            frozen: 0,
            bytes: 0,
        }
    }

    pub fn default_of(&self, name: &str) -> Option<String> {
        let parameters = &self.declaration.description.as_ref()?.parameters;
        let parameter = parameters.iter().find(|parameter| parameter.name == name)?;
        parameter.default.clone().or_else(|| parameter.stand_in().filter(|_| self.describe_only))
    }

    /// `ended` is how the driver's run did.
    pub fn finish(mut self, ended: Result<()>) -> Result<Declaration> {
        if self.describe_only
            && let Some(description) = self.declaration.description.take()
        {
            // It may well have refused a stand-in, which says nothing against the description.
            let inputs = ended.is_ok().then(|| self.declaration.inputs());
            let description = Some(Description { inputs, ..description });
            return Ok(Declaration { description, ..Declaration::default() });
        }
        ended?;
        if self.answered < self.job.record.len() {
            return Err(Failure::driver_does_not_repeat());
        }
        Ok(self.declaration)
    }

    /// Counts a declared item that holds `bytes` of the guest's data against the limit.
    fn charge(&mut self, bytes: usize) -> Result<()> {
        const PER_ITEM: usize = 256;
        self.bytes += PER_ITEM + bytes;
        if self.bytes > limits::DRIVER_BYTES {
            let limit = show_size(limits::DRIVER_BYTES as u64);
            return Err(Failure::job(format!("the driver declares more than {limit}")));
        }
        Ok(())
    }

    fn charge_names<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
        names.into_iter().try_for_each(|name| {
            check_name("something that the driver declares", name)?;
            self.charge(name.len())
        })
    }

    /// A step that may still be changed.
    fn draft(&mut self, step: StepId) -> Result<&mut Step> {
        self.charge(0)?;
        if step.0 < self.frozen {
            return Err(Failure::job(format!("the driver changed step {step} after it had run")));
        }
        Ok(&mut self.declaration.steps[step.0])
    }

    fn add_source(&mut self, step: StepId, rows: SourceRows, mapper: Option<String>) -> Result<()> {
        self.charge_names(&mapper)?;
        self.draft(step)?.sources.push(Source { rows, mapper });
        Ok(())
    }
}
