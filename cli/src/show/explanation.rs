//! A dry run, as text.

use mr_engine::{Explanation, SourceExplanation, StepExplanation};
use mr_plan::show_size;

use super::{count, line};

/// Of maps, and of files that cannot be split. `--json` has them all.
const LISTED: usize = 8;

pub fn explanation(Explanation { steps, named_outputs, continues_after }: &Explanation) -> String {
    let outputs =
        named_outputs.iter().map(|name| format!("any step may write to the named output {name}"));
    let more =
        continues_after.iter().map(|step| format!("what follows depends on the result of {step}"));
    steps.iter().flat_map(step).chain(outputs).chain(more).map(|text| line(text) + "\n").collect()
}

fn step(step: &StepExplanation) -> Vec<String> {
    let mut details: Vec<String> = step.sources.iter().flat_map(source).collect();
    details.push(format!(
        "emit keys of ({}) and values of ({})",
        step.key.join(", "),
        step.value.join(", ")
    ));
    details.extend(step.operations.iter().cloned());
    details
        .extend(step.reducers.map(|reducers| format!("use {}", count(reducers.into(), "reducer"))));
    details.extend(step.published_as.iter().map(|folder| match folder.as_str() {
        "" => "write the main output".into(),
        folder => format!("write the output {folder}"),
    }));
    [step.label.clone()]
        .into_iter()
        .chain(details.iter().map(|detail| format!("  {detail}")))
        .collect()
}

fn source(SourceExplanation { source, maps, unsplittable }: &SourceExplanation) -> Vec<String> {
    let map = |(index, splits): (usize, &Vec<(String, u64, u64)>)| match splits.as_slice() {
        [] => None,
        [(file, start, end)] => Some(format!("map {}: {file}, bytes {start} to {end}", index + 1)),
        [(first, ..), .., (last, ..)] => {
            let bytes = show_size(splits.iter().map(|(_, start, end)| end - start).sum());
            Some(format!(
                "map {}: {bytes} of {}, {first} to {last}",
                index + 1,
                count(splits.len() as u64, "file")
            ))
        }
    };
    let maps_in = if maps.is_empty() {
        String::new()
    } else {
        format!(", in {}", count(maps.len() as u64, "map"))
    };
    let whole = unsplittable.iter().map(|(file, reason)| format!("cannot split {file}: {reason}"));
    let lists = [maps.iter().enumerate().filter_map(map).collect(), whole.collect()].map(shortened);
    [format!("read {source}{maps_in}")]
        .into_iter()
        .chain(lists.concat().iter().map(|item| format!("  {item}")))
        .collect()
}

fn shortened(mut items: Vec<String>) -> Vec<String> {
    if items.len() > LISTED {
        let rest = items.split_off(LISTED - 1);
        items.push(format!("and {} more", rest.len()));
    }
    items
}
