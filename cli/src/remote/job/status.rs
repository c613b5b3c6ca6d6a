//! `mr job status`

use std::time::Duration;

use mr_client::JobStatus;
use mr_model::{Attempt, History, JobId, JobRecord, Stage, Timestamp, Traffic};
use mr_plan::show_size;
use serde_json::{Value, json};

use crate::show::{self, time};

pub fn elapsed(record: &JobRecord, now: Timestamp) -> Duration {
    record.ended.unwrap_or(now).since(record.submitted)
}

pub fn record_to_json(id: JobId, record: &JobRecord, now: Timestamp) -> Value {
    json!({
        "id": id.to_string(),
        "name": record.name,
        "state": record.state.name(),
        "output": record.output.to_string(),
        "submitted": time(record.submitted),
        "seconds": elapsed(record, now).as_secs_f64(),
    })
}

pub fn to_json(id: JobId, JobStatus { record, now, history, outcome, .. }: &JobStatus) -> Value {
    let stage = |stage: &Stage| {
        let Stage { step, after, label, tasks, tasks_done, bytes, bytes_done, is_running } = stage;
        json!({
            "step": step, "after": after, "label": label, "running": is_running,
            "tasks": tasks, "tasks_done": tasks_done, "bytes": bytes, "bytes_done": bytes_done,
        })
    };
    let attempt = |attempt: &Attempt| {
        json!({
            "stage": label(history, attempt), "task": attempt.task, "node": attempt.node,
            "seconds": attempt.milliseconds as f64 / 1e3, "state": attempt.fate, "backup": attempt.is_backup,
        })
    };
    let key = |(key, records): &(String, u64)| json!({ "key": key, "records": records });
    let Traffic { input_local, input_moved, shuffle_moved, code_moved } = history.traffic;
    let failure = outcome.as_ref().and_then(|outcome| outcome.as_ref().err());
    let mut status = record_to_json(id, record, *now);
    let more = json!({
        "waiting": history.waiting,
        "error": failure.map(show::failure),
        "stages": Vec::from_iter(history.stages.iter().map(stage)),
        "input_bytes_local": input_local,
        "input_bytes_moved": input_moved,
        "shuffle_bytes_moved": shuffle_moved,
        "code_bytes_moved": code_moved,
        "slowest_tasks": Vec::from_iter(history.attempts.iter().map(attempt)),
        "heaviest_keys": Vec::from_iter(history.heavy_keys.iter().map(key)),
        "counters": history.counters,
    });
    status
        .as_object_mut()
        .expect("it is an object")
        .extend(more.as_object().expect("so is this").clone());
    status
}

pub fn text(id: JobId, JobStatus { record, now, history, outcome, .. }: &JobStatus) -> String {
    let mut text = format!(
        "job {id} ({}): {} after {:.1} s, output {}\n",
        show::line(&record.name),
        record.state.name(),
        elapsed(record, *now).as_secs_f64(),
        show::line(record.output.to_string()),
    );
    text.extend(history.waiting.iter().map(|why| format!("waiting: {why}\n")));
    let mut section = |title: &str, rows: Vec<Vec<String>>| {
        if !rows.is_empty() {
            text += &format!("{title}\n{}", show::table(rows.into_iter()));
        }
    };
    let stage = |stage: &Stage| {
        let bytes = format!("{} of {}", show_size(stage.bytes_done), show_size(stage.bytes));
        vec![stage.label.clone(), format!("{} of {} tasks", stage.tasks_done, stage.tasks), bytes]
    };
    section("stages", history.stages.iter().map(stage).collect());

    let Traffic { input_local, input_moved, shuffle_moved, code_moved } = history.traffic;
    let locality = (100 * input_local).checked_div(input_local + input_moved);
    let locality =
        locality.map_or(String::new(), |percent| format!("{percent}% was read where it is stored"));
    let moved = [
        ("code", code_moved, String::new()),
        ("input", input_moved, locality),
        ("shuffle", shuffle_moved, String::new()),
    ];
    section(
        "moved",
        moved
            .map(|(what, bytes, note)| vec![what.into(), show_size(bytes).to_string(), note])
            .into(),
    );

    let attempt = |attempt: &Attempt| {
        let fate =
            format!("{:?}{}", attempt.fate, if attempt.is_backup { ", a backup" } else { "" })
                .to_lowercase();
        let (task, seconds) = (
            format!("{} {}", label(history, attempt), attempt.task),
            attempt.milliseconds as f64 / 1e3,
        );
        vec![task, format!("node {}", attempt.node), format!("{seconds:.2} s"), fate]
    };
    section("slowest tasks", history.attempts.iter().map(attempt).collect());
    section(
        "heaviest keys",
        history
            .heavy_keys
            .iter()
            .map(|(key, records)| vec![key.clone(), show::count(*records, "record")])
            .collect(),
    );
    section(
        "counters",
        history
            .counters
            .iter()
            .map(|(name, value)| vec![name.clone(), value.to_string()])
            .collect(),
    );
    text.extend(outcome.iter().filter_map(|outcome| outcome.as_ref().err()).map(show::failure));
    text
}

fn label<'a>(history: &'a History, attempt: &Attempt) -> &'a str {
    history.stages.get(attempt.stage).map_or("", |stage| &stage.label)
}
