//! `mr fs ls` and `mr fs du`

use clap::Args;
use mr_client::Client;
use mr_model::{Listed, StorePath, StoredFile};
use mr_plan::{Result, show_size};
use serde_json::{Value, json};

use crate::show::{listing, report, time};

#[derive(Args)]
pub struct LsArgs {
    /// Files, folders or patterns
    #[arg(value_name = "PATH", default_value = "mr:/")]
    paths: Vec<StorePath>,

    /// Go into folders
    #[arg(short = 'R', long, short_alias = 'r')]
    recursive: bool,

    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct DuArgs {
    /// Files, folders or patterns
    #[arg(value_name = "PATH", default_value = "mr:/")]
    paths: Vec<StorePath>,

    /// Show only each path's total
    #[arg(short, long)]
    summarize: bool,

    /// Report in JSON
    #[arg(long)]
    json: bool,
}

struct Usage {
    path: StorePath,
    files: u64,
    bytes: u64,
    /// With every copy that is asked for.
    stored: u64,
}

pub async fn ls(client: &Client, args: LsArgs) -> Result<()> {
    let listings = client.expand_all(&args.paths, if args.recursive { u8::MAX } else { 1 }).await?;
    // A folder stands for what it holds, unless that is nothing and there are others.
    let is_alone = listings.len() == 1;
    let shown = listings
        .iter()
        .flat_map(|all| &all[usize::from(all[0].file.is_none() && (is_alone || all.len() > 1))..]);
    let row = |Listed { path, file }: &Listed| match file {
        Some(file) => vec![
            show_size(file.size()).to_string(),
            file.copies.to_string(),
            time(file.modified),
            path.to_string(),
        ],
        None => vec!["-".into(), "-".into(), "-".into(), format!("{path}/")],
    };
    let entries = Vec::from_iter(shown.clone().filter(|_| args.json).map(to_json));
    report(args.json, &json!({ "entries": entries }), || {
        listing("SIZE,COPIES,MODIFIED,PATH", shown.map(row))
    })
}

pub async fn du(client: &Client, args: DuArgs) -> Result<()> {
    let mut all = Vec::new();
    for entries in client.expand_all(&args.paths, u8::MAX).await? {
        let new = |path: &StorePath| Usage { path: path.clone(), files: 0, bytes: 0, stored: 0 };
        let (mut total, mut children) = (new(&entries[0].path), Vec::new());
        for Listed { path, file } in &entries {
            if !args.summarize && path.split().is_some_and(|(parent, _)| parent == total.path) {
                children.push(new(path));
            }
            file.iter().for_each(|file| {
                children
                    .last_mut()
                    .into_iter()
                    .chain([&mut total])
                    .for_each(|usage| usage.add(file))
            });
        }
        all.extend(children.into_iter().chain([total]));
    }
    let entry = |own: &Usage| json!({ "path": own.path.to_string(), "files": own.files, "bytes": own.bytes, "stored_bytes": own.stored });
    let row = |own: &Usage| {
        vec![
            show_size(own.bytes).to_string(),
            show_size(own.stored).to_string(),
            own.files.to_string(),
            own.path.to_string(),
        ]
    };
    report(args.json, &json!({ "entries": Vec::from_iter(all.iter().map(entry)) }), || {
        listing("SIZE,WITH COPIES,FILES,PATH", all.iter().map(row))
    })
}

pub fn to_json(Listed { path, file }: &Listed) -> Value {
    let Some(file) = file else { return json!({ "path": path.to_string(), "type": "folder" }) };
    json!({
        "path": path.to_string(),
        "type": "file",
        "bytes": file.size(),
        "copies": file.copies,
        "blocks": file.blocks.len(),
        "modified": time(file.modified),
    })
}

impl Usage {
    fn add(&mut self, file: &StoredFile) {
        self.files += 1;
        self.bytes += file.size();
        self.stored += file.size() * u64::from(file.copies);
    }
}
