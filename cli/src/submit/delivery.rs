//! Runs a job here or on the cluster, and puts its result where it belongs.

use std::{sync::Arc, time::Instant};

use clap::Args;
use mr_engine::{Finished, JobSpec, result};
use mr_model::{JobId, Layout};
use mr_plan::{Part, Result};

use super::{
    profile, rejects,
    target::{OutputArgs, Target, Venue},
};
use crate::{
    args::{LayoutArgs, ReportingArgs},
    buckets,
    local::Local,
    remote,
    runs::Recorder,
    show::{self, Progress, Summary},
};

/// Where a job's result goes, and what is said about it.
#[derive(Args)]
pub struct Delivery {
    #[command(flatten)]
    pub output: OutputArgs,

    /// Run on this machine, even when logged in to a cluster
    #[arg(long, help_heading = "Cluster")]
    pub local: bool,

    /// Print the job's id, and leave it to the cluster
    #[arg(short, long, conflicts_with = "local", help_heading = "Cluster")]
    pub detach: bool,

    #[command(flatten, next_help_heading = "Cluster")]
    pub layout: LayoutArgs,

    #[command(flatten)]
    pub reporting: ReportingArgs,
}

pub fn deliver(local: &Local, spec: JobSpec, delivery: Delivery, started: Instant) -> Result<()> {
    let recorder = Recorder::new(&spec, delivery.output.folder.as_deref());
    let delivered = run_and_deliver(local, &recorder, spec, delivery, started);
    recorder.keep(&local.home, &delivered);
    delivered
}

fn run_and_deliver(
    local: &Local,
    recorder: &Recorder,
    mut spec: JobSpec,
    delivery: Delivery,
    started: Instant,
) -> Result<()> {
    let venue = match delivery.detach {
        true => Venue::Detached,
        false if delivery.local || !local.is_logged_in()? => Venue::Here,
        false => Venue::Cluster,
    };
    let target = delivery.output.claim(local, venue, &mut spec)?;
    let progress = Arc::new(Progress::start(delivery.reporting.quiet));
    let ran = if venue != Venue::Here {
        run_there(local, spec, &target, &delivery, &progress)
    } else {
        let chronicle = recorder.chronicle(progress.clone());
        progress.follow(&chronicle);
        profile::run(local, local.job(&spec, chronicle), &progress)
            .map(|finished| Some((finished, None)))
    };
    progress.end();
    let Some((finished, job)) = ran? else { return Ok(()) };

    recorder.finished(&finished);
    let rejects = result::list_rejects(&finished.rejects);
    let extra = (!rejects.is_empty()).then_some((result::REJECTS, rejects.as_bytes()));
    let mut rejects_file =
        delivery.output.folder.as_ref().zip(extra).map(|(folder, (name, _))| folder.join(name));
    match &target {
        Target::Folder => local.site.commit(&finished.parts, extra.as_slice())?,
        Target::Bucket(output) => {
            buckets::commit(local, output, &finished.parts, extra.as_slice())?
        }
        Target::Cluster(..) if venue != Venue::Here => {}
        Target::Cluster(path, existing) => {
            let layout = layout(local, &delivery)?;
            remote::submit::put_result(
                local,
                (path.clone(), *existing),
                layout,
                &finished.parts,
                extra.as_slice(),
            )?;
        }
        Target::Stdout => {
            rejects_file = extra.map(|_| rejects::save(&local.home, &rejects)).transpose()?;
            print(local, finished.parts.iter())?;
        }
    }
    if let Some(job) = job.filter(|_| !matches!(target, Target::Cluster(..))) {
        remote::submit::drop_result(local, job)?;
    }

    let mut summary =
        Summary::new(&finished.summary, delivery.output.folder, rejects_file, started.elapsed());
    summary.job = job.map(|job| job.to_string());
    delivery.reporting.show(&summary, !matches!(target, Target::Stdout))
}

/// Only once the job has succeeded, so that a failure prints no half of a result.
pub fn print<'a>(local: &Local, mut parts: impl Iterator<Item = &'a Part>) -> Result<()> {
    show::write_stdout(|stdout| {
        parts.try_for_each(|part| show::rows(local.site.open(&part.file)?, stdout))
    })
}

/// `None` if it is left to itself.
fn run_there(
    local: &Local,
    spec: JobSpec,
    target: &Target,
    delivery: &Delivery,
    progress: &Arc<Progress>,
) -> Result<Option<(Finished, Option<JobId>)>> {
    let output = if let Target::Cluster(path, existing) = target {
        Some((path.clone(), *existing))
    } else {
        None
    };
    let is_fetched = output.is_none();
    let job = remote::submit::send(local, spec, output, layout(local, delivery)?, progress)?;
    if delivery.detach {
        progress.end();
        let report = serde_json::json!({ "job": job.to_string() });
        return show::report(delivery.reporting.json, &report, || format!("{job}\n"))
            .map(|()| None);
    }
    let mut finished = remote::submit::attend(local, job, progress).map_err(|mut failure| {
        failure.task = Some(
            failure.task.iter().fold(format!("job {job}"), |job, task| format!("{job}, {task}")),
        );
        failure
    })?;
    if is_fetched {
        remote::submit::fetch(local, job, &mut finished.parts, progress)?;
    }
    Ok(Some((finished, Some(job))))
}

fn layout(local: &Local, delivery: &Delivery) -> Result<Layout> {
    let client = &local.stored()?.client;
    client.wait(delivery.layout.settle(client))
}
