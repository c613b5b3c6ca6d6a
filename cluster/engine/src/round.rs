//! Runs what one run of the driver has newly declared, side by side where inputs allow.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use mr_plan::{
    Dataset, Declaration, Destination, Failure, JobPlan, Outcome, OutputFormat, Part, Publication,
    Reject, Result, StepId, Tally, limits,
};

use crate::{Site, dispatcher::Tasks, outline::Outline, step::StepRun};

/// What a job has done so far.
#[derive(Default)]
pub struct Ledger {
    pub steps: Vec<StepRecord>,
    /// The outputs that may still be read.
    pub datasets: BTreeMap<StepId, Dataset>,
    pub publications: Vec<Publication>,
    folders: BTreeSet<String>,
    bad_rows: u64,
    reject_bytes: usize,
}

pub struct StepRecord {
    pub outline: Outline,
    pub tally: Tally,
    pub parts: Vec<Part>,
    pub rejects: Vec<Reject>,
    pub tasks: usize,
    pub elapsed: Duration,
}

pub struct Round<'a, S> {
    pub site: &'a S,
    pub tasks: &'a Tasks,
    pub job: Arc<JobPlan>,
    pub slots: u64,
    pub declaration: &'a Declaration,
}

/// Something to do for a step.
#[derive(Clone, Copy)]
enum Action<'a> {
    /// Run it, straight into the result if there is a publication.
    Run(StepId, Option<&'a Publication>),
    /// Copy its output into the result.
    Copy(&'a Publication),
}

impl<'a, S: Site> Round<'a, S> {
    /// Runs `outlines`, the new steps, and the publications that the ledger does not have yet.
    pub async fn run(&self, ledger: &mut Ledger, outlines: Vec<Outline>) -> Result<()> {
        let mut waiting =
            self.actions(&outlines, &self.declaration.publications[ledger.publications.len()..]);
        ledger.publications.clone_from(&self.declaration.publications);
        ledger.steps.extend(outlines.into_iter().map(StepRecord::new));
        waiting.iter().try_for_each(|&action| self.check_destination(ledger, action))?;

        let mut readers = BTreeMap::<StepId, usize>::new();
        waiting
            .iter()
            .flat_map(|&action| self.needs(action))
            .for_each(|step| *readers.entry(step).or_default() += 1);
        let mut running = FuturesUnordered::new();
        loop {
            let is_dead = |step: &StepId| {
                readers.get(step).is_none_or(|&left| left == 0) && !self.is_held(*step)
            };
            for (_, dataset) in ledger.datasets.extract_if(.., |step, _| is_dead(step)) {
                dataset.files.iter().for_each(|file| self.site.free(file));
            }
            let is_ready = |action: &mut Action| {
                self.needs(*action).iter().all(|step| ledger.datasets.contains_key(step))
            };
            for action in waiting.extract_if(.., is_ready) {
                let datasets = self
                    .needs(action)
                    .into_iter()
                    .map(|step| (step, ledger.datasets[&step].clone()));
                running.push(self.perform(
                    action,
                    ledger.steps[action.step().0].outline.clone(),
                    datasets.collect(),
                ));
            }
            let Some((action, elapsed, outcomes)) = running.next().await else { return Ok(()) };
            self.needs(action).iter().for_each(|step| *readers.entry(*step).or_default() -= 1);
            ledger.steps[action.step().0].elapsed += elapsed;
            self.record(ledger, action, outcomes?)?;
        }
    }

    /// A step writes the result itself when nothing else can want its output.
    fn actions(&self, outlines: &[Outline], publications: &'a [Publication]) -> Vec<Action<'a>> {
        let read: BTreeSet<StepId> =
            outlines.iter().flat_map(|outline| outline.step.needs()).collect();
        let mut copies: Vec<&Publication> = publications.iter().collect();
        let mut run = |&Outline { id, .. }: &Outline| {
            let is_own = |publication: &&Publication| publication.step == id;
            let is_direct = !read.contains(&id)
                && !self.is_held(id)
                && copies.iter().copied().filter(is_own).count() == 1;
            Action::Run(
                id,
                is_direct.then(|| copies.extract_if(.., |other| is_own(other)).next()).flatten(),
            )
        };
        let runs: Vec<Action> = outlines.iter().map(&mut run).collect();
        runs.into_iter().chain(copies.into_iter().map(Action::Copy)).collect()
    }

    /// Whether the driver may yet refer to this step.
    fn is_held(&self, step: StepId) -> bool {
        self.declaration.question.is_some() && !self.declaration.dropped.contains(&step)
    }

    fn needs(&self, action: Action) -> Vec<StepId> {
        match action {
            Action::Run(step, _) => self.declaration.steps[step.0].needs().collect(),
            Action::Copy(publication) => vec![publication.step],
        }
    }

    fn check_destination(&self, ledger: &Ledger, action: Action) -> Result<()> {
        let publication = match action {
            Action::Run(_, publication) => publication,
            Action::Copy(publication) => Some(publication),
        };
        let named = publication.and_then(|publication| publication.folder.as_ref());
        let format = ledger.steps[action.step().0].outline.settings.write.format;
        let problem = match named.or(self.job.outputs.keys().next()) {
            _ if !self.job.streamed => return Ok(()),
            Some(name) => format!("the job has the named output `{name}`, which needs a folder"),
            None if publication.is_some() && format == OutputFormat::Parquet => {
                "Parquet output needs a folder".into()
            }
            None => return Ok(()),
        };
        Err(Failure::usage(problem).hint("give --output DIR"))
    }

    async fn perform(
        &self,
        action: Action<'a>,
        outline: Outline,
        datasets: BTreeMap<StepId, Dataset>,
    ) -> (Action<'a>, Duration, Result<Vec<Outcome>>) {
        let started = Instant::now();
        let step = StepRun {
            tasks: self.tasks,
            job: self.job.clone(),
            slots: self.slots,
            outline: &outline,
            datasets,
        };
        let outcomes = match action {
            Action::Run(_, None) => {
                let headings = outline.output.headings(&[]).expect("default names always fit");
                step.run(Destination::Dataset, headings).await
            }
            Action::Run(_, Some(to)) => {
                step.run(Destination::Result(to.folder.clone()), to.headings.clone()).await
            }
            Action::Copy(to) => step.publish(to.folder.clone(), to.headings.clone()).await,
        };
        (action, started.elapsed(), outcomes)
    }

    fn record(&self, ledger: &mut Ledger, action: Action, outcomes: Vec<Outcome>) -> Result<()> {
        let record = &mut ledger.steps[action.step().0];
        let mut files = Vec::new();
        record.tasks += outcomes.len();
        for outcome in outcomes {
            if let Action::Run(..) = action {
                record.tally.merge(&outcome.tally)?;
            }
            outcome.shuffled.inspect(|(file, _)| self.site.free(file));
            files.extend(outcome.dataset);
            ledger.folders.extend(outcome.parts.iter().filter_map(|part| part.folder.clone()));
            record.parts.extend(outcome.parts);
            for reject in outcome.rejects {
                ledger.bad_rows += 1;
                ledger.reject_bytes += reject.bytes();
                if ledger.bad_rows > self.job.max_bad_rows {
                    return Err(reject.one_too_many(self.job.max_bad_rows));
                }
                record.rejects.push(reject);
            }
        }
        if let Action::Run(step, None) = action {
            ledger.datasets.insert(step, Dataset { schema: record.outline.output.clone(), files });
        }
        match () {
            () if ledger.folders.len() > limits::OUTPUTS => Err(Failure::too_many_outputs()),
            () if ledger.reject_bytes > limits::REJECT_BYTES => Err(Failure::too_many_rejects()),
            () => Ok(()),
        }
    }
}

impl Action<'_> {
    fn step(self) -> StepId {
        match self {
            Self::Run(step, _) => step,
            Self::Copy(publication) => publication.step,
        }
    }
}

impl StepRecord {
    fn new(outline: Outline) -> Self {
        let (tally, parts, rejects, tasks, elapsed) = Default::default();
        Self { outline, tally, parts, rejects, tasks, elapsed }
    }
}
