//! `mr fs put`

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use clap::Args;
use mr_client::{Client, Content, Item};
use mr_model::{Layout, StorePath};
use mr_plan::{Failure, Result, show_size};
use serde_json::json;

use super::{
    bucket,
    target::{CopyArgs, existing, place, split_target},
};
use crate::{
    args::LayoutArgs,
    remote::{store_path, with_bar},
    show::{self, Progress},
};

#[derive(Args)]
pub struct PutArgs {
    /// Files, folders, patterns, s3:// paths, or - for standard input; and last the new name, or a folder to put them in
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    layout: LayoutArgs,

    #[command(flatten)]
    copy: CopyArgs,
}

pub async fn run(client: &Client, args: PutArgs) -> Result<()> {
    let started = Instant::now();
    let (typed, target) = split_target(&args.paths)?;
    let (mut sources, mut in_buckets) = (Vec::new(), bucket::Sources::default());
    for source in typed {
        sources.extend(in_buckets.expand(source).await?.map_or_else(|| expand(source), Ok)?);
    }
    let names = sources.iter().map(|source| name_of(source)).collect::<Result<Vec<_>>>()?;
    let (folder, names) =
        place(client, &Vec::from_iter(names.iter().map(String::as_str)), &target.to_string_lossy())
            .await?;
    let layout = args.layout.settle(client).await?;

    let (mut items, mut total) = (Vec::new(), 0);
    for (source, name) in sources.iter().zip(&names) {
        let top = StorePath::default().join(name)?;
        let objects = in_buckets.gather(client, source, &top, layout, &mut items)?;
        total += objects.map_or_else(|| gather(source, top, layout, &mut items), Ok)?;
    }
    let files = items.iter().filter(|item| matches!(item, Item::File(..))).count() as u64;
    let ((client, meter), progress) =
        (client.metered(), Arc::new(Progress::start(args.copy.quiet)));
    let lease = client.begin(folder.clone(), existing(args.copy.overwrite)).await?;
    let put = async {
        with_bar(&progress, "put", &meter, total, lease.put(items.into_iter().map(Ok))).await?;
        lease.commit().await
    };
    let put = put.await;
    progress.end();
    lease.end(put).await?;

    let (bytes, sent, seconds) = (meter.done(), meter.moved(), started.elapsed().as_secs_f64());
    let target = if let [only] = &names[..] { folder.join(only)? } else { folder }.to_string();
    if args.copy.json {
        let report = json!({ "path": target, "files": files, "bytes": bytes, "sent_bytes": sent, "seconds": seconds });
        return show::to_stdout(&show::json(&report));
    }
    if !args.copy.quiet {
        let spared = if sent < bytes {
            format!("; {} was there already", show_size(bytes - sent))
        } else {
            String::new()
        };
        let (files, bytes, target) =
            (show::count(files, "file"), show_size(bytes), show::line(target));
        show::to_stderr(&format!("put {files} ({bytes}) to {target} in {seconds:.2} s{spared}\n"));
    }
    Ok(())
}

fn expand(source: &Path) -> Result<Vec<PathBuf>> {
    if store_path(source).is_some() {
        return Err(Failure::usage(format!("{} is in the cluster already", source.display()))
            .hint("the local files come first, and their place in the cluster last"));
    }
    mr_engine::local::pattern::expand(source).unwrap_or_else(|| Ok(vec![source.into()]))
}

/// Empty if it has none.
fn name_of(source: &Path) -> Result<String> {
    let named = match source.file_name() {
        _ if source == "-" => return Ok(String::new()),
        Some(_) => source.into(),
        None => source.canonicalize()?,
    };
    text_of(Path::new(named.file_name().unwrap_or_default()), source).map(String::from)
}

/// Adds a file, or a folder and all that it holds. Returns their size.
fn gather(source: &Path, top: StorePath, layout: Layout, items: &mut Vec<Item>) -> Result<u64> {
    if source == "-" {
        items.push(Item::File(top, Content::Stream(Box::new(io::stdin())), layout));
        return Ok(0);
    }
    let unreadable = |error: walkdir::Error| {
        let reason = error
            .io_error()
            .map_or("it links to a folder that holds it".into(), io::Error::to_string);
        Failure::job(format!("cannot read {}: {reason}", error.path().unwrap_or(source).display()))
            .hint("check the path and its permissions")
    };
    let mut bytes = 0;
    for entry in walkdir::WalkDir::new(source).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(unreadable)?;
        let path = top.join(text_of(
            entry.path().strip_prefix(source).expect("it is inside"),
            entry.path(),
        )?)?;
        if entry.file_type().is_dir() {
            items.push(Item::Folder(path));
        } else if entry.file_type().is_file() || entry.depth() == 0 {
            bytes += entry.metadata().map_err(unreadable)?.len();
            items.push(Item::File(path, Content::Path(entry.into_path()), layout));
        } else {
            show::to_stderr(&format!(
                "note: skipping {}, which is no file\n",
                show::line(entry.path().as_os_str().as_encoded_bytes())
            ));
        }
    }
    Ok(bytes)
}

fn text_of<'a>(name: &'a Path, whole: &Path) -> Result<&'a str> {
    name.to_str().ok_or_else(|| {
        Failure::job(format!(
            "the name of {} is not UTF-8, as names in a cluster are",
            whole.display()
        ))
        .hint("rename it")
    })
}
