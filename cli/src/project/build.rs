//! `mr build`

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    process::Command,
};

use clap::{Args, ValueEnum};
use mr_plan::{Context, Failure, Result, show_size};

use super::language::{Language, Tool};
use crate::show;

#[derive(Args)]
pub struct BuildArgs {
    /// The folder that `mr new` created
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn build(BuildArgs { folder }: BuildArgs) -> Result<()> {
    let language = language_of(&folder)?;
    let module = folder.join(module_name(&folder)?);
    let project =
        Project { folder: fs::canonicalize(&folder)?, module: std::path::absolute(&module)? };
    for (tool, arguments) in language.recipe().commands {
        project.run(tool, arguments)?;
    }
    if language == Language::Rust {
        project.take_from_cargo()?;
    }
    let size = show_size(fs::metadata(&module)?.len());
    let module = module.trim_prefix(".").as_os_str();
    show::to_stderr(&format!("built {} ({size})\n", show::line(module.as_encoded_bytes())));
    Ok(())
}

pub fn module_name(folder: &Path) -> Result<OsString> {
    let mut name = fs::canonicalize(folder)?.file_name().unwrap_or("job".as_ref()).to_owned();
    name.push(".wasm");
    Ok(name)
}

fn language_of(folder: &Path) -> Result<Language> {
    let all = Language::value_variants();
    let found = all.iter().find(|language| folder.join(language.recipe().source).is_file());
    found.filter(|_| folder.join("mr").is_dir()).copied().ok_or_else(|| {
        let sources: Vec<_> = all.iter().map(|language| language.recipe().source).collect();
        let (folder, sources) = (folder.display(), sources.join(", "));
        Failure::usage(format!("`{folder}` is not a project, which holds mr/ and one of {sources}"))
            .hint("give the project's folder, or create one with `mr new NAME --lang LANGUAGE`")
    })
}

struct Project {
    folder: PathBuf,
    module: PathBuf,
}

impl Project {
    fn run(&self, tool: &Tool, arguments: &str) -> Result<()> {
        let arguments = self.expand(arguments)?;
        let name = tool.programs[0];
        let from_npm = self.folder.join("node_modules/.bin").join(name);
        for program in [from_npm].into_iter().chain(tool.programs.iter().map(PathBuf::from)) {
            let mut command = Command::new(program);
            command.args(&arguments).envs(tool.environment.iter().copied());
            command.env("CARGO_TARGET_DIR", self.cargo_target());
            match command.current_dir(&self.folder).stdout(io::stderr()).status() {
                Ok(status) if status.success() => return Ok(()),
                Ok(status) => return Err(Failure::job(format!("{name} failed ({status})"))),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(error).context(|| format!("cannot run {name}")),
            }
        }
        Err(Failure::system(format!("{name} builds this project, and is not installed"))
            .hint(tool.installation))
    }

    fn expand(&self, arguments: &str) -> Result<Vec<OsString>> {
        let mut expanded = Vec::new();
        for argument in arguments.split_whitespace() {
            if let Some(flag) = argument.strip_suffix("MODULE") {
                expanded.push(OsString::from_iter([flag.as_ref(), self.module.as_os_str()]));
            } else if let Some((folder, extension)) = argument.split_once("*.") {
                expanded.extend(self.files(folder, extension)?);
            } else {
                expanded.push(argument.into());
            }
        }
        Ok(expanded)
    }

    fn files(&self, folder: &str, extension: &str) -> Result<Vec<OsString>> {
        let mut paths = Vec::new();
        for entry in fs::read_dir(self.folder.join(folder))? {
            // With a leading dot, no name can be taken for a flag.
            let path = Path::new(".").join(folder).join(entry?.file_name());
            if path.extension().is_some_and(|found| found == extension) {
                paths.push(path.into_os_string());
            }
        }
        paths.sort();
        Ok(paths)
    }

    fn cargo_target(&self) -> PathBuf {
        self.folder.join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
    }

    /// Cargo cannot be told which file to write.
    fn take_from_cargo(&self) -> Result<()> {
        let built = self.cargo_target().join("wasm32-unknown-unknown/release/job.wasm");
        fs::copy(&built, &self.module).map(drop).map_err(|error| {
            Failure::job(format!("cannot copy {}: {error}", built.display()))
                .hint("the library in Cargo.toml has to be a cdylib named `job`")
        })
    }
}
