//! `mr inspect`

use mr_engine::JobSpec;
use mr_plan::{Description, InputUse, Parameter, Result};
use serde_json::{Value, json};

use crate::{
    args::InspectArgs,
    local::Local,
    settings::bare_spec,
    show,
};

pub fn run(local: &Local, args: InspectArgs) -> Result<()> {
    let spec =
        JobSpec { params: args.param.into_iter().collect(), ..bare_spec(local, &args.module)? };
    let description = local.wait(local.job(&spec, show::unwatched()).describe())?;
    show::to_stdout(&match (&description, args.json) {
        (Some(description), true) => show::json(&to_json(description)),
        (None, true) => show::json(&json!({"about": null, "inputs": null, "parameters": null})),
        (Some(description), false) => to_text(description),
        (None, false) => "The job does not describe itself, and takes any parameter.\n".into(),
    })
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
