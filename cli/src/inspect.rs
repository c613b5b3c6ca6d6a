//! `mr inspect`

use std::path::PathBuf;

use clap::Args;
use mr_engine::JobSpec;
use mr_plan::{
    Anatomy, Commands, Description, InputUse, ModulePurpose, Parameter, Result, Shape, show_size,
};
use serde_json::{Value, json};

use crate::{
    args::{MachineArgs, pair},
    local::Local,
    settings::{bare_spec, unique},
    show,
};

const COMMAND_USE: &str = "Run it as --map, --combine or --reduce of `mr submit`.\n";

#[derive(Args)]
pub struct InspectArgs {
    /// The job
    #[arg(value_name = "JOB.wasm")]
    module: PathBuf,

    /// A parameter that decides which inputs the job reads
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = pair)]
    param: Vec<(String, String)>,

    /// Report in JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    pub machine: MachineArgs,
}

/// What it is comes first, so that this is shown even if it cannot run.
pub fn run(local: &Local, args: InspectArgs) -> Result<()> {
    let mut spec =
        JobSpec { params: unique("--param", &args.param)?, ..bare_spec(local, &args.module)? };
    let anatomy = local.wait(local.job(&spec, show::unwatched()).inspect())?;
    let is_command = anatomy.purpose == ModulePurpose::Command;
    if is_command {
        spec.shape = Shape::Commands(Commands::default());
    }
    let described = local.wait(local.job(&spec, show::unwatched()).describe());
    show::to_stdout(&match &described {
        _ if args.json => show::json(&report(&anatomy, &described)),
        Ok(Some(description)) => format!("{}\n{}", to_text(description), build(&anatomy)),
        Ok(None) if is_command => format!("{COMMAND_USE}\n{}", build(&anatomy)),
        Ok(None) => format!(
            "The job does not describe itself, and takes any parameter.\n\n{}",
            build(&anatomy)
        ),
        Err(_) => build(&anatomy),
    })?;
    described.map(drop)
}

fn build(
    Anatomy { purpose, is_component, producers, exports, imports, memory }: &Anatomy,
) -> String {
    let form = if *is_component { "a component" } else { "a core module" };
    let purpose = match purpose {
        ModulePurpose::Job => "a job",
        ModulePurpose::Command => "a WASI command",
        ModulePurpose::Other => "neither a job nor a command",
    };
    let facts = [
        ("exports", exports.clone()),
        ("imports", shorten_wasi(imports)),
        ("memory", vec![format!("{} at the start", show_size(*memory))]),
        ("made with", Vec::from_iter((!producers.is_empty()).then(|| producers.join(", ")))),
    ];
    let rows = facts.into_iter().flat_map(|(label, values)| {
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        labels.zip(values).map(|(label, value)| vec![label.into(), value])
    });
    format!("It is {purpose}, built as {form}:\n{}", show::table(rows))
}

/// A language's runtime imports dozens of WASI's interfaces, whether the job uses them or not.
fn shorten_wasi(imports: &[String]) -> Vec<String> {
    let (wasi, mut shown): (Vec<_>, Vec<_>) =
        imports.iter().cloned().partition(|name| name.starts_with("wasi:"));
    let mut packages: Vec<_> = wasi.iter().filter_map(|name| name.split('/').next()).collect();
    packages.dedup();
    shown.extend((!packages.is_empty()).then(|| packages.join(", ")));
    shown
}

fn report(anatomy: &Anatomy, described: &Result<Option<Description>>) -> Value {
    let mut report = match described {
        Ok(Some(description)) => to_json(description),
        _ => json!({"about": null, "inputs": null, "parameters": null}),
    };
    report["module"] = json!({
        "kind": anatomy.purpose.to_string(),
        "is_component": anatomy.is_component,
        "exports": anatomy.exports,
        "imports": anatomy.imports,
        "memory": anatomy.memory,
        "producers": anatomy.producers,
        "problem": described.as_ref().err().map(ToString::to_string),
    });
    report
}

fn to_json(Description { about, parameters, inputs }: &Description) -> Value {
    let input = |input: &InputUse| json!({"name": input.name, "format": input.format.to_string(), "columns": columns(input)});
    let parameter = |Parameter { name, kind, help, default, required }: &Parameter| {
        let kind = kind.to_string();
        json!({"name": name, "kind": kind, "help": help, "default": default, "required": required})
    };
    json!({
        "about": about,
        "inputs": inputs.as_ref().map(|inputs| inputs.iter().map(input).collect::<Value>()),
        "parameters": parameters.iter().map(parameter).collect::<Value>(),
    })
}

fn to_text(Description { about, parameters, inputs }: &Description) -> String {
    let inputs = match inputs.as_deref() {
        None => {
            "Its inputs depend on its parameters or side files; give --param to see them.\n".into()
        }
        Some([]) => "It needs no input to start.\n".into(),
        Some(inputs) => format!("Inputs:\n{}", show::table(inputs.iter().map(input_row))),
    };
    let parameters = match parameters.as_slice() {
        [] => "It has no parameters.\n".into(),
        all => format!(
            "Parameters (--param NAME=VALUE):\n{}",
            show::table(all.iter().map(parameter_row))
        ),
    };
    format!("{}\n\n{inputs}\n{parameters}", show::lines(about)).trim_start().into()
}

fn input_row(input: &InputUse) -> Vec<String> {
    let name = input.name.as_ref().map_or(String::new(), |name| format!("{name}="));
    vec![format!("--input {name}PATH"), input.format.to_string(), columns(input).join(", ")]
}

fn parameter_row(Parameter { name, kind, help, default, required }: &Parameter) -> Vec<String> {
    let status = match (default, required) {
        (_, true) => "required".into(),
        (Some(default), _) => format!("default {default:?}"),
        (None, _) => "optional".into(),
    };
    vec![name.clone(), kind.to_string(), status, help.clone()]
}

/// Those that it reads by name.
fn columns(input: &InputUse) -> Vec<&str> {
    input.columns.iter().filter_map(|column| column.name.as_deref()).collect()
}
