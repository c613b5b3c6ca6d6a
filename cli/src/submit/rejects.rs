//! The file of bad rows that a job skipped.

use std::{fs, io::Write, path::PathBuf};

use mr_plan::{Context, Result};

use crate::home::Home;

/// For a job that has no output folder.
pub fn save(home: &Home, lines: &str) -> Result<PathBuf> {
    let folder = home.data.join("rejects");
    let save = || {
        fs::create_dir_all(&folder)?;
        let (mut file, path) =
            tempfile::Builder::new().prefix("").suffix(".jsonl").tempfile_in(&folder)?.keep()?;
        file.write_all(lines.as_bytes()).and_then(|()| file.sync_all()).map(|()| path)
    };
    save().context(|| format!("cannot save the bad rows in {}", folder.display()))
}
