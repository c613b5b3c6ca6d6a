//! The result folder. It is built beside its place, synced, and then appears in one rename.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use mr_model::{Existing, check_replaceable, is_outdated};
use mr_plan::{Context, Failure, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use walkdir::{DirEntry, WalkDir};

use super::{files::cause, scratch::OwnFolder, syncer::Syncer};
use crate::result::SUCCESS;

pub struct Staging {
    folder: OwnFolder,
    target: PathBuf,
    existing: Existing,
    syncer: Syncer,
}

impl Staging {
    pub fn claim(
        output: &Path,
        existing: Existing,
        inputs: &[PathBuf],
        scratch: &OwnFolder,
    ) -> Result<Self> {
        let unusable = || format!("cannot write to {}", output.display());
        let refuse = |problem: &str, hint: &str| {
            Err(Failure::job(format!("the output {} {problem}", output.display())).hint(hint))
        };
        let target = resolve(output).context(unusable)?;
        let holds =
            |path: &Path| fs::canonicalize(path).is_ok_and(|path| path.starts_with(&target));
        if let Ok(metadata) = target.symlink_metadata() {
            let another = "choose a folder that does not exist yet";
            if let Some(input) = inputs.iter().find(|input| holds(input)) {
                return refuse(&format!("holds {}, which the job reads", input.display()), another);
            } else if !metadata.is_dir() {
                return refuse("is a file", another);
            } else if existing == Existing::Refuse {
                return refuse(
                    "already exists",
                    "choose another folder, or replace it with --overwrite",
                );
            } else if holds(Path::new(".")) || holds(&scratch.path) {
                return refuse("holds the working or the scratch folder", another);
            } else if fs::metadata(target.join(".."))?.dev() != metadata.dev() {
                return refuse(
                    "is a mount point, which cannot be replaced",
                    "choose a folder inside it",
                );
            } else if existing == Existing::Replace {
                check_replaceable(output.display(), names_in(&target).context(unusable)?)?;
            }
        }

        // The nearest folder that exists is on the right file system, and nothing else is created.
        let beside =
            target.ancestors().skip(1).find(|folder| folder.exists()).expect("the root exists");
        let Some(folder) = OwnFolder::beside(beside, &target).context(unusable)? else {
            return refuse(
                "is being written by another job",
                "wait for that job, or choose another folder",
            );
        };
        scratch.point_to(&folder)?;
        Ok(Self { folder, target, existing, syncer: Syncer::default() })
    }

    /// Where parts are to be written.
    pub fn folder(&self) -> &Path {
        &self.folder.path
    }

    /// Takes note that a file has grown, which may be one of its parts.
    pub fn grown(&self, file: &Path) {
        if file.starts_with(self.folder()) {
            self.syncer.start(file);
        }
    }

    /// Each part is its path in the result, and where it is now.
    pub fn commit(&self, parts: &[(String, PathBuf)], extras: &[(&str, &[u8])]) -> Result<()> {
        let failed = || format!("cannot commit the output to {}", self.target.display());
        let replaces = self.existing != Existing::Refuse && self.target.exists();
        // Other files may have come while the job ran.
        if replaces && self.existing == Existing::Replace {
            check_replaceable(self.target.display(), names_in(&self.target).context(failed)?)?;
        }
        let result = self.folder().join("result");
        let commit = || {
            let written = assemble(&result, parts, extras)?;
            if replaces && self.existing == Existing::ReplaceWritten {
                keep_unwritten(&self.target, &result, &written)?;
            }
            if replaces {
                keep_permissions(&self.target, &result)?;
            }
            sync_tree(&result)?;
            self.syncer.finish()?;
            let parent = self.target.parent().expect("the root is never claimed");
            fs::create_dir_all(parent)?;
            if replaces {
                // The old result ends up in the staging folder, and goes with it.
                renameat_with(CWD, &result, CWD, &self.target, RenameFlags::EXCHANGE)?;
            } else {
                fs::rename(&result, &self.target)?;
            }
            let beside = self.folder().parent().expect("it is inside a folder");
            parent.ancestors().take_while(|folder| folder.starts_with(beside)).try_for_each(sync)
        };
        commit().context(failed)
    }
}

fn naming_its_path(error: walkdir::Error) -> io::Error {
    let path = error.path().map_or_default(Path::to_owned);
    let cause = cause(error);
    io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
}

fn names_in(folder: &Path) -> io::Result<Vec<Vec<u8>>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().into_encoded_bytes())).collect()
}

