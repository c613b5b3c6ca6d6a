//! Jobs on the cluster and runs on this machine, in one form.

use std::{fmt::Display, time::Duration};

use mr_client::{Client, JobStatus};
use mr_dashboard::Query;
use mr_engine::Finished;
use mr_model::{Attempt, Bookmark, Fate, History, StepSummary, Timestamp};
use mr_net::protocol::{ListJobs, WatchJob};
use mr_plan::{BuiltIn, Failure, Result};
use serde_json::{Value, json};

use crate::{
    remote::job::status::record_to_json,
    runs::{Run, Runs},
    show::{self, time},
};

pub async fn list(client: &Client) -> Result<Value> {
    let jobs = client.ask(ListJobs).await?;
    Ok(jobs.iter().map(|(id, record)| record_to_json(*id, record, Timestamp::now())).collect())
}

pub async fn show(client: &Client, query: &Query) -> Result<Value> {
    let job = client.find_job(query.text("id")).await?;
    let logged = Bookmark { term: query.number("term")? as u64, offset: query.number("offset")? };
    let watch = WatchJob { job, patience: Duration::ZERO, logged, attempts: usize::MAX };
    let JobStatus { record, now, history, log, logged, outcome, .. } =
        client.job_status(watch).await?;
    let span = (record.submitted, record.ended);
    let mut shown = details(record_to_json(job, &record, now), span, &history, outcome.as_ref());
    shown["logged"] = json!(logged);
    shown["log"] = log.into();
    Ok(shown)
}

pub fn run_to_json(run: &Run) -> Value {
    json!({
        "id": run.id.to_string(),
        "name": run.name,
        "state": if run.has_succeeded { "succeeded" } else { "failed" },
        "output": run.output,
        "submitted": time(run.submitted),
        "seconds": run.ended.since(run.submitted).as_secs_f64(),
    })
}

pub fn show_run(runs: &Runs, query: &Query) -> Result<Value> {
    let (run, report) = runs.read(query.text("id"))?;
    let span = (run.submitted, Some(run.ended));
    let mut shown = details(run_to_json(&run), span, &report.history, Some(&report.outcome));
    shown["logged"] = json!(Bookmark::default());
    shown["log"] = report.log.text.into();
    Ok(shown)
}

fn details(
    record: Value,
    span: (Timestamp, Option<Timestamp>),
    history: &History,
    outcome: Option<&Result<Finished>>,
) -> Value {
    let mut details = json!({
        "record": record,
        "waiting": history.waiting,
        "stages": history.stages,
        "traffic": history.traffic,
        "counters": counters(&history.counters),
        "heavy_keys": history.heavy_keys,
        "summary": outcome.and_then(|outcome| outcome.as_ref().ok()).map(summary),
        "failure": outcome.and_then(|outcome| outcome.as_ref().err()).map(failure),
    });
    details["attempts"] = attempts(&history.attempts, span);
    details
}

fn summary(Finished { summary, .. }: &Finished) -> Value {
    let step = |StepSummary { id, tally, .. }: &StepSummary| {
        let built_in = BuiltIn::ALL.iter().map(|&name| (name, tally[name]));
        let totals = tally.totals.iter().map(|(name, sum)| (name, sum.value()));
        json!({
            "step": id.0 + 1,
            "built_in": counters(built_in.filter(|(_, value)| *value > 0)),
            "totals": counters(totals),
        })
    };
    json!({
        "input_files": summary.input_files,
        "input_bytes": summary.input_bytes,
        "output_rows": summary.output_rows,
        "output_bytes": summary.output_bytes,
        "bad_rows": summary.bad_rows,
        "steps": Value::from_iter(summary.steps.iter().map(step)),
    })
}

/// The values are text, since a page's numbers are exact only up to 2^53.
fn counters(all: impl IntoIterator<Item = (impl Display, impl Display)>) -> Value {
    all.into_iter().map(|(name, value)| json!([name.to_string(), value.to_string()])).collect()
}

fn failure(failure: &Failure) -> Value {
    json!({
        "message": failure.message,
        "at": failure.origin.as_ref().map(ToString::to_string),
        "row": failure.row.as_deref().map(show::row),
        "task": failure.task,
        "backtrace": failure.backtrace,
        "hint": failure.hint,
    })
}

/// By column, which keeps 100,000 of them small. Times are milliseconds since the submission.
fn attempts(attempts: &[Attempt], (submitted, ended): (Timestamp, Option<Timestamp>)) -> Value {
    let column = |of: &dyn Fn(&Attempt) -> u64| Value::from_iter(attempts.iter().map(of));
    // A job's end cuts off the attempts that still run.
    let fate = |attempt: &Attempt| match attempt.fate {
        Fate::Running if ended.is_some() => Fate::Stopped,
        fate => fate,
    };
    let columns = [
        ("stage", column(&|attempt| attempt.stage as u64)),
        ("task", column(&|attempt| attempt.task as u64)),
        ("node", column(&|attempt| attempt.node.0)),
        ("start", column(&|attempt| attempt.started.since(submitted).as_millis() as u64)),
        ("length", column(&|attempt| attempt.milliseconds)),
        ("fate", column(&|attempt| fate(attempt) as u64)),
        ("backup", column(&|attempt| attempt.is_backup.into())),
        ("local", column(&|attempt| attempt.traffic.input_local)),
        ("moved", column(&|attempt| attempt.traffic.input_moved)),
    ];
    Value::from_iter(columns)
}
