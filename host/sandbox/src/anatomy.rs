//! Reads what a module says about itself.

use std::collections::BTreeSet;

use mr_plan::{Anatomy, Failure, ModulePurpose, Result, limits};
use wasmparser::{KnownCustom, Parser, Payload};

use crate::command::ENTRY;

/// Of each list of names.
const LISTED: usize = 200;

#[derive(Default)]
struct Survey {
    /// 1 in the outermost module or component.
    depth: usize,
    producers: BTreeSet<String>,
    exports: BTreeSet<String>,
    imports: BTreeSet<String>,
    memory: u64,
    exports_job: bool,
    exports_entry: bool,
}

pub fn anatomy(wasm: &[u8]) -> Result<Anatomy> {
    if !Parser::is_core_wasm(wasm) && !Parser::is_component(wasm) {
        return Err(Failure::job("it is not a WebAssembly file")
            .hint("give the .wasm file that building the job produced"));
    }
    let mut survey = Survey::default();
    Parser::new(0).parse_all(wasm).try_for_each(|payload| survey.note(payload?)).map_err(
        |error| {
            Failure::job(format!("it is damaged, and not valid WebAssembly: {error}"))
                .hint("build it again")
        },
    )?;
    Ok(Anatomy {
        purpose: match (survey.exports_job, survey.exports_entry) {
            (true, _) => ModulePurpose::Job,
            (_, true) => ModulePurpose::Command,
            _ => ModulePurpose::Other,
        },
        is_component: Parser::is_component(wasm),
        producers: Vec::from_iter(survey.producers),
        exports: Vec::from_iter(survey.exports),
        imports: Vec::from_iter(survey.imports),
        memory: survey.memory,
    })
}

impl Survey {
    fn note(&mut self, payload: Payload) -> wasmparser::Result<()> {
        match payload {
            Payload::Version { .. } => self.depth += 1,
            Payload::End(_) => self.depth -= 1,
            Payload::MemorySection(memories) => {
                for memory in memories {
                    self.memory =
                        self.memory.saturating_add(memory?.initial.saturating_mul(1 << 16));
                }
            }
            Payload::CustomSection(section) => self.note_producers(section.as_known()),
            _ if self.depth > 1 => {}
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let wasmparser::Import { module, name, .. } = import?;
                    match module.contains(':') || module.starts_with("wasi_") {
                        true => list(&mut self.imports, module),
                        false => list(&mut self.imports, &format!("{module}.{name}")),
                    }
                }
            }
            Payload::ComponentImportSection(imports) => {
                for import in imports {
                    list(&mut self.imports, import?.name.name);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    self.note_export(export?.name);
                }
            }
            Payload::ComponentExportSection(exports) => {
                for export in exports {
                    self.note_export(export?.name.name);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn note_export(&mut self, name: &str) {
        self.exports_job |= name.starts_with("mr:job/");
        self.exports_entry |= name == ENTRY || name.starts_with("wasi:cli/run@");
        if !name.starts_with("cabi_") && !name.starts_with("__") {
            list(&mut self.exports, name.split_once('#').map_or(name, |(interface, _)| interface));
        }
    }

    /// Damage in a custom section does not make a module invalid.
    fn note_producers(&mut self, section: KnownCustom) {
        let KnownCustom::Producers(fields) = section else { return };
        for value in fields.into_iter().flatten().flat_map(|field| field.values).flatten() {
            list(&mut self.producers, value.name);
        }
    }
}

fn list(names: &mut BTreeSet<String>, name: &str) {
    if names.len() < LISTED {
        names.insert(name[..name.floor_char_boundary(limits::NAME_BYTES)].into());
    }
}
