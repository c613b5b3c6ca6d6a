//! What a dry run shows.

use std::{collections::BTreeMap, sync::Arc};

use mr_plan::{Declaration, Field, JobPlan, Result};
use serde::Serialize;

use crate::{
    cut::Cut,
    outline::{Outline, Rows},
    step::StepRun,
    tasks::Tasks,
};

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub steps: Vec<StepExplanation>,
    pub named_outputs: Vec<String>,
    /// The driver waits for the result of this step, and may then declare more.
    pub continues_after: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct StepExplanation {
    pub label: String,
    pub sources: Vec<SourceExplanation>,
    pub key: Vec<String>,
    pub value: Vec<String>,
    /// What happens between its mappers and its output, in order.
    pub operations: Vec<String>,
    /// `None` if there are none, or their number depends on the size of an earlier step's output.
    pub reducers: Option<u32>,
    /// Folders of the result; the empty name is the main output.
    pub published_as: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct SourceExplanation {
    pub source: String,
    /// For each map, its splits as a file, a start and an end. Empty if not known yet.
    pub maps: Vec<Vec<(String, u64, u64)>>,
    /// Each with the reason.
    pub unsplittable: Vec<(String, String)>,
}

pub async fn explain(
    tasks: &Tasks,
    job: Arc<JobPlan>,
    declaration: &Declaration,
    outlines: &[Outline],
) -> Result<Explanation> {
    let (mut steps, slots) = (Vec::new(), tasks.site.slots());
    for outline in outlines {
        let run = StepRun { tasks, job: job.clone(), slots, outline, datasets: BTreeMap::new() };
        let (cuts, _) = run.cut().await?;
        let is_sized =
            outline.settings.reducers.is_some() || cuts.iter().all(|cut| !cut.maps.is_empty());
        let names = |fields: &[Field]| fields.iter().map(Field::to_string).collect();
        let publications =
            declaration.publications.iter().filter(|publication| publication.step == outline.id);
        steps.push(StepExplanation {
            label: outline.label.clone(),
            reducers: run.shuffle(&cuts).filter(|_| is_sized).map(|shuffle| shuffle.reducers),
            sources: outline
                .sources
                .iter()
                .zip(cuts)
                .map(|(source, cut)| explain_source(&source.rows, cut))
                .collect(),
            key: names(&outline.step.mapped.key),
            value: names(&outline.step.mapped.value),
            operations: operations(outline),
            published_as: publications
                .map(|publication| publication.folder.clone().unwrap_or_default())
                .collect(),
        });
    }
    Ok(Explanation {
        steps,
        named_outputs: declaration.outputs.keys().cloned().collect(),
        continues_after: declaration
            .question
            .as_ref()
            .map(|question| outlines[question.step().0].label.clone()),
    })
}

fn explain_source(rows: &Rows, cut: Cut) -> SourceExplanation {
    let splits = |map: &mr_plan::MapInput| {
        map.splits()
            .iter()
            .map(|split| (split.file.name.to_string(), split.start, split.end))
            .collect()
    };
    SourceExplanation {
        source: match rows {
            Rows::Input { name: Some(name), read, .. } => {
                format!("input `{name}` as {}", read.format)
            }
            Rows::Input { read, .. } => format!("the input as {}", read.format),
            Rows::Step(step) => format!("step {step}"),
            Rows::Inline(_) => "rows from the driver".into(),
            Rows::Nothing { .. } => "nothing".into(),
        },
        maps: cut.maps.iter().map(splits).collect(),
        unsplittable: cut
            .unsplittable
            .into_iter()
            .map(|(file, reason)| (file.name.to_string(), reason))
            .collect(),
    }
}

fn operations(outline: &Outline) -> Vec<String> {
    let Outline { step, settings, partition_by, .. } = outline;
    let folds = step.folds.as_deref().map(|folds| match folds {
        [] => "keep distinct keys".into(),
        folds => format!(
            "aggregate {}",
            folds.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        ),
    });
    let sides = step.sides.values().map(|side| Some(format!("see all of step {side}")));
    let shuffle = [
        folds,
        step.combiner.as_ref().map(|_| "combine".into()),
        partition_by.map(|by| format!("partition by {by}")),
        settings.sort_values.then(|| "sort values".into()),
        step.reducer.as_ref().map(|_| "reduce".into()),
    ];
    sides.chain(shuffle).flatten().collect()
}
