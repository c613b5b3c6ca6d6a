//! Patterns of local paths. The `glob` crate's own walk cannot take names that are not UTF-8.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use mr_plan::Result;
use walkdir::{DirEntry, WalkDir};

use super::files::{cause, unreadable};
use crate::wildcards::{Pattern, is_wild, no_match};

/// What it matches, in order. `None` if it is no pattern, as a path that exists never is.
pub fn expand(path: &Path) -> Option<Result<Vec<PathBuf>>> {
    let pattern = path.to_str().filter(|text| is_wild(text) && path.symlink_metadata().is_err())?;
    Some(matches(pattern).and_then(|paths| match paths.is_empty() {
        true => Err(no_match(pattern)),
        false => Ok(Vec::from_iter(paths)),
    }))
}

fn matches(pattern: &str) -> Result<BTreeSet<PathBuf>> {
    let mut paths =
        BTreeSet::from([PathBuf::from(if pattern.starts_with('/') { "/" } else { "" })]);
    for name in pattern.split('/') {
        let wild = Pattern::new(name, pattern)?;
        let fits = |entry: &DirEntry| wild.matches(&entry.file_name().to_string_lossy());
        let is_plain_folder = |entry: &DirEntry| {
            entry.file_type().is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for folder in std::mem::take(&mut paths) {
            if !is_wild(name) {
                paths.extend(Some(folder.join(name)).filter(|path| path.exists()));
            } else if name == "**" {
                paths.extend(below(&folder, usize::MAX, is_plain_folder)?);
                paths.insert(folder);
            } else {
                paths.extend(below(&folder, 1, fits)?);
            }
        }
    }
    paths.remove(Path::new(""));
    Ok(paths)
}

fn below(
    folder: &Path,
    depth: usize,
    is_wanted: impl Fn(&DirEntry) -> bool,
) -> Result<Vec<PathBuf>> {
    let root = Path::new(".").join(folder);
    let entries =
        WalkDir::new(&root).min_depth(1).max_depth(depth).into_iter().filter_entry(is_wanted);
    let path = |entry: Result<DirEntry, walkdir::Error>| match entry {
        Ok(entry) => Ok(folder.join(entry.path().strip_prefix(&root).expect("it is inside"))),
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            Err(unreadable(&path, &cause(error)))
        }
    };
    entries.map(path).collect()
}
