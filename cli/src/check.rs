//! `mr check`: runs a job in ways that should make no difference, and compares the results.

use std::collections::BTreeMap;

use clap::Args;
use mr_engine::{JobSpec, Site};
use mr_plan::{Failure, Result, Setting, Tally};
use serde::Serialize;

use crate::{
    args::JobArgs,
    local::Local,
    settings::{everywhere, job_spec},
    show,
};

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub job: JobArgs,

    /// Report in JSON
    #[arg(long, help_heading = "Reporting")]
    json: bool,
}

/// How often each row occurs in each folder, and the job's own counters. Order is left out, as it
/// depends on the number of parts.
type Observed = BTreeMap<Item, i64>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Row { folder: Option<String>, fields: Vec<u8> },
    Counter(String),
}

struct Variation {
    name: &'static str,
    settings: Vec<(Setting, String)>,
    /// What a difference means.
    lesson: &'static str,
}

#[derive(Serialize)]
struct Verdict {
    variation: &'static str,
    same: bool,
    /// Some of the differences, or why the run failed.
    differences: Vec<String>,
}

pub fn run(local: &Local, args: CheckArgs) -> Result<()> {
    let spec = job_spec(local, &args.job, &[])?;
    let expected = observe(local, &spec, &[])?;
    let (mut verdicts, mut lesson) = (Vec::new(), None);
    for variation in variations(&spec) {
        let differences = match observe(local, &spec, &variation.settings) {
            Ok(observed) => differences(&expected, &observed),
            Err(failure) => vec![format!("it failed: {}", show::line(failure.to_string()))],
        };
        lesson = lesson.or((!differences.is_empty()).then_some(variation.lesson));
        verdicts.push(Verdict {
            variation: variation.name,
            same: differences.is_empty(),
            differences,
        });
    }

    let line = |Verdict { variation, same, differences }: &Verdict| {
        let details: String =
            differences.iter().map(|difference| format!("           {difference}\n")).collect();
        format!("{:9}{variation}\n{details}", if *same { "same" } else { "DIFFERS" })
    };
    let report = serde_json::json!({ "variations": verdicts });
    show::report(args.json, &report, || verdicts.iter().map(line).collect())?;
    match lesson {
        Some(lesson) => Err(Failure::job("the job's result depends on how it is run").hint(lesson)),
        None => Ok(()),
    }
}

/// Those that change one thing come first, so that the first to differ names the cause.
fn variations(spec: &JobSpec) -> Vec<Variation> {
    const SPLITS: &str =
        "a mapper's state does not carry over between splits; group by a key, and reduce";
    const COMBINER: &str = "a combiner runs any number of times, on any part of a key's values, so \
                            the reducer must give the same with or without it";
    let bytes: u64 = spec.inputs.values().flatten().map(|file| file.len).sum();
    let splits = |count: u64| (Setting::SplitSize, (bytes / count).max(1).to_string());
    let runs = |count: u32| (Setting::CombineRuns, count.to_string());
    let variation =
        |name, settings: &[_], lesson| Variation { name, settings: settings.to_vec(), lesson };
    vec![
        variation("a second run", &[], "the job depends on the clock"),
        variation("the combiner run once", &[runs(1)], COMBINER),
        variation("the combiner run three times", &[runs(3)], COMBINER),
        variation("a few splits", &[splits(3)], SPLITS),
        variation("many splits", &[splits(61)], SPLITS),
        variation(
            "five reducers",
            &[(Setting::Reducers, "5".into())],
            "a reducer sees only some of the keys; put what belongs together under one key",
        ),
        variation("many splits, each combined", &[splits(17), runs(1)], COMBINER),
        variation(
            "little memory",
            &[(Setting::ShuffleMemory, (bytes / 4).max(1024).to_string()), runs(2)],
            COMBINER,
        ),
    ]
}

/// Runs the job with one split, one reducer and no combiner, but for `settings`.
fn observe(local: &Local, spec: &JobSpec, settings: &[(Setting, String)]) -> Result<Observed> {
    let plain = [
        (Setting::SplitSize, "1PB"),
        (Setting::Reducers, "1"),
        (Setting::CombineRuns, "0"),
        (Setting::OutputFormat, "csv"),
        (Setting::OutputSeparator, ","),
        (Setting::EscapeFormulas, "false"),
        (Setting::Compress, "none"),
    ];
    let mut spec = spec.clone();
    for (setting, value) in
        plain.into_iter().chain(settings.iter().map(|(setting, value)| (*setting, &**value)))
    {
        spec.overrides.push(everywhere(setting, value)?);
    }
    let finished = local.wait(local.job(&spec, show::unwatched()).run())?;

    let mut observed = Observed::new();
    for part in &finished.parts {
        for record in csv::Reader::from_reader(local.site.open(&part.file)?).byte_records() {
            let fields = bstr::join("\t", &record.map_err(Failure::system)?);
            *observed.entry(Item::Row { folder: part.folder.clone(), fields }).or_default() += 1;
        }
        local.site.free(std::slice::from_ref(&part.file));
    }
    let mut tally = Tally::default();
    finished.summary.steps.iter().try_for_each(|step| tally.merge(&step.tally))?;
    observed.extend(tally.counters.into_iter().map(|(name, value)| (Item::Counter(name), value)));
    Ok(observed)
}

fn differences(expected: &Observed, observed: &Observed) -> Vec<String> {
    const SHOWN: usize = 2;
    let count = |of: &Observed, item: &Item| of.get(item).copied().unwrap_or(0);
    let differs = |item: &&Item| count(expected, item) != count(observed, item);
    let changed = expected.keys().filter(differs).take(SHOWN);
    let new =
        observed.keys().filter(|item| !expected.contains_key(*item)).filter(differs).take(SHOWN);
    let describe = |item: &Item| item.describe(count(expected, item), count(observed, item));
    changed.chain(new).map(describe).collect()
}

impl Item {
    fn describe(&self, expected: i64, observed: i64) -> String {
        match self {
            Self::Counter(name) => {
                format!("counter {} is {observed}, not {expected}", show::line(name))
            }
            Self::Row { folder, fields } => {
                let change = if observed < expected { "missing" } else { "extra" };
                let place = folder.as_ref().map_or(String::new(), |name| format!(" in {name}"));
                format!("{change} row{}: {}", show::line(place), show::row(fields))
            }
        }
    }
}
