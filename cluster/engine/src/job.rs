//! The job loop.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use mr_plan::{
    Answer, Declaration, Description, Failure, JobPlan, Part, Question, Reject, Report, Result,
    StepId, Tally, Task, limits, show_size,
};

use crate::{
    Explanation, JobSpec, Observer, Site,
    dispatcher::{Tasks, dispatch, wrong_report},
    explain::explain,
    lines,
    outline::{Outline, check_all_used},
    round::{Ledger, Round},
};

pub struct Job<'a, S> {
    pub site: &'a S,
    pub spec: &'a JobSpec,
    pub observer: Arc<dyn Observer>,
}

/// A job's result, written but not yet committed.
#[derive(Debug, Default)]
pub struct Finished {
    /// In the order of their steps and tasks.
    pub parts: Vec<Part>,
    pub rejects: Vec<Reject>,
    pub steps: Vec<StepSummary>,
}

#[derive(Debug)]
pub struct StepSummary {
    pub id: StepId,
    pub name: Option<String>,
    pub tasks: usize,
    pub elapsed: Duration,
    pub tally: Tally,
}

impl<S: Site> Job<'_, S> {
    pub async fn run(&self) -> Result<Finished> {
        self.with_tasks(async |tasks| {
            let mut ledger = Ledger::default();
            let result = self.run_rounds(tasks, &mut ledger).await;
            let mut finished = Finished::default();
            for step in &mut ledger.steps {
                finished.parts.append(&mut step.parts);
                finished.rejects.append(&mut step.rejects);
                let (id, name) = (step.outline.id, step.outline.settings.name.clone());
                finished.steps.push(StepSummary {
                    id,
                    name,
                    tasks: step.tasks,
                    elapsed: step.elapsed,
                    tally: step.tally.clone(),
                });
            }
            let options = lines::read_options(&ledger);
            if let Err(mut failure) = result {
                // If the line cannot be found the offset will do: the first failure is the news.
                let _ = lines::find(tasks, &options, failure.origin.iter_mut().collect()).await;
                return Err(failure);
            }
            let origins = finished.rejects.iter_mut().filter_map(|reject| reject.origin.as_mut());
            lines::find(tasks, &options, origins.collect()).await?;
            Ok(finished)
        })
        .await
    }

    /// What the job would do, as far as that is known without running a step.
    pub async fn explain(&self) -> Result<Explanation> {
        self.with_tasks(async |tasks| {
            let job = Arc::new(self.plan(tasks).await?);
            let declaration = drive(tasks, &job, false).await?;
            let outlines = self.outlines(&declaration, 0)?;
            explain(tasks, job, self.slots(), &declaration, &outlines).await
        })
        .await
    }

    /// What the job says about itself, if anything.
    pub async fn describe(&self) -> Result<Option<Description>> {
        self.with_tasks(async |tasks| {
            Ok(drive(tasks, &Arc::new(self.plan(tasks).await?), true).await?.description)
        })
        .await
    }

    async fn with_tasks<T>(&self, work: impl AsyncFnOnce(&Tasks) -> T) -> T {
        let (tasks, dispatcher) =
            dispatch(self.site, self.observer.clone(), self.spec.task_timeout);
        tokio::select! {
            result = work(&tasks) => result,
            () = dispatcher => unreachable!("the dispatcher runs while it has a handle"),
        }
    }

    async fn run_rounds(&self, tasks: &Tasks, ledger: &mut Ledger) -> Result<()> {
        let mut plan = self.plan(tasks).await?;
        loop {
            let declaration = drive(tasks, &Arc::new(plan.clone()), false).await?;
            let earlier_steps = ledger.steps.iter().map(|record| &record.outline.step);
            if !earlier_steps.eq(declaration.steps.iter().take(ledger.steps.len()))
                || !declaration.publications.starts_with(&ledger.publications)
            {
                return Err(Failure::driver_does_not_repeat());
            }
            let outlines = self.outlines(&declaration, ledger.steps.len())?;
            plan.outputs.clone_from(&declaration.outputs);
            let (job, slots) = (Arc::new(plan.clone()), self.slots());
            Round { site: self.site, tasks, job, slots, declaration: &declaration }
                .run(ledger, outlines)
                .await?;

            let Some(question) = declaration.question else { return Ok(()) };
            let answer = answer(tasks, ledger, &question).await?;
            plan.record.push(Arc::new((question, answer)));
            check_record(&plan)?;
        }
    }

    /// Compiles the module, and fixes what its guests will see.
    async fn plan(&self, tasks: &Tasks) -> Result<JobPlan> {
        let spec = self.spec;
        let compiled = tasks.run_one(Task::Compile { module: spec.module.clone() }).await;
        let compiled = compiled
            .map_err(|failure| failure.context(format!("cannot run {}", spec.module.name)))?;
        let Report::Compiled(code) = compiled else { return Err(wrong_report()) };
        Ok(JobPlan {
            code,
            params: spec.params.clone(),
            input_names: spec.inputs.keys().flatten().cloned().collect(),
            side_files: spec.side_files.clone(),
            record: Vec::new(),
            outputs: Default::default(),
            seed: spec.seed,
            submitted: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            memory: spec.memory,
            max_bad_rows: spec.max_bad_rows,
            streamed: spec.streamed,
        })
    }

    /// The steps from `first` on.
    fn outlines(&self, declaration: &Declaration, first: usize) -> Result<Vec<Outline>> {
        let outline = |id| Outline::new(self.spec, declaration, StepId(id));
        let outlines = (first..declaration.steps.len()).map(outline).collect::<Result<_>>()?;
        if declaration.question.is_none() {
            check_all_used(self.spec, declaration)?;
        }
        Ok(outlines)
    }

    fn slots(&self) -> u64 {
        self.site.nodes().iter().map(|(_, slots)| *slots as u64).sum()
    }
}

async fn drive(tasks: &Tasks, job: &Arc<JobPlan>, describe_only: bool) -> Result<Declaration> {
    match tasks.run_one(Task::Drive { job: job.clone(), describe_only }).await? {
        Report::Declared(declaration) => Ok(declaration),
        _ => Err(wrong_report()),
    }
}

async fn answer(tasks: &Tasks, ledger: &Ledger, question: &Question) -> Result<Answer> {
    let tally = &ledger.steps[question.step().0].tally;
    match question {
        Question::Counter(_, name) => Ok(Answer::Counter(tally.counter(name))),
        Question::Total(_, name) => Ok(Answer::Total(tally.total(name))),
        Question::Rows(step) => {
            match tasks.run_one(Task::Collect(ledger.datasets[step].clone())).await? {
                Report::Collected(rows) => Ok(Answer::Rows(rows)),
                _ => Err(wrong_report()),
            }
        }
    }
}

/// The record travels with every task, so it is bounded.
fn check_record(plan: &JobPlan) -> Result<()> {
    let rows = plan
        .record
        .iter()
        .map(|entry| if let (_, Answer::Rows(rows)) = &**entry { rows.0.len() } else { 0 });
    if plan.record.len() > limits::QUESTIONS || rows.sum::<usize>() > limits::DRIVER_BYTES {
        let bytes = show_size(limits::DRIVER_BYTES as u64);
        return Err(Failure::job(format!(
            "the driver asks for more than {} results, or {bytes} of rows",
            limits::QUESTIONS
        ))
        .hint(
            "look for a loop that does not end, and pass large results to a step as a side dataset",
        ));
    }
    Ok(())
}
