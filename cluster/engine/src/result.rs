//! The files of a job's result, wherever it is committed.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use mr_model::{REJECTS, SUCCESS, is_part};
use mr_plan::{Part, Place, Reject};
use serde_json::{Map, Value};

/// Numbers the parts of each folder, and gives each its path in the result.
pub fn name_parts(parts: &[Part]) -> Vec<(String, &Part)> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    parts.iter().for_each(|part| folders.entry(&part.folder).or_default().push(part));
    let mut named = Vec::new();
    for (folder, parts) in folders {
        let folder = folder.as_ref().map_or(String::new(), |folder| format!("{folder}/"));
        // All as wide as the last, so that names sort as numbers do.
        let digits = (parts.len() - 1).to_string().len().max(5);
        named.extend(parts.into_iter().enumerate().map(|(number, part)| {
            (format!("{folder}part-{number:0digits$}{}", part.extension), part)
        }));
    }
    named
}

/// The content of [`REJECTS`].
pub fn list_rejects(rejects: &[Reject]) -> String {
    rejects.iter().map(|reject| format!("{}\n", to_json(reject))).collect()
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
