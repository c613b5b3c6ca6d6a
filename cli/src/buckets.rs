//! A job's `s3://` paths.

use mr_bucket::{Address, Bucket, Listing, Output, Upload, Windows};
use mr_engine::{JobSpec, Site, local::Found, result};
use mr_model::Existing;
use mr_plan::{Failure, FileRef, Part, Result};

use crate::local::Local;

/// The files of an input.
pub fn find(local: &Local, address: &Address) -> Result<Found> {
    let bucket = Bucket::of(address)?;
    let Listing { objects, skipped } = local.wait(bucket.find(address))?;
    let files = Windows::lend(bucket, objects, &local.site, local.site.slots());
    Ok(Found { files, skipped: skipped.iter().map(|path| path.to_string().into()).collect() })
}

/// One file, such as a module.
pub fn file(local: &Local, address: &Address) -> Result<FileRef> {
    let bucket = Bucket::of(address)?;
    let missing = || Failure::job(format!("there is no object {address}")).hint("check the path");
    let object = local.wait(bucket.object(address))?.ok_or_else(missing)?;
    Ok(Windows::lend(bucket, vec![object], &local.site, local.site.slots()).remove(0))
}

pub fn claim(
    local: &Local,
    folder: Address,
    existing: Existing,
    spec: &mut JobSpec,
) -> Result<Output> {
    let inputs: Vec<_> =
        spec.files_mut().filter_map(|file| Address::parse(&*file.name).ok().flatten()).collect();
    local.wait(Output::of_job(folder, existing, &inputs))
}

pub fn commit(
    local: &Local,
    output: &Output,
    parts: &[Part],
    extras: &[(&str, &[u8])],
) -> Result<()> {
    let parts = result::name_parts(parts).into_iter().map(|(name, Part { file, .. })| {
        Upload::new(name, file.len, || local.site.open(file).map(tokio::fs::File::from))
    });
    let extras = extras.iter().copied().chain([(result::SUCCESS, &[][..])]);
    let extras =
        extras.map(|(name, bytes)| Upload::new(name.into(), bytes.len() as u64, move || Ok(bytes)));
    local.wait(output.commit(parts.chain(extras).collect()))
}
