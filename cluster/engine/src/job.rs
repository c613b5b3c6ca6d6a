//! The job loop.

use std::sync::Arc;

use mr_model::{JobSummary, StepSummary, Timestamp};
use mr_plan::{
    Anatomy, Answer, Context, Declaration, Description, Failure, FileRef, JobPlan, Part, Question,
    Reject, Report, Result, StepId, Task, limits, show_size,
};
use serde::{Deserialize, Serialize};

use crate::{
    Explanation, JobSpec, Milestone,
    explain::explain,
    lines,
    outline::{Outline, check_all_used},
    round::{Ledger, Round},
    tasks::{Tasks, wrong_report},
};

pub struct Job<'a> {
    pub tasks: Tasks,
    pub spec: &'a JobSpec,
    /// Guests' clocks start here.
    pub submitted: Timestamp,
}

/// A job's result, written but not yet committed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Finished {
    /// In the order of their steps and tasks.
    pub parts: Vec<Part>,
    pub rejects: Vec<Reject>,
    pub summary: JobSummary,
}

impl Job<'_> {
    pub async fn run(&self) -> Result<Finished> {
        let mut ledger = Ledger::default();
        let result = self.run_rounds(&mut ledger).await;
        let mut finished = self.sum_up(&mut ledger);
        let options = lines::read_options(&ledger);
        if let Err(mut failure) = result {
            // If the line cannot be found the offset will do: the first failure is the news.
            let origins = failure.origin.iter_mut().collect();
            let _ = lines::find(&self.tasks, &options, origins).await;
            return Err(failure);
        }
        let origins = finished.rejects.iter_mut().filter_map(|reject| reject.origin.as_mut());
        let origins = origins.collect();
        lines::find(&self.tasks, &options, origins).await?;
        Ok(finished)
    }

    /// What the job would do, as far as that is known without running a step.
    pub async fn explain(&self) -> Result<Explanation> {
        let job = Arc::new(self.plan().await?);
        let declaration = drive(&self.tasks, &job, false).await?;
        let outlines = self.outlines(&declaration, 0)?;
        explain(&self.tasks, job, &declaration, &outlines).await
    }

    /// What kind of module it is, whether or not it can run.
    pub async fn inspect(&self) -> Result<Anatomy> {
        let module = &self.spec.module;
        let report = self.tasks.run_one(Task::Inspect { module: module.clone() }).await;
        match report.context(|| format!("cannot run {}", module.name))? {
            Report::Inspected(anatomy) => Ok(anatomy),
            _ => Err(wrong_report()),
        }
    }

    /// What the job says about itself, if anything.
    pub async fn describe(&self) -> Result<Option<Description>> {
        Ok(drive(&self.tasks, &Arc::new(self.plan().await?), true).await?.description)
    }

    fn sum_up(&self, ledger: &mut Ledger) -> Finished {
        let Finished { mut parts, mut rejects, mut summary } = Finished::default();
        for step in &mut ledger.steps {
            let (id, name, done) =
                (step.outline.id, step.outline.settings.name.clone(), &mut step.done);
            parts.append(&mut done.parts);
            rejects.append(&mut done.rejects);
            let (tasks, elapsed, tally) = (done.tasks, done.elapsed, done.tally.clone());
            summary.steps.push(StepSummary { id, name, tasks, elapsed, tally });
        }
        let inputs = || self.spec.inputs.values().flatten();
        let summary = JobSummary {
            input_files: inputs().count() as u64,
            input_bytes: inputs().map(|file| file.len).sum(),
            output_rows: parts.iter().map(|part| part.rows).sum(),
            output_bytes: parts.iter().map(|part| part.file.len).sum(),
            bad_rows: rejects.len() as u64,
            ..summary
        };
        Finished { parts, rejects, summary }
    }

    async fn run_rounds(&self, ledger: &mut Ledger) -> Result<()> {
        let (tasks, mut plan) = (&self.tasks, self.plan().await?);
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
            Round { tasks, job: Arc::new(plan.clone()), declaration: &declaration }
                .run(ledger, outlines)
                .await?;

            let Some(question) = declaration.question else { return Ok(()) };
            let answer = answer(tasks, ledger, &question, plan.record.len()).await?;
            plan.record.push(Arc::new((question, answer)));
            check_record(&plan)?;
        }
    }

    /// Compiles the module, and fixes what its guests will see.
    async fn plan(&self) -> Result<JobPlan> {
        let Self { tasks, spec, .. } = self;
        let (code, mut shape) = (compile(tasks, &spec.module).await?, spec.shape.clone());
        for module in Vec::from_iter(shape.modules_mut()) {
            *module = compile(tasks, module).await?;
        }
        Ok(JobPlan {
            code,
            shape,
            params: spec.params.clone(),
            input_names: spec.inputs.keys().flatten().cloned().collect(),
            side_files: spec.side_files.clone(),
            record: Vec::new(),
            outputs: Default::default(),
            seed: spec.seed,
            submitted: self.submitted.since(Timestamp::default()),
            memory: tasks.memory,
            max_bad_rows: spec.max_bad_rows,
            streamed: spec.streamed,
            is_copied_to_store: tasks.site.new_block_size().is_some(),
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
}

async fn compile(tasks: &Tasks, module: &FileRef) -> Result<FileRef> {
    let report = tasks.run_one(Task::Compile { module: module.clone() }).await;
    match report.context(|| format!("cannot run {}", module.name))? {
        Report::Compiled(code) => Ok(code),
        _ => Err(wrong_report()),
    }
}

async fn drive(tasks: &Tasks, job: &Arc<JobPlan>, describe_only: bool) -> Result<Declaration> {
    match tasks.run_one(Task::Drive { job: job.clone(), describe_only }).await? {
        Report::Declared(declaration) => Ok(declaration),
        _ => Err(wrong_report()),
    }
}

async fn answer(
    tasks: &Tasks,
    ledger: &Ledger,
    question: &Question,
    number: usize,
) -> Result<Answer> {
    let tally = &ledger.steps[question.step().0].done.tally;
    match question {
        Question::Counter(_, name) => Ok(Answer::Counter(tally.counter(name))),
        Question::Total(_, name) => Ok(Answer::Total(tally.total(name))),
        Question::Rows(step) => {
            // By the time the job is resumed, the rows may have been freed.
            let name = format!("answer-{number}");
            if let Some(Milestone::Answer(answer)) = tasks.site.recall(name.clone()).await? {
                return Ok(answer);
            }
            let collect = Task::Collect(ledger.datasets[step].clone());
            let Report::Collected(rows) = tasks.run_one(collect).await? else {
                return Err(wrong_report());
            };
            let answer = Answer::Rows(rows);
            tasks.site.remember(name, &Milestone::Answer(answer.clone())).await.map(|()| answer)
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