/// The absolute path without links, for a path whose end may not exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (fs::canonicalize(&path), path.parent().zip(path.file_name())) {
        (Err(error), Some((parent, name))) if error.kind() == io::ErrorKind::NotFound => {
            Ok(resolve(parent)?.join(name))
        }
        (resolved, _) => resolved,
    }
}

/// Returns the folders that have parts, relative to `result`.
fn assemble(
    result: &Path,
    parts: &[(String, PathBuf)],
    extras: &[(&str, &[u8])],
) -> io::Result<BTreeSet<PathBuf>> {
    let folder_of = |(name, _): &(String, _)| Path::new(name).parent().map(Path::to_owned);
    let folders: BTreeSet<PathBuf> = parts.iter().filter_map(folder_of).collect();
    fs::create_dir(result)?;
    folders.iter().try_for_each(|folder| fs::create_dir_all(result.join(folder)))?;
    parts.iter().try_for_each(|(name, path)| fs::rename(path, result.join(name)))?;
    for (name, content) in extras.iter().chain([&(SUCCESS, &[][..])]) {
        fs::write(result.join(name), content)?;
    }
    Ok(folders)
}

/// Links the old files of folders that were not `written` into the new result, so that one
/// exchange still changes everything at once.
fn keep_unwritten(old: &Path, result: &Path, written: &BTreeSet<PathBuf>) -> io::Result<()> {
    for entry in WalkDir::new(old).min_depth(1) {
        let entry = entry.map_err(naming_its_path)?;
        let relative = entry.path().strip_prefix(old).expect("it is inside");
        let (new, folder) = (result.join(relative), relative.parent().expect("it has a name"));
        let name = entry.file_name().as_encoded_bytes();
        if entry.file_type().is_dir() {
            fs::create_dir_all(new)?;
        } else if !is_outdated(name, entry.depth() == 1, written.contains(folder)) {
            fs::hard_link(entry.path(), new)?;
        }
    }
    Ok(())
}

/// A folder that was private stays so. Its owner keeps the rights that the commit needs.
fn keep_permissions(old: &Path, result: &Path) -> io::Result<()> {
    for entry in WalkDir::new(result).into_iter().filter_entry(|entry| entry.file_type().is_dir()) {
        let new = entry.map_err(naming_its_path)?.into_path();
        let before = old.join(new.strip_prefix(result).expect("it is inside"));
        if let Some(before) = fs::metadata(before).ok().filter(fs::Metadata::is_dir) {
            fs::set_permissions(new, fs::Permissions::from_mode(before.mode() | 0o700))?;
        }
    }
    Ok(())
}

/// Syncs from several threads, since a file system commits waiting syncs together.
fn sync_tree(root: &Path) -> io::Result<()> {
    const THREADS: usize = 16;
    let entries =
        WalkDir::new(root).into_iter().collect::<Result<Vec<_>, _>>().map_err(naming_its_path)?;
    let sync_all = |entries: &[DirEntry]| {
        let is_plain =
            |entry: &&DirEntry| entry.file_type().is_file() || entry.file_type().is_dir();
        entries.iter().filter(is_plain).try_for_each(|entry| sync(entry.path()))
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = entries
            .chunks(entries.len().div_ceil(THREADS))
            .map(|chunk| scope.spawn(move || sync_all(chunk)))
            .collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("syncing does not panic"))
    })
}

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_files_that_came_while_the_job_ran_are_not_overwritten() {
        let root = tempfile::tempdir().unwrap();
        let (output, scratch) = (root.path().join("out"), OwnFolder::scratch(root.path()).unwrap());
        let staging = Staging::claim(&output, Existing::Replace, &[], &scratch).unwrap();
        fs::create_dir(&output).unwrap();
        fs::write(output.join("notes"), "kept").unwrap();
        let refusal = staging.commit(&[], &[]).unwrap_err();
        assert!(refusal.message.contains("is not the result of a job"), "{refusal}");
        assert_eq!(fs::read(output.join("notes")).unwrap(), b"kept");
    }
}
