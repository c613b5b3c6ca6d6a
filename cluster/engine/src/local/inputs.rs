//! From what the user typed to a list of files.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use mr_plan::{Context, Failure, FileRef, Result};

use super::{
    files::{Files, unreadable},
    pattern,
};
use crate::{
    result::{self, SUCCESS},
    wildcards::no_match,
};

#[derive(Debug, Default)]
pub struct Found {
    /// In the order of their names.
    pub files: Vec<FileRef>,
    /// What a folder or pattern holds but was left out.
    pub skipped: Vec<PathBuf>,
}

pub fn find(files: &Files, path: &Path) -> Result<Found> {
    let mut found = Found::default();
    match (path.is_dir(), pattern::expand(path)) {
        (true, _) => walk(files, path, &mut found)?,
        (false, Some(matches)) => add_matches(files, path, matches?, &mut found)?,
        (false, None) => found.files.push(single(files, path)?),
    }
    found.skipped.sort();
    Ok(found)
}

/// Whatever cannot be read at an offset, or does not know its size, is copied first.
pub fn single(files: &Files, path: &Path) -> Result<FileRef> {
    if path == Path::new("-") {
        return files
            .store(&mut io::stdin(), "standard input")
            .context(|| "cannot copy standard input");
    }
    let mut file = File::open(path).map_err(|error| unreadable(path, &error))?;
    match file.metadata()? {
        metadata if metadata.is_dir() => {
            Err(Failure::usage(format!("{} is a folder", path.display())).hint("name a file"))
        }
        metadata if metadata.is_file() && metadata.len() > 0 => Ok(files.adopt(path, &metadata)),
        _ => files
            .store(&mut file, &path.to_string_lossy())
            .context(|| format!("cannot copy {}", path.display())),
    }
}

fn add_matches(
    files: &Files,
    typed: &Path,
    matches: Vec<PathBuf>,
    found: &mut Found,
) -> Result<()> {
    let wants_hidden = typed.file_name().is_some_and(is_hidden);
    let mut folder: Option<PathBuf> = None;
    for path in matches {
        // With `**`, the files of a folder that matched would match again.
        if folder.as_ref().is_some_and(|folder| path.starts_with(folder)) {
        } else if !wants_hidden && path.file_name().is_some_and(is_hidden) {
            found.skip(path);
        } else if path.is_dir() {
            walk(files, &path, found)?;
            folder = Some(path);
        } else {
            found.add(files, path);
        }
    }
    if folder.is_none() && found.files.is_empty() {
        return Err(no_match(typed.display()));
    }
    Ok(())
}

fn walk(files: &Files, root: &Path, found: &mut Found) -> Result<()> {
    let mut entries =
        walkdir::WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            // A link that leads nowhere, or back up, has nothing to add.
            Err(error) => match (error.path().unwrap_or(root), error.io_error()) {
                (path, Some(error))
                    if error.kind() != io::ErrorKind::NotFound
                        && !path.file_name().is_some_and(is_hidden) =>
                {
                    return Err(unreadable(path, error));
                }
                (path, _) => {
                    found.skip(path.into());
                    continue;
                }
            },
        };
        let is_folder = entry.file_type().is_dir();
        if is_hidden(entry.file_name())
            || (is_folder && entry.path().parent().is_some_and(has_main_output))
        {
            if is_folder {
                entries.skip_current_dir();
            }
            found.skip(entry.into_path());
        } else if !is_folder {
            found.add(files, entry.into_path());
        }
    }
    Ok(())
}

impl Found {
    fn add(&mut self, files: &Files, path: PathBuf) {
        match fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => self.files.push(files.adopt(&path, &metadata)),
            _ => self.skip(path),
        }
    }

    fn skip(&mut self, path: PathBuf) {
        if !path.ends_with(SUCCESS) {
            self.skipped.push(path);
        }
    }
}

fn is_hidden(name: &OsStr) -> bool {
    mr_plan::is_hidden(name.as_encoded_bytes())
}

/// The subfolders of such a folder are named outputs, which hold other rows.
fn has_main_output(folder: &Path) -> bool {
    let is_part = |entry: fs::DirEntry| result::is_part(entry.file_name().as_encoded_bytes());
    folder.join(SUCCESS).exists()
        && fs::read_dir(folder).is_ok_and(|entries| entries.flatten().any(is_part))
}
