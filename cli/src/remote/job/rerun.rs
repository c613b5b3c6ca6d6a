//! `mr job rerun`

use std::{collections::BTreeMap, fs::File, ops::Range, path::PathBuf, sync::Arc, time::Instant};

use clap::Args;
use mr_client::{Client, JobRequest, Mirrors, result_folder};
use mr_engine::{Sign, local::Elsewhere, workers::source_of};
use mr_model::{JobId, NodeId};
use mr_net::protocol::{FetchShuffle, RunTask};
use mr_plan::{Failure, FileId, FileRef, ReduceTask, Report, Result, Task, Window};

use super::status_of;
use crate::{
    args::{MachineArgs, TASK_TIMEOUT},
    local::Local,
    remote::store_path,
    show,
    submit::{self, Delivery},
};

#[derive(Args)]
pub struct RerunArgs {
    /// The start of its id
    job: String,

    /// Use this module in place of the job's
    #[arg(long, value_name = "JOB.wasm")]
    module: Option<PathBuf>,

    /// Run only the task that failed, on this machine, and print its rows of the result
    #[arg(long, conflicts_with_all = ["output", "detach"])]
    task: bool,

    #[command(flatten)]
    delivery: Delivery,

    #[command(flatten)]
    pub machine: MachineArgs,
}

/// Maps' outputs that have been fetched.
struct Fetched(Mirrors);

pub fn run(local: &Local, mut args: RerunArgs) -> Result<()> {
    let started = Instant::now();
    let client = &local.stored()?.client;
    let job = client.wait(client.find_job(&args.job))?;
    let status = client.wait(status_of(client, job, 0))?;
    let module = args.module.as_deref().map(|path| local.file(path)).transpose()?;
    if args.task {
        let none = || {
            Failure::job(format!("no task has failed job {job}"))
                .hint("without --task, all of it runs again")
        };
        return run_task(local, status.failed_task.ok_or_else(none)?, module);
    }

    let request = client
        .wait(client.job_files(job, &[JobRequest::FILE]))?
        .remove(0)
        .ok_or_else(|| gone(job))?;
    let JobRequest { mut spec, layout, .. } = client.wait(client.load(&request))?;
    let ids = Vec::from_iter(spec.files_mut().map(|file| file.id));
    let kept = client.wait(client.job_files(job, &ids))?;
    for (file, kept) in spec.files_mut().zip(kept) {
        match kept {
            Some(kept) => local.borrow_stored(file.id, kept)?,
            None if store_path(file.name.as_ref().as_ref()).is_some() => {
                *file = local.file(file.name.as_ref().as_ref())?
            }
            None => return Err(gone(job)),
        }
    }
    spec.module = module.unwrap_or(spec.module);
    if status.record.output != result_folder(job) {
        args.delivery.output.folder.get_or_insert(status.record.output.to_string().into());
    }
    args.delivery.layout.default_to(layout);
    submit::deliver(local, args.machine.apply_to(spec), args.delivery, started)
}

fn run_task(
    local: &Local,
    RunTask { run, mut task, holders, .. }: RunTask,
    module: Option<FileRef>,
) -> Result<()> {
    let client = &local.stored()?.client;
    let maps = if let Task::Reduce(reduce) = &task { reduce.maps.clone() } else { [].into() };
    let ids =
        task.files().into_iter().filter(|file| !maps.contains(file)).map(|file| source_of(file.id));
    let ids = Vec::from_iter(ids);
    for (id, kept) in ids.iter().zip(client.wait(client.job_files(run.job, &ids))?) {
        local.borrow_stored(*id, kept.ok_or_else(|| gone(run.job))?)?;
    }
    if let Task::Reduce(reduce) = &task {
        let fetched = Arc::new(Fetched(Mirrors::new(local.site.new_folder()?)));
        let wanted = FetchShuffle {
            run,
            maps: Vec::new(),
            reducers: Vec::new(),
            count: 0,
            may_compress: true,
        };
        client.wait(fetch_maps(client, &fetched.0, wanted, reduce, &holders)).map_err(|failure| {
            failure.hint("maps' outputs are kept only until your next job; without --task, all of it runs again")
        })?;
        maps.iter().for_each(|map| local.site.borrow(map.id, fetched.clone()));
    }

    let run = |task| {
        let log = |sign| {
            if let Sign::Log(text) = sign {
                show::to_stderr(&show::lines(&text));
            }
        };
        local.wait(local.site.workers.run(
            task,
            local.site.files(),
            local.machine.task_timeout.unwrap_or(TASK_TIMEOUT),
            log,
        ))
    };
    if let Some(module) = module {
        let Report::Compiled(code) = run(Task::Compile { module: module.clone() })? else {
            return Err(Failure::system("the module was not compiled"));
        };
        match &mut task {
            Task::Compile { module: old } => *old = module,
            task => task.job_mut().into_iter().for_each(|job| job.code = code.clone()),
        }
    }
    let report = run(task)?;
    let parts = report.outcome().into_iter().flat_map(|outcome| &outcome.parts);
    submit::print(local, parts.filter(|part| part.folder.is_none()))?;
    show::to_stderr("the task has succeeded\n");
    Ok(())
}

async fn fetch_maps(
    client: &Client,
    mirrors: &Mirrors,
    wanted: FetchShuffle,
    reduce: &ReduceTask,
    holders: &[NodeId],
) -> Result<()> {
    let mut held = BTreeMap::<_, Vec<_>>::new();
    reduce
        .maps
        .iter()
        .zip(holders)
        .for_each(|(map, holder)| held.entry(*holder).or_default().push(map.clone()));
    for (holder, maps) in held {
        let contact = client.link.contacts().into_iter().find(|contact| contact.id == holder);
        let contact =
            contact.ok_or_else(|| Failure::job(format!("node {holder} has left the cluster")))?;
        let wanted = FetchShuffle {
            maps,
            reducers: vec![reduce.position.index],
            count: reduce.position.count,
            ..wanted
        };
        mirrors.fetch(&client.link.peers, contact, &wanted).await?;
    }
    Ok(())
}

fn gone(job: JobId) -> Failure {
    Failure::job(format!("job {job} ended too long ago: its module and uploads have been dropped"))
        .hint("submit it again")
}

impl Elsewhere for Fetched {
    fn open(&self, file: FileId, _: Range<u64>) -> Result<(File, Window)> {
        Ok((File::open(self.0.path(file))?, Window::WHOLE))
    }
}
