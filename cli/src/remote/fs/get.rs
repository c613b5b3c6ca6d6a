//! `mr fs get` and `mr fs cat`

use std::{
    fs::File,
    io::{self, BufWriter, IsTerminal, Write},
    os::fd::AsFd,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use clap::Args;
use futures_util::TryStreamExt;
use mr_bucket::Address;
use mr_client::Client;
use mr_model::{StorePath, StoredFile};
use mr_plan::{Result, show_size};
use mr_store::Pieces;
use serde_json::json;

use super::{
    bucket,
    target::{CopyArgs, check_distinct, existing},
};
use crate::{
    ending::{Ending, Signals},
    remote::{store_path, with_bar},
    show::{self, Progress},
};

#[derive(Args)]
pub struct GetArgs {
    /// Files, folders or patterns in the cluster, and then the new name, a folder to put them in,
    /// here or at s3://, or - for standard output [default: the working folder]
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    copy: CopyArgs,
}

pub async fn run(client: &Client, mut args: GetArgs) -> Result<Ending> {
    let started = Instant::now();
    let has_target = args.paths.len() > 1;
    let target =
        args.paths.pop_if(|last| has_target && store_path(last).is_none()).unwrap_or(".".into());
    let sources = args
        .paths
        .iter()
        .map(|path| path.to_string_lossy().parse())
        .collect::<Result<Vec<StorePath>>>()?;
    if target == Path::new("-") {
        let client = client.clone();
        return Ok(Ending::Returned(mr_client::blocking(move || cat(&client, &sources)).await));
    }
    let listings = client.expand_all(&sources, u8::MAX).await?;
    let names =
        Vec::from_iter(listings.iter().map(|listing| listing[0].path.name().unwrap_or_default()));
    let is_folder = listings.len() > 1
        || target.is_dir()
        || Address::parse(&target)?.is_some_and(|address| address.name().is_none())
        || target.as_os_str().as_encoded_bytes().ends_with(b"/");
    if is_folder {
        check_distinct(&names, &target.display())?;
    }

    let sizes =
        || listings.iter().flatten().filter_map(|entry| entry.file.as_ref().map(StoredFile::size));
    let (files, bytes) = (sizes().count() as u64, sizes().sum());
    let ((client, meter), progress) =
        (client.metered(), Arc::new(Progress::start(args.copy.quiet)));
    let get = async {
        for (listing, name) in listings.iter().zip(&names) {
            let place = if is_folder { target.join(name) } else { target.clone() };
            match Address::parse(&place)? {
                Some(address) => {
                    bucket::get(&client, listing, address, existing(args.copy.overwrite)).await?
                }
                None => client.get(listing, &place, existing(args.copy.overwrite)).await?,
            }
        }
        Ok(())
    };
    // Dropping it removes what is half written.
    let ending = Signals::catch()?.race(with_bar(&progress, "get", &meter, bytes, get)).await;
    progress.end();

    let (is_done, seconds) =
        (matches!(ending, Ending::Returned(Ok(()))), started.elapsed().as_secs_f64());
    if is_done && args.copy.json {
        show::to_stdout(&show::json(
            &json!({ "files": files, "bytes": bytes, "seconds": seconds }),
        ))?;
    } else if is_done && !args.copy.quiet {
        let (files, bytes) = (show::count(files, "file"), show_size(bytes));
        show::to_stderr(&format!("got {files} ({bytes}) in {seconds:.2} s\n"));
    }
    Ok(ending)
}

/// It blocks.
pub fn cat(client: &Client, paths: &[StorePath]) -> Result<()> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(client.wait(client.find_inputs(path))?.files);
    }
    let mut stream = client.read_files(files.iter().map(|(_, file)| file));
    let mut failure = None;
    let mut pieces = std::iter::from_fn(|| {
        client.wait(stream.try_next()).map_err(|own| failure = Some(own)).ok()?
    });
    show::write_stdout(|stdout| {
        if stdout.is_terminal() {
            return show::rows(Pieces::new(pieces.map(Ok)), stdout);
        }
        // Past the search for line ends.
        let mut raw = BufWriter::new(File::from(io::stdout().as_fd().try_clone_to_owned()?));
        pieces.try_for_each(|piece| raw.write_all(&piece)).and_then(|()| raw.flush())
    })?;
    failure.map_or(Ok(()), Err)
}
