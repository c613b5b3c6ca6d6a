//! What a job did, in the end.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use mr_model::{JobSummary, StepSummary};
use mr_plan::{BuiltIn, show_size};
use serde::Serialize;

use super::{count, line, table};

#[derive(Serialize)]
pub struct Summary {
    /// Its id, if it ran on a cluster.
    pub job: Option<String>,
    seconds: f64,
    input_files: u64,
    input_bytes: u64,
    output: Option<String>,
    output_rows: u64,
    output_bytes: u64,
    bad_rows: u64,
    rejects: Option<String>,
    missing_rows: u64,
    /// The job's own, added up over its steps.
    counters: BTreeMap<String, i128>,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    step: usize,
    name: Option<String>,
    tasks: usize,
    seconds: f64,
    built_in: BTreeMap<String, u64>,
    counters: BTreeMap<String, i64>,
    totals: BTreeMap<String, f64>,
}

impl Summary {
    pub fn new(
        finished: &JobSummary,
        output: Option<PathBuf>,
        rejects: Option<PathBuf>,
        elapsed: Duration,
    ) -> Self {
        let mut counters = BTreeMap::new();
        for (name, &value) in finished.steps.iter().flat_map(|step| &step.tally.counters) {
            *counters.entry(name.clone()).or_default() += i128::from(value);
        }
        Self {
            job: None,
            seconds: elapsed.as_secs_f64(),
            input_files: finished.input_files,
            input_bytes: finished.input_bytes,
            output: output.map(|path| path.display().to_string()),
            output_rows: finished.output_rows,
            output_bytes: finished.output_bytes,
            bad_rows: finished.bad_rows,
            rejects: rejects.map(|path| path.display().to_string()),
            missing_rows: finished.steps.iter().map(|step| step.tally[BuiltIn::MissingRows]).sum(),
            counters,
            steps: finished.steps.iter().map(Step::new).collect(),
        }
    }

    pub fn text(&self, with_steps: bool) -> String {
        let read = match self.input_files {
            0 => String::new(),
            files => format!("read {} in {}, ", show_size(self.input_bytes), count(files, "file")),
        };
        let folder =
            self.output.as_ref().map_or(String::new(), |folder| format!(" to {}", line(folder)));
        let (rows, bytes) = (count(self.output_rows, "row"), show_size(self.output_bytes));
        let steps: String = self.steps.iter().filter(|_| with_steps).map(Step::text).collect();
        let counters =
            table(self.counters.iter().map(|(name, value)| vec![name.clone(), value.to_string()]));
        let job = self.job.as_ref().map_or(String::new(), |job| format!(" (job {job})"));
        format!(
            "{steps}done in {:.2} s: {read}wrote {rows} ({bytes}){folder}{job}\n{counters}{}",
            self.seconds,
            self.left_out()
        )
    }

    /// The rows that the result does not include, which is said even when all else is quiet.
    pub fn left_out(&self) -> String {
        let bad = self.rejects.as_ref().map(|path| {
            format!("skipped {}, saved in {}\n", count(self.bad_rows, "bad row"), line(path))
        });
        let missing = (self.missing_rows > 0).then(|| {
            format!("skipped {} with a missing number\n", count(self.missing_rows, "row"))
        });
        bad.into_iter().chain(missing).collect()
    }
}

impl Step {
    fn new(StepSummary { id, name, tasks, elapsed, tally }: &StepSummary) -> Self {
        Self {
            step: id.0 + 1,
            name: name.clone(),
            tasks: *tasks,
            seconds: elapsed.as_secs_f64(),
            built_in: BuiltIn::ALL
                .iter()
                .map(|&counter| (counter.to_string(), tally[counter]))
                .collect(),
            counters: tally.counters.clone(),
            totals: tally.totals.iter().map(|(name, sum)| (name.clone(), sum.value())).collect(),
        }
    }

    fn text(&self) -> String {
        let name = self.name.as_ref().map_or(String::new(), |name| format!(" ({})", line(name)));
        let built_in = self
            .built_in
            .iter()
            .filter(|(_, value)| **value > 0)
            .map(|(name, value)| (name, value.to_string()));
        let own = self.counters.iter().map(|(name, value)| (name, value.to_string()));
        let totals = self.totals.iter().map(|(name, value)| (name, value.to_string()));
        let rows =
            table(built_in.chain(own).chain(totals).map(|(name, value)| vec![name.clone(), value]));
        format!(
            "step {}{name}: {} in {:.2} s\n{rows}",
            self.step,
            count(self.tasks as u64, "task"),
            self.seconds
        )
    }
}
