//! Validated settings from the flags.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use mr_engine::{JobSpec, Override};
use mr_plan::{Assignment, Failure, FileRef, Result, Setting};

use crate::{
    args::{JobArgs, MAX_ATTEMPTS, TASK_TIMEOUT},
    local::Local,
    show,
};

/// A job with this module, and nothing else set.
pub fn bare_spec(local: &Local, module: &Path) -> Result<JobSpec> {
    Ok(local.machine.apply_to(JobSpec {
        module: local.file(module)?,
        shape: Default::default(),
        inputs: BTreeMap::new(),
        side_files: BTreeMap::new(),
        params: BTreeMap::new(),
        overrides: Vec::new(),
        memory: None,
        task_timeout: TASK_TIMEOUT,
        max_attempts: MAX_ATTEMPTS,
        max_bad_rows: 0,
        seed: 0,
        streamed: false,
    }))
}

/// `more` holds the flags of the command that stand for settings.
pub fn job_spec(
    local: &Local,
    args: &JobArgs,
    more: &[(Setting, &Option<String>)],
) -> Result<JobSpec> {
    // Before any file is touched, since standard input may take long to end.
    let (overrides, params) = (overrides(args, more)?, unique("--param", &args.param)?);
    let bare = bare_spec(local, args.program.module())?;
    Ok(JobSpec {
        shape: args.program.shape(|path| local.file(path))?,
        side_files: side_files(local, &args.side)?,
        inputs: inputs(local, &args.input)?,
        params,
        overrides,
        max_bad_rows: args.max_bad_rows,
        seed: args.seed,
        ..bare
    })
}

pub fn side_files(local: &Local, pairs: &[(String, String)]) -> Result<BTreeMap<String, FileRef>> {
    let side = |(name, path): (String, String)| Ok((name, local.file(Path::new(&path))?));
    unique("--side", pairs)?.into_iter().map(side).collect()
}

pub fn everywhere(setting: Setting, value: &str) -> Result<Override> {
    Ok(Override { scope: None, assignment: Assignment::new(setting, value)? })
}

fn overrides(args: &JobArgs, more: &[(Setting, &Option<String>)]) -> Result<Vec<Override>> {
    let decimal = args.decimal_comma.then(|| ",".into());
    let flags = [
        (Setting::Format, &args.format),
        (Setting::Delimiter, &args.delimiter),
        (Setting::Separator, &args.separator),
        (Setting::Encoding, &args.encoding),
        (Setting::Header, &args.header),
        (Setting::Decimal, &decimal),
        (Setting::SplitSize, &args.split_size),
        (Setting::Reducers, &args.reducers),
    ];
    let given =
        flags.iter().chain(more).filter_map(|(setting, value)| Some((*setting, value.as_ref()?)));
    let missing = args.missing.iter().map(|text| (Setting::Missing, text));
    let set = args.set.iter().map(|(name, value)| {
        let (scope, name) = name
            .rsplit_once('.')
            .map_or((None, &**name), |(scope, name)| (Some(scope.into()), name));
        Ok(Override { scope, ..everywhere(name.parse()?, value)? })
    });
    given.chain(missing).map(|(setting, value)| everywhere(setting, value)).chain(set).collect()
}

pub fn unique(flag: &str, pairs: &[(String, String)]) -> Result<BTreeMap<String, String>> {
    let mut map = BTreeMap::new();
    for (name, value) in pairs {
        if map.insert(name.clone(), value.clone()).is_some() {
            return Err(Failure::usage(format!("{flag} {name} is given twice")).hint("keep one"));
        }
    }
    Ok(map)
}

fn inputs(local: &Local, arguments: &[PathBuf]) -> Result<BTreeMap<Option<String>, Vec<FileRef>>> {
    let mut inputs = BTreeMap::<_, Vec<FileRef>>::new();
    // A pipe can be read only once, even if two inputs name it.
    let mut seen = BTreeMap::<&Path, Vec<FileRef>>::new();
    for (name, path) in arguments.iter().map(|argument| split_name(argument)) {
        if !seen.contains_key(path) {
            let found = local.find(path)?;
            show::to_stderr(&show::skipped(&found.skipped));
            seen.insert(path, found.files);
        }
        inputs.entry(name).or_default().extend_from_slice(&seen[path]);
    }
    Ok(inputs)
}

/// Takes `NAME=PATH` apart. `day=1/x` is a path if it, or the folder `day=1`, exists.
fn split_name(argument: &Path) -> (Option<String>, &Path) {
    let is_name = |name: &[u8]| {
        !name.is_empty()
            && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let exists =
        || argument.iter().next().is_some_and(|first| Path::new(first).symlink_metadata().is_ok());
    match argument.as_os_str().as_bytes().split_once_str("=") {
        Some((name, path)) if is_name(name) && !exists() => {
            (Some(name.to_str_lossy().into()), Path::new(OsStr::from_bytes(path)))
        }
        _ => (None, argument),
    }
}
