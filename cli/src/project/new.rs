//! `mr new`

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Args;
use mr_plan::{Context, Failure, Result};

use super::{build::module_name, language::Language};
use crate::show;

include!(concat!(env!("OUT_DIR"), "/files.rs"));

#[derive(Args)]
pub struct NewArgs {
    /// The folder to create, after which the module is named
    #[arg(value_name = "NAME")]
    folder: PathBuf,

    /// The language of the job
    #[arg(short, long, value_name = "LANGUAGE", ignore_case = true)]
    lang: Language,
}

pub fn new(NewArgs { folder, lang }: NewArgs) -> Result<()> {
    let shown = show::line(folder.as_os_str().as_encoded_bytes());
    let is_free = fs::read_dir(&folder).map_or(!folder.exists(), |mut all| all.next().is_none());
    if !is_free {
        return Err(Failure::usage(format!("{shown} already exists"))
            .hint("choose another name, or an empty folder"));
    }
    write_project(&folder, lang).context(|| format!("cannot create {shown}"))?;

    let (source, module) = (lang.recipe().source, module_name(&folder)?);
    let module = show::line(module.as_encoded_bytes());
    show::to_stderr(&format!(
        "created {shown}, a job that counts words; its code is in {source}\n\
         in that folder, run `mr build`, then `mr submit {module} --input FILE`\n"
    ));
    Ok(())
}

fn write_project(folder: &Path, language: Language) -> std::io::Result<()> {
    let recipe = language.recipe();
    let write = |path: &Path, text: &str| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().expect("it is in a folder"))?;
        fs::write(path, text)
    };
    for (path, text) in within(TEMPLATES, &language.name()) {
        write(path, text)?;
    }
    for (path, text) in within(SDKS, recipe.sdk) {
        // The Rust SDK moves from the workspace of the examples to the project's.
        let is_kept =
            |line: &&str| !(path.ends_with("Cargo.toml") && line.starts_with("workspace"));
        let text: String = text.split_inclusive('\n').filter(is_kept).collect();
        write(&Path::new("mr").join(path), &text)?;
    }
    write(Path::new(".gitignore"), &format!("/*.wasm\n{}", recipe.ignored))
}

fn within<'a>(
    files: &'a [(&str, &str)],
    folder: &str,
) -> impl Iterator<Item = (&'a Path, &'a str)> {
    files
        .iter()
        .filter_map(move |&(path, text)| Some((Path::new(path).strip_prefix(folder).ok()?, text)))
}
