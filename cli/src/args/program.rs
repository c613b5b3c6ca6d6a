//! What runs: a job, or plain commands.

use std::path::PathBuf;

use clap::Args;
use mr_plan::{Commands, FileRef, Result, Shape, limits};

#[derive(Args)]
pub struct ProgramArgs {
    /// The job
    #[arg(value_name = "JOB.wasm", required_unless_present = "map", conflicts_with = "map")]
    module: Option<PathBuf>,

    /// In place of a job: a WASI command that turns lines into KEY<TAB>VALUE lines
    #[arg(long, value_name = "COMMAND.wasm", help_heading = "Commands")]
    map: Option<PathBuf>,

    /// One that shrinks a map's sorted lines, any number of times
    #[arg(long, value_name = "COMMAND.wasm", requires = "reduce", help_heading = "Commands")]
    combine: Option<PathBuf>,

    /// One that gets those lines sorted by key, and prints the result
    #[arg(
        long,
        value_name = "COMMAND.wasm",
        requires = "map",
        conflicts_with = "module",
        help_heading = "Commands"
    )]
    reduce: Option<PathBuf>,

    /// What stands between the fields of the commands' lines [default: a tab]
    #[arg(long, value_name = "TEXT", value_parser = separator, allow_hyphen_values = true)]
    #[arg(requires = "map", conflicts_with = "module", help_heading = "Commands")]
    field_separator: Option<Box<[u8]>>,

    /// How many of a line's fields are its key [default: 1]
    #[arg(
        long,
        value_name = "N",
        requires = "reduce",
        conflicts_with = "module",
        help_heading = "Commands"
    )]
    #[arg(value_parser = clap::value_parser!(u16).range(1..limits::FIELDS as i64))]
    key_fields: Option<u16>,
}

impl ProgramArgs {
    /// The job, or else the mapper.
    pub fn module(&self) -> &PathBuf {
        self.module.as_ref().or(self.map.as_ref()).expect("one of them is required")
    }

    pub fn shape(&self, mut file: impl FnMut(&PathBuf) -> Result<FileRef>) -> Result<Shape> {
        if self.map.is_none() {
            return Ok(Shape::Whole);
        }
        let usual = Commands::default();
        Ok(Shape::Commands(Commands {
            combiner: self.combine.as_ref().map(&mut file).transpose()?,
            reducer: self.reduce.as_ref().map(&mut file).transpose()?,
            separator: self.field_separator.clone().map_or(usual.separator, Vec::from),
            key_fields: self.key_fields.map_or(usual.key_fields, usize::from),
        }))
    }
}

fn separator(text: &str) -> Result<Box<[u8]>> {
    match mr_plan::unescape(text)? {
        bytes if bytes.contains(&b'\n') => {
            Err(mr_plan::Failure::usage("a line feed ends the line"))
        }
        bytes => Ok(bytes.into()),
    }
}
