//! Sends a job to the cluster, follows it, and brings its result here if that is where it goes.

use std::{
    collections::{HashMap, HashSet},
    io::Write,
    sync::Arc,
    time::Duration,
};

use futures_util::TryStreamExt;
use mr_client::{
    Client, Content, Item, JobRequest, JobStatus, Submission, next_file, result_folder,
};
use mr_engine::{
    Finished, JobSpec, Observer, result,
    workers::{Purpose, random_file_id, source_of},
};
use mr_model::{Change, Existing, JobId, Layout, StorePath, check_stored_output};
use mr_net::protocol::CancelJob;
use mr_plan::{Failure, FileId, FileRef, Part, Result};
use mr_records::Blob;

use super::with_bar;
use crate::{local::Local, show::Progress};

/// `output` is `None` if the result is to come here.
pub fn send(
    local: &Local,
    mut spec: JobSpec,
    output: Option<(StorePath, Existing)>,
    layout: Layout,
    progress: &Arc<Progress>,
) -> Result<JobId> {
    let stored = local.stored()?;
    let name = job_name(&spec);

    // Workers keep the code that they have loaded by its id, so a module's follows from its content.
    let mut ids = HashMap::new();
    for module in spec.modules_mut() {
        let hash = local.site.files().fingerprint(module.id)?;
        ids.insert(
            module.id,
            source_of(FileId(u64::from_le_bytes(hash.as_bytes().as_chunks().0[0]))),
        );
    }
    let (mut seen, mut files, mut total) = (HashSet::new(), Vec::new(), 0);
    for file in spec.files_mut() {
        let id = *ids.entry(file.id).or_insert_with(random_file_id);
        if seen.insert(id) {
            let content = stored.files.get(&file.id).map(|stored| Content::Stored(stored.clone()));
            total += if content.is_some() { 0 } else { file.len };
            files.push((id, content.unwrap_or_else(|| content_of(local, file))));
        }
        file.id = id;
    }

    let (client, meter) = stored.client.metered();
    let (output, existing) =
        output.map_or((None, Existing::Refuse), |(path, existing)| (Some(path), existing));
    let submission = Submission {
        name,
        output,
        existing,
        request: JobRequest {
            spec,
            layout,
            max_scratch: local.machine.max_scratch.unwrap_or(u64::MAX),
        },
        files,
    };
    client.wait(with_bar(progress, "upload", &meter, total, client.submit(submission)))
}

/// After its module.
pub fn job_name(spec: &JobSpec) -> String {
    let name =
        std::path::Path::new(&*spec.module.name).file_stem().unwrap_or_default().to_string_lossy();
    name[..name.floor_char_boundary(100)].to_owned()
}

/// Until it ends. Ctrl-C cancels it.
pub fn attend(local: &Local, job: JobId, progress: &Progress) -> Result<Finished> {
    let client = local.stored()?.client.clone();
    let own = client.clone();
    local.on_interrupt(move || {
        let cancel =
            async { tokio::time::timeout(Duration::from_secs(5), own.ask(CancelJob(job))).await };
        if !matches!(own.wait(cancel), Ok(Ok(()))) {
            crate::show::to_stderr(&format!("the job may still be running: mr job cancel {job}\n"));
        }
    });
    client.wait(follow(&client, job, progress))
}

pub async fn follow(client: &Client, job: JobId, progress: &Progress) -> Result<Finished> {
    let show = |status: &JobStatus| {
        if !status.log.is_empty() {
            progress.log(&status.log);
        }
        if status.outcome.is_none() {
            progress.show_job(&status.history);
        }
    };
    let status = client.follow(job, show).await.map_err(|failure| match failure.cause {
        mr_plan::Cause::System => {
            failure.hint(format!("the job goes on when the cluster does: mr job wait {job}"))
        }
        _ => failure,
    })?;
    status.outcome.expect("it has ended")
}

