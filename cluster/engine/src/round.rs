//! Runs what one run of the driver has newly declared, side by side where inputs allow.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use mr_plan::{
    Dataset, Declaration, Destination, Failure, FileRef, JobPlan, Outcome, OutputFormat, Part,
    Publication, Reject, Result, StepId, Tally, limits,
};
use serde::{Deserialize, Serialize};

use crate::{Milestone, outline::Outline, step::StepRun, tasks::Tasks};

/// What a job has done so far.
#[derive(Default)]
pub struct Ledger {
    pub steps: Vec<StepRecord>,
    /// The outputs that may still be read.
    pub datasets: BTreeMap<StepId, Dataset>,
    pub publications: Vec<Publication>,
    folders: BTreeSet<String>,
    bad_rows: u64,
}

pub struct StepRecord {
    pub outline: Outline,
    pub done: StepResult,
}

/// What the tasks of a step have produced.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StepResult {
    pub tally: Tally,
    /// Its output, if that stays inside the job.
    pub dataset: Vec<FileRef>,
    pub parts: Vec<Part>,
    pub rejects: Vec<Reject>,
    pub tasks: usize,
    pub elapsed: Duration,
}

pub struct Round<'a> {
    pub tasks: &'a Tasks,
    pub job: Arc<JobPlan>,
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

impl<'a> Round<'a> {
    /// Runs `outlines`, the new steps, and the publications that the ledger does not have yet.
    pub async fn run(&self, ledger: &mut Ledger, outlines: Vec<Outline>) -> Result<()> {
        let mut waiting =
            self.actions(&outlines, &self.declaration.publications[ledger.publications.len()..]);
        ledger.publications.clone_from(&self.declaration.publications);
        ledger.steps.extend(
            outlines.into_iter().map(|outline| StepRecord { outline, done: StepResult::default() }),
        );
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
                self.tasks.site.free(&dataset.files);
            }
            let is_ready = |action: &mut Action| {
                self.needs(*action).iter().all(|step| ledger.datasets.contains_key(step))
            };
            for action in waiting.extract_if(.., is_ready) {
                let dataset = |step| (step, ledger.datasets[&step].clone());
                let datasets = self.needs(action).into_iter().map(dataset).collect();
                let outline = ledger.steps[action.step().0].outline.clone();
                running
                    .push(async move { (action, self.achieve(action, outline, datasets).await) });
            }
            let Some((action, result)) = running.next().await else { return Ok(()) };
            self.needs(action).iter().for_each(|step| *readers.entry(*step).or_default() -= 1);
            self.record(ledger, action, result?)?;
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

    /// Does it, unless an earlier run of the job has.
    async fn achieve(
        &self,
        action: Action<'a>,
        outline: Outline,
        datasets: BTreeMap<StepId, Dataset>,
    ) -> Result<StepResult> {
        let site = &self.tasks.site;
        let name = match action {
            Action::Run(step, _) => format!("step-{step}"),
            Action::Copy(to) => {
                let mut all = self.declaration.publications.iter();
                format!(
                    "copy-{}",
                    all.position(|other| std::ptr::eq(other, to)).expect("it is one")
                )
            }
        };
        if let Some(Milestone::Step(result)) = site.recall(name.clone()).await? {
            return Ok(*result);
        }
        let (started, job, slots) = (Instant::now(), self.job.clone(), site.slots());
        let step = StepRun { tasks: self.tasks, job, slots, outline: &outline, datasets };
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
        let result = self.gather(outcomes?, started.elapsed())?;
        site.remember(name, &Milestone::Step(Box::new(result.clone()))).await.map(|()| result)
    }

    fn gather(&self, outcomes: Vec<Outcome>, elapsed: Duration) -> Result<StepResult> {
        let mut result = StepResult { tasks: outcomes.len(), elapsed, ..StepResult::default() };
        let mut shuffled = Vec::new();
        for outcome in outcomes {
            result.tally.merge(&outcome.tally)?;
            result.dataset.extend(outcome.dataset);
            result.parts.extend(outcome.parts);
            result.rejects.extend(outcome.rejects);
            shuffled.extend(outcome.shuffled.map(|(file, _)| file));
        }
        self.tasks.site.free(&shuffled);
        Ok(result)
    }

    fn record(&self, ledger: &mut Ledger, action: Action, result: StepResult) -> Result<()> {
        self.tasks.chronicle.keep(mr_plan::chosen_bytes(
            &result.tally,
            &result.parts,
            &result.rejects,
        ))?;
        let StepRecord { outline, done } = &mut ledger.steps[action.step().0];
        if let Action::Run(step, publication) = action {
            done.tally = result.tally;
            self.tasks.chronicle.count(&done.tally);
            if publication.is_none() {
                let dataset = Dataset { schema: outline.output.clone(), files: result.dataset };
                ledger.datasets.insert(step, dataset);
            }
        }
        done.tasks += result.tasks;
        done.elapsed += result.elapsed;
        ledger.folders.extend(result.parts.iter().filter_map(|part| part.folder.clone()));
        done.parts.extend(result.parts);
        for reject in result.rejects {
            ledger.bad_rows += 1;
            if ledger.bad_rows > self.job.max_bad_rows {
                return Err(reject.one_too_many(self.job.max_bad_rows));
            }
            done.rejects.push(reject);
        }
        if ledger.folders.len() > limits::OUTPUTS {
            Err(Failure::too_many_outputs())
        } else {
            Ok(())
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
