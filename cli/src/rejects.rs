//! The file of bad rows that a job skipped.

use std::{fs, io::Write, path::PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use mr_plan::{Context, Place, Reject, Result};
use serde_json::{Map, Value};

use crate::home::Home;

/// Its name in an output folder, where reading skips it.
pub const FILE_NAME: &str = "_rejects.jsonl";

pub fn to_json_lines(rejects: &[Reject]) -> String {
    rejects.iter().map(|reject| format!("{}\n", to_json(reject))).collect()
}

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

fn to_json(Reject { origin, reason, row, .. }: &Reject) -> Value {
    let mut object = Map::new();
    let mut put = |name: &str, value: Value| _ = object.insert(name.into(), value);
    if let Some(origin) = origin.as_ref().filter(|origin| !origin.file.name.is_empty()) {
        put("file", (*origin.file.name).into());
        match origin.place {
            Place::Line { line, .. } => put("line", line.into()),
            Place::Row(row) => put("row_number", (row + 1).into()),
            Place::Text(offset) | Place::Byte(offset) => put("byte", offset.into()),
            Place::File => {}
        }
    }
    put("reason", reason.as_str().into());
    match str::from_utf8(row) {
        Ok(text) => put("row", text.into()),
        Err(_) => put("row_base64", BASE64_STANDARD.encode(row).into()),
    }
    object.into()
}
