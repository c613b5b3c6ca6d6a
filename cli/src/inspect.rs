//! `mr inspect`

use std::sync::Arc;

use mr_plan::{Description, Parameter, Result};
use serde_json::json;

use crate::{
    args::InspectArgs,
    local::Local,
    settings::bare_spec,
    show::{self, Silence},
};

pub fn run(local: &Local, args: InspectArgs) -> Result<()> {
    let spec = bare_spec(local, &args.module)?;
    let description = local.wait(local.job(&spec, Arc::new(Silence)).describe())?;
    show::to_stdout(&match (&description, args.json) {
        (_, true) => {
            show::json(&description.map_or(json!({"about": null, "parameters": null}), to_json))
        }
        (Some(description), false) => to_text(description),
        (None, false) => "The job does not describe itself, and takes any parameter.\n".into(),
    })
}

fn to_json(Description { about, parameters }: Description) -> serde_json::Value {
    let parameter = |Parameter { name, kind, help, default, required }| json!({"name": name, "kind": kind.to_string(), "help": help, "default": default, "required": required});
    json!({"about": about, "parameters": parameters.into_iter().map(parameter).collect::<Vec<_>>()})
}

fn to_text(Description { about, parameters }: &Description) -> String {
    let row = |Parameter { name, kind, help, default, required }: &Parameter| {
        let status = match (default, required) {
            (_, true) => "required".into(),
            (Some(default), _) => format!("default {default}"),
            (None, _) => "optional".into(),
        };
        vec![name.clone(), kind.to_string(), status, help.clone()]
    };
    let parameters = match parameters.as_slice() {
        [] => "It has no parameters.\n".into(),
        parameters => {
            format!("Parameters (--param NAME=VALUE):\n{}", show::table(parameters.iter().map(row)))
        }
    };
    format!("{}\n\n{parameters}", show::lines(about)).trim_start().into()
}
