//! `mr job`

mod rerun;
pub mod status;

use std::{cmp::Reverse, path::PathBuf, time::Duration};

use clap::Subcommand;
use mr_client::{Client, JobStatus, result_folder};
use mr_engine::result::REJECTS;
use mr_model::{Change, JobId, Timestamp, random_id};
use mr_net::protocol::{CancelJob, ListJobs, RemoveJob, WatchJob};
use mr_plan::Result;
use serde_json::json;

use super::{Remote, submit::follow};
use crate::{
    args::ReportingArgs,
    ending::Ending,
    local,
    show::{self, Progress, Summary, listing, report, time},
};

#[derive(Subcommand)]
pub enum JobCommand {
    /// List your jobs, the latest last
    #[command(after_help = "Example:\n  mr job ls")]
    Ls {
        /// Report in JSON
        #[arg(long)]
        json: bool,
    },

    /// Show a job's stages, locality, slowest tasks and heaviest keys, and why it waits
    #[command(after_help = "Example:\n  mr job status 3fa8")]
    Status {
        /// The start of its id
        job: String,
        /// How many of its tasks to show, the slowest first
        #[arg(long, value_name = "N", default_value_t = 5)]
        tasks: usize,
        /// Report in JSON
        #[arg(long)]
        json: bool,
    },

    /// Print what a job's tasks have logged
    #[command(after_help = "Example:\n  mr job logs 3fa8 --follow")]
    Logs {
        /// The start of its id
        job: String,
        /// Go on until the job ends
        #[arg(short, long)]
        follow: bool,
    },

    /// Wait for a job to end, and fail if it does
    #[command(
        after_help = "Example:\n  mr job wait $(mr submit sort.wasm --input mr:/in --output mr:/out --detach)"
    )]
    Wait {
        /// The start of its id
        job: String,
        #[command(flatten)]
        reporting: ReportingArgs,
    },

    /// Stop a job; it leaves no output
    #[command(after_help = "Example:\n  mr job cancel 3fa8")]
    Cancel {
        /// The start of its id
        job: String,
    },

    /// Run a job again, or only the task that failed it, on this machine
    #[command(after_help = "Examples:
  mr job rerun 3fa8 --task --module corrected.wasm
  mr job rerun 3fa8 --module corrected.wasm")]
    Rerun(Box<rerun::RerunArgs>),

    /// Forget a job that has ended, and free what it still keeps
    #[command(after_help = "Example:\n  mr job rm 3fa8")]
    Rm {
        /// The start of its id
        job: String,
    },
}

pub fn run(command: JobCommand) -> Ending {
    if let JobCommand::Rerun(args) = command {
        return local::run(args.machine.clone(), |local| rerun::run(local, *args));
    }
    Ending::Returned(Remote::run(async |client| match command {
        JobCommand::Ls { json } => list(client, json).await,
        JobCommand::Status { job, tasks, json } => {
            let job = client.find_job(&job).await?;
            let mut status = status_of(client, job, tasks).await?;
            status.history.attempts.sort_by_key(|attempt| Reverse(attempt.milliseconds));
            report(json, &status::to_json(job, &status), || status::text(job, &status))
        }
        JobCommand::Logs { job, follow } => {
            let job = client.find_job(&job).await?;
            let print = |status: &JobStatus| show::to_stdout(&show::lines(&status.log));
            match follow {
                true => client.follow(job, |status| drop(print(status))).await.map(drop),
                false => print(&status_of(client, job, 0).await?),
            }
        }
        JobCommand::Wait { job, reporting } => {
            wait(client, client.find_job(&job).await?, &reporting).await
        }
        JobCommand::Cancel { job } => client.ask(CancelJob(client.find_job(&job).await?)).await,
        JobCommand::Rm { job } => {
            let job = client.find_job(&job).await?;
            client.ask(RemoveJob(random_id(), job)).await?;
            match client.try_list(&result_folder(job), 0).await? {
                Some(_) => {
                    client
                        .apply(Change::Remove { path: result_folder(job), is_recursive: true })
                        .await
                }
                None => Ok(()),
            }
        }
        JobCommand::Rerun(_) => unreachable!("it needs this machine's workers"),
    }))
}

async fn status_of(client: &Client, job: JobId, attempts: usize) -> Result<JobStatus> {
    client
        .job_status(WatchJob {
            job,
            patience: Duration::ZERO,
            logged: Default::default(),
            attempts,
        })
        .await
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let (jobs, now) = (client.ask(ListJobs).await?, Timestamp::now());
    let entries =
        Vec::from_iter(jobs.iter().map(|(id, record)| status::record_to_json(*id, record, now)));
    let rows = jobs.iter().map(|(id, record)| {
        let seconds = format!("{:.1} s", status::elapsed(record, now).as_secs_f64());
        vec![
            id.to_string(),
            record.name.clone(),
            record.state.name().into(),
            time(record.submitted),
            seconds,
            record.output.to_string(),
        ]
    });
    report(json, &json!({ "jobs": entries }), || {
        listing("JOB,NAME,STATE,SUBMITTED,TIME,OUTPUT", rows)
    })
}

async fn wait(client: &Client, job: JobId, reporting: &ReportingArgs) -> Result<()> {
    let progress = Progress::start(reporting.quiet);
    let finished = follow(client, job, &progress).await;
    progress.end();
    let (finished, JobStatus { record, now, .. }) = (finished?, status_of(client, job, 0).await?);
    let output = PathBuf::from(record.output.to_string());
    let rejects = (!finished.rejects.is_empty()).then(|| output.join(REJECTS));
    let mut summary =
        Summary::new(&finished.summary, Some(output), rejects, status::elapsed(&record, now));
    summary.job = Some(job.to_string());
    reporting.show(&summary, true)
}
