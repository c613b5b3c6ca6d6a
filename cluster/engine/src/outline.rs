//! A declared step with the user's settings applied, checked before any of it runs.

use std::sync::Arc;

use mr_plan::{
    Assignment, Declaration, Failure, FileRef, Kind, PackedRows, PartitionBy, ReadPlan, Result,
    Schema, Settings, Source, SourceRows, Step, StepId, unknown_name,
};

use crate::JobSpec;

#[derive(Clone)]
pub struct Outline {
    pub id: StepId,
    pub label: String,
    pub step: Step,
    pub settings: Settings,
    pub sources: Vec<SourceOutline>,
    /// `None` if it does not shuffle.
    pub partition_by: Option<PartitionBy>,
    pub output: Schema,
}

#[derive(Clone)]
pub struct SourceOutline {
    pub rows: Rows,
    pub mapper: Option<String>,
}

#[derive(Clone)]
pub enum Rows {
    Input { name: Option<String>, files: Vec<FileRef>, read: Arc<ReadPlan> },
    Step(StepId),
    Inline(Arc<PackedRows>),
    Nothing { tasks: Option<u32> },
}

impl Outline {
    pub fn new(spec: &JobSpec, declaration: &Declaration, id: StepId) -> Result<Self> {
        let step = &declaration.steps[id.0];
        let declared = Settings::from_assignments(&step.settings);
        let label = declared
            .name
            .as_ref()
            .map_or(format!("step {id}"), |name| format!("step {id} ({name})"));
        let scopes = scopes_of(step, id);
        let settings =
            Settings::from_assignments(step.settings.iter().chain(overrides(spec, &scopes)));
        let shuffles = step.shuffles(&settings);
        let source = |source| SourceOutline::new(spec, step, source, &scopes);
        let outline = Self {
            id,
            sources: step.sources.iter().map(source).collect::<Result<_>>()?,
            partition_by: shuffles.then(|| settings.partition_by.unwrap_or(PartitionBy::Hash)),
            output: step.output().map_err(|failure| failure.context(&label))?,
            label,
            step: step.clone(),
            settings,
        };
        if declared.partition_by != outline.settings.partition_by
            && [declared.partition_by, outline.partition_by].contains(&Some(PartitionBy::Index))
        {
            return Err(Failure::usage(format!(
                "{}: only its driver can choose `partition-by=index` or undo it",
                outline.label
            )));
        }
        outline.check(declaration).map_err(|failure| failure.context(&outline.label))?;
        Ok(outline)
    }

    fn check(&self, declaration: &Declaration) -> Result<()> {
        let Step { mapped, folds, combiner, .. } = &self.step;
        let refuse = |problem: &str| Err(Failure::job(problem));
        match self.partition_by {
            _ if self.sources.is_empty() => return refuse("it has no source"),
            _ if folds.is_some() && combiner.is_some() => {
                return refuse("it both aggregates and combines");
            }
            _ if self.step.shuffled()?.width() == 0 => {
                return refuse("it has neither a key nor a fold");
            }
            Some(PartitionBy::Prefix(fields)) if fields > mapped.key.len() => {
                return refuse(&format!(
                    "its key has fewer than the {fields} fields to partition by"
                ));
            }
            _ => {}
        }
        for source in self.sources.iter().filter(|source| source.mapper.is_none()) {
            let given = match &source.rows {
                Rows::Input { read, .. } => read.kinds(),
                Rows::Step(step) => declaration.steps[step.0].output()?.kinds(),
                Rows::Inline(_) | Rows::Nothing { .. } => mapped.kinds(),
            };
            if given != mapped.kinds() || self.partition_by == Some(PartitionBy::Index) {
                return refuse(&format!("rows of {} need a mapper to fit it", Kind::list(&given)));
            }
        }
        Ok(())
    }
}

impl SourceOutline {
    fn new(spec: &JobSpec, step: &Step, source: &Source, scopes: &[String]) -> Result<Self> {
        let rows = match &source.rows {
            SourceRows::Input { name, format, columns, settings } => {
                let scopes: Vec<String> = scopes.iter().chain(name).cloned().collect();
                let assignments =
                    step.settings.iter().chain(settings).chain(overrides(spec, &scopes));
                let settings = Settings::from_assignments(assignments);
                let read =
                    ReadPlan::new(settings.format.unwrap_or(*format), columns, settings.read)?;
                let files =
                    spec.inputs.get(name).ok_or_else(|| missing_input(spec, name.as_deref()))?;
                Rows::Input { name: name.clone(), files: files.clone(), read: Arc::new(read) }
            }
            SourceRows::Step(step) => Rows::Step(*step),
            SourceRows::Inline(rows) => Rows::Inline(Arc::new(rows.clone())),
            SourceRows::Nothing { tasks } => Rows::Nothing { tasks: *tasks },
        };
        Ok(Self { rows, mapper: source.mapper.clone() })
    }
}

/// Once the driver has ended: refuses inputs and settings that nothing has used.
pub fn check_all_used(spec: &JobSpec, declaration: &Declaration) -> Result<()> {
    let read: Vec<_> = declaration.inputs().into_iter().map(|input| input.name).collect();
    if let Some(unread) = spec.inputs.keys().find(|name| !read.contains(name)) {
        let input = unread
            .as_ref()
            .map_or("an input without a name".into(), |name| format!("the input `{name}`"));
        return Err(Failure::usage(format!("the job does not read {input}")).hint("leave it out"));
    }
    let steps =
        declaration.steps.iter().enumerate().flat_map(|(id, step)| scopes_of(step, StepId(id)));
    let scopes: Vec<String> = steps.chain(spec.inputs.keys().flatten().cloned()).collect();
    match spec
        .overrides
        .iter()
        .filter_map(|set| set.scope.as_ref())
        .find(|scope| !scopes.contains(scope))
    {
        Some(unknown) => {
            Err(unknown_name("step or input", unknown, scopes.iter().map(String::as_str)))
        }
        None => Ok(()),
    }
}

/// What `--set` can call a step.
fn scopes_of(step: &Step, id: StepId) -> Vec<String> {
    Settings::from_assignments(&step.settings).name.into_iter().chain([id.to_string()]).collect()
}

/// Those for everywhere, and then those for one of `scopes`, which so win.
fn overrides<'a>(spec: &'a JobSpec, scopes: &'a [String]) -> impl Iterator<Item = &'a Assignment> {
    let everywhere = spec.overrides.iter().filter(|set| set.scope.is_none());
    let here = spec
        .overrides
        .iter()
        .filter(|set| set.scope.as_ref().is_some_and(|scope| scopes.contains(scope)));
    everywhere.chain(here).map(|set| &set.assignment)
}

fn missing_input(spec: &JobSpec, name: Option<&str>) -> Failure {
    let given: String =
        spec.inputs.keys().flatten().map(|other| format!("; `{other}` was given")).collect();
    match name {
        Some(name) => Failure::usage(format!("the job needs the input `{name}`{given}"))
            .hint(format!("give --input {name}=PATH")),
        None => Failure::usage(format!("the job needs an input without a name{given}"))
            .hint("give --input PATH, or --input - for standard input"),
    }
}
