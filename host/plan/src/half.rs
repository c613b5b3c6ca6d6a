//! Cuts a job of one step at its shuffle, for another system to do that. `keyed` lines carry the
//! rows across. The second half sorts them again, so it needs them in no order.

use serde::{Deserialize, Serialize};

use crate::{
    Assignment, Declaration, Failure, Fold, InputFormat, Kind, Operation, OutputFormat,
    PartitionBy, Result, Setting, Settings, Source, SourceRows, Step, names::spelled,
};

spelled! {
    Half as "stage" {
        Map = "map",
        Reduce = "reduce",
    }
}

/// One run of a stage, as a task of the other system.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Streamed {
    pub half: Half,
    /// The user's, which have to be known before the job is cut.
    pub settings: Vec<Assignment>,
    /// The other system's number for it, which sets its tasks' seeds apart from those of others.
    pub task: u32,
    /// How many reducers the other system has, if it says so.
    pub reducers: Option<u32>,
}

const READING: &[Setting] = &[
    Setting::Format,
    Setting::Delimiter,
    Setting::Separator,
    Setting::Encoding,
    Setting::Header,
    Setting::Decimal,
    Setting::Missing,
];

impl Streamed {
    pub fn cut(&self, mut job: Declaration) -> Result<Declaration> {
        let given = &self.settings[..];
        let refuse = |problem| Err(Failure::usage(problem).hint("run it with `mr submit`"));
        let ([step], [publication], None) =
            (&mut job.steps[..], &mut job.publications[..], &job.question)
        else {
            return refuse("only a job of one step with one result can be streamed");
        };
        let [Source { rows: SourceRows::Input { name, settings, .. }, .. }] = &mut step.sources[..]
        else {
            return refuse("only a job that reads one input can be streamed");
        };
        *name = None;
        settings.extend_from_slice(given);
        let settings = Settings::from_assignments(step.settings.iter().chain(given));
        let shuffles = step.shuffles(&settings);
        step.settings.extend_from_slice(given);
        let reduces_all_at_once = step.mapped.key.is_empty() && step.reducer.is_some();
        // The other system deals keys by their hash, so only one reducer keeps a total order.
        let needs_one = reduces_all_at_once || settings.partition_by == Some(PartitionBy::Range);
        let reducers = settings.reducers.or(needs_one.then_some(1));
        if let (true, Some(wanted), Some(there)) = (shuffles, reducers, self.reducers)
            && wanted != there
        {
            return Err(Failure::usage(format!("the job asks for reducers={wanted}, but runs with {there}"))
                .hint(format!("give Hadoop -numReduceTasks {wanted}, or --set reducers={there} if any number will do")));
        }
        let key_fields = match settings.partition_by {
            Some(PartitionBy::Index) => {
                return refuse("a job that picks its rows' reducers cannot be streamed");
            }
            // With one key for all lines, any system brings them together.
            _ if reducers == Some(1) => 0,
            Some(PartitionBy::Prefix(fields)) => fields,
            _ => step.mapped.key.len(),
        };
        match (self.half, shuffles) {
            (Half::Map, false) => {}
            (Half::Map, true) => {
                keep_maps(step, key_fields)?;
                publication.headings = step.output()?.headings(&[])?;
            }
            (Half::Reduce, true) => keep_reducers(step)?,
            (Half::Reduce, false) => {
                return Err(Failure::usage("the job has no reduce stage")
                    .hint("`mr stream map` gives its result"));
            }
        }
        Ok(job)
    }
}

fn keep_maps(step: &mut Step, key_fields: usize) -> Result<()> {
    if merging_folds(step).is_none() {
        step.folds = None;
    }
    step.reducer = None;
    let combines = step.combiner.is_some();
    step.settings.retain(|set| {
        READING.contains(&set.setting()) || (combines && set.setting() == Setting::SortValues)
    });
    step.settings.extend([
        Assignment::new(Setting::OutputFormat, &OutputFormat::Keyed.to_string())?,
        Assignment::new(Setting::KeyedFields, &key_fields.to_string())?,
    ]);
    Ok(())
}

fn keep_reducers(step: &mut Step) -> Result<()> {
    if let Some(folds) = merging_folds(step) {
        (step.mapped, step.folds) = (step.shuffled()?, Some(folds));
    }
    let columns = step.mapped.kinds().into_iter().map(Into::into).collect();
    let rows =
        SourceRows::Input { name: None, format: InputFormat::Keyed, columns, settings: Vec::new() };
    step.sources = vec![Source { rows, mapper: None }];
    step.settings.retain(|set| !READING.contains(&set.setting()));
    step.settings.push(Assignment::new(Setting::Reducers, "1")?);
    step.combiner = None;
    Ok(())
}

/// The folds that turn results of the step's folds into one, where that changes nothing. The map
/// stage can then fold what it has, and send far less.
fn merging_folds(step: &Step) -> Option<Vec<Fold>> {
    let is_float = |at: usize| step.mapped.value.get(at).is_some_and(|it| it.kind == Kind::Float);
    let merging = |(index, &fold)| match fold {
        Fold::Count => Some(Fold::Of(Operation::Sum, index)),
        Fold::Of(Operation::Mean, _) => None,
        Fold::Of(Operation::Sum, field) if is_float(field) => None,
        Fold::Of(operation, _) => Some(Fold::Of(operation, index)),
    };
    step.folds.as_ref()?.iter().enumerate().map(merging).collect()
}
