//! Types for core modules whose toolchain knows nothing of WIT, such as Go's or a C compiler.

use std::borrow::Cow;

use wasmparser::{Parser, Payload, Result};
use wit_component::{StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

use crate::bindings;

/// Gives a module that names no world the one of `job.wit` that fits its exports.
pub fn with_world(module: &[u8]) -> Result<Cow<'_, [u8]>> {
    let mut exports = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::CustomSection(section) if section.name().starts_with("component-type") => {
                return Ok(module.into());
            }
            Payload::ExportSection(section) => {
                exports = section.into_iter().collect::<Result<_, _>>()?;
            }
            _ => {}
        }
    }
    let has = |interface| {
        let run = bindings::interface(interface) + "#run";
        exports.iter().any(|export| export.name == run)
    };
    let worlds = [("driver", "job"), ("reducer", "map-reduce"), ("mapper", "map-only")];
    let Some((_, world)) = worlds.into_iter().find(|(export, _)| has(export)) else {
        return Ok(module.into());
    };

    let mut resolve = Resolve::new();
    let package = resolve.push_str("job.wit", include_str!("../wit/job.wit")).expect(VALID);
    let world = resolve.select_world(&[package], Some(world)).expect(VALID);
    let mut module = module.to_vec();
    let canonical_names = false;
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8, canonical_names)
        .expect(VALID);
    Ok(module.into())
}

const VALID: &str = "the host's own bindings come from this file";
