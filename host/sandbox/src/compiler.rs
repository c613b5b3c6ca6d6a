//! From a module to native code, and from native code to something that runs.

use std::{
    borrow::Cow,
    hash::{DefaultHasher, Hash, Hasher},
};

use mr_plan::{Failure, Result};
use wasi_preview1_component_adapter_provider as adapters;
use wasmparser::Parser;
use wasmtime::{
    Config, Engine,
    component::{Component, HasSelf, Linker},
};

use crate::{Code, bindings, state::State};

const BUILD_HINT: &str = "build the job with an mr SDK, or against wit/job.wit";

pub struct Compiler {
    linker: Linker<State>,
}

impl Compiler {
    pub fn new() -> Result<Self> {
        let start = || {
            let mut config = Config::new();
            config.wasm_memory64(false).relaxed_simd_deterministic(true).max_wasm_stack(1 << 20);
            let mut linker = Linker::new(&Engine::new(&config)?);
            crate::wasi::link(&mut linker)?;
            crate::task::link(&mut linker)?;
            bindings::Imports::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
            Ok(Self { linker })
        };
        start().map_err(|error: wasmtime::Error| {
            Failure::system(format!("cannot start the sandbox: {error:#}"))
        })
    }

    /// Compilers with the same id can load each other's code.
    pub fn id(&self) -> String {
        let mut hasher = DefaultHasher::new();
        (self.linker.engine().precompile_compatibility_hash(), env!("CARGO_PKG_VERSION"))
            .hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// Compiles a component or a core module, and checks that it is a job. Runs none of it.
    pub fn compile(&self, wasm: &[u8]) -> Result<Vec<u8>> {
        let component =
            Component::new(self.linker.engine(), as_component(wasm)?).map_err(|error| {
                Failure::job(format!("it is not valid WebAssembly: {error:#}"))
                    .hint("build it again")
            })?;
        self.link(&component)?;
        component.serialize().map_err(Failure::system)
    }

    /// # Safety
    ///
    /// `code` must be exactly what [`Self::compile`] returned: it is run unchecked.
    #[allow(unsafe_code)]
    pub unsafe fn load(&self, code: &[u8]) -> Result<Code> {
        // SAFETY: the caller's promise is the one that wasmtime asks for.
        let component = unsafe { Component::deserialize(self.linker.engine(), code) };
        self.link(
            &component.map_err(|error| {
                Failure::system(format!("cannot load compiled code: {error:#}"))
            })?,
        )
    }

    fn link(&self, component: &Component) -> Result<Code> {
        let linked = self.linker.instantiate_pre(component).map_err(|error| {
            Failure::job(format!("it imports something that mr does not provide: {error:#}"))
                .hint(BUILD_HINT)
        })?;
        Code::new(linked).map_err(|failure| failure.hint(BUILD_HINT))
    }
}

fn as_component(wasm: &[u8]) -> Result<Cow<'_, [u8]>> {
    if Parser::is_component(wasm) {
        return Ok(wasm.into());
    }
    if !Parser::is_core_wasm(wasm) {
        return Err(Failure::job("it is not a WebAssembly file")
            .hint("give the .wasm file that building the job produced"));
    }
    // The encoder says what is wrong with a module that cannot be parsed.
    let module = crate::contract::with_world(wasm).unwrap_or(wasm.into());
    wit_component::ComponentEncoder::default()
        .module(&module)
        .and_then(|encoder| {
            encoder.adapter(
                adapters::WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME,
                adapters::WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
            )
        })
        .and_then(|mut encoder| encoder.encode())
        .map(Cow::from)
        .map_err(|error| {
            Failure::job(format!(
                "it is damaged, or its imports and exports are not a job's: {error:#}"
            ))
            .hint(BUILD_HINT)
        })
}