/// Makes the parts files of this machine's site.
pub fn fetch(
    local: &Local,
    job: JobId,
    parts: &mut [Part],
    progress: &Arc<Progress>,
) -> Result<()> {
    let (client, meter) = local.stored()?.client.metered();
    let (folder, total) = (result_folder(job), parts.iter().map(|part| part.file.len).sum());
    let names: HashMap<_, _> =
        result::name_parts(parts).into_iter().map(|(name, part)| (part.file.id, name)).collect();
    let fetch = async {
        let listing = client.list(&folder, u8::MAX).await?;
        let stored: HashMap<_, _> = listing
            .iter()
            .filter_map(|entry| Some((entry.path.below(&folder)?, entry.file.as_ref()?)))
            .collect();
        let find = |part: &Part| {
            stored.get(&*names[&part.file.id]).filter(|file| file.size() == part.file.len).copied()
        };
        let files = parts.iter().map(find).collect::<Option<Vec<_>>>();
        let files = files.ok_or_else(|| Failure::job(format!("{folder} has been changed")))?;
        let mut contents = client.read_files(files);
        for part in parts {
            let (id, mut handle) = local.site.files().create(Purpose::Part)?;
            let mut pieces = next_file(&mut contents, part.file.len);
            while let Some(piece) = pieces.try_next().await? {
                handle.write_all(&piece)?;
            }
            part.file.id = id;
        }
        Ok(())
    };
    let fetched: Result<()> = client.wait(with_bar(progress, "download", &meter, total, fetch));
    fetched.map_err(|failure| {
        failure.hint(format!("the result is still in the cluster: mr fs get {folder}"))
    })
}

/// Once it has arrived here.
pub fn drop_result(local: &Local, job: JobId) -> Result<()> {
    let client = &local.stored()?.client;
    client.wait(client.apply(Change::Remove { path: result_folder(job), is_recursive: true }))
}

/// The catalog has the last word on a job that runs there, but only once its inputs are uploaded.
pub async fn check_output(client: &Client, path: &StorePath, existing: Existing) -> Result<()> {
    let listing = client.try_list(path, 1).await?.unwrap_or_default();
    let Some((old, inside)) = listing.split_first() else { return Ok(()) };
    let names = inside.iter().flat_map(|entry| entry.path.below(path));
    check_stored_output(path, existing, old.file.is_none().then_some(names))
}

/// Commits to the cluster what a job on this machine has made.
pub fn put_result(
    local: &Local,
    (output, existing): (StorePath, Existing),
    layout: Layout,
    parts: &[Part],
    extras: &[(&str, &[u8])],
) -> Result<()> {
    let client = &local.stored()?.client;
    let (folder, name) =
        output.split().ok_or_else(|| Failure::usage("the output cannot be the root"))?;
    let top = StorePath::default().join(name)?;
    let inside = |below: &str| top.join(below);
    let part = |(name, part): (String, &Part)| {
        Ok(Item::File(inside(&name)?, content_of(local, &part.file), layout))
    };
    let extra = |&(name, bytes): &(&str, &[u8])| {
        Ok(Item::record(inside(name)?, bytes.to_vec(), layout.copies))
    };
    let success = (result::SUCCESS, &[][..]);
    let extras = extras.iter().chain([&success]).map(extra);
    let items: Vec<_> = result::name_parts(parts).into_iter().map(part).chain(extras).collect();
    client.wait(async {
        let lease = client.begin(folder, existing).await?;
        let put = async {
            lease.put(items.into_iter()).await?;
            check_output(client, &output, existing).await?;
            lease.commit().await
        };
        let put = put.await;
        lease.end(put).await
    })
}

fn content_of(local: &Local, file: &FileRef) -> Content {
    local.site.path_of(file.id).map(Content::Path).unwrap_or_else(|| {
        let (files, id) = (local.site.files(), file.id);
        let blob = Blob::windowed(file.clone(), Box::new(move |wanted| files.open(id, wanted)));
        Content::Stream(Box::new(blob.section(0..file.len)))
    })
}
