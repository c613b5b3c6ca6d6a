//! From a module to native code, and from native code to something that runs.

use std::hash::{DefaultHasher, Hash, Hasher};

use mr_plan::{Anatomy, Failure, ModulePurpose, Result, limits};
use wasi_preview1_component_adapter_provider as adapters;
use wasmtime::{
    Config, Engine, Module, Precompiled,
    component::{Component, HasSelf, Linker},
};

use crate::{Code, Command, anatomy, bindings, command, state::State};

const BUILD_HINT: &str = "build the job with an mr SDK, or against wit/job.wit";

pub struct Compiler {
    linker: Linker<State>,
}

#[derive(Clone)]
pub enum Loaded {
    Job(Code),
    Command(Command),
}

impl Compiler {
    pub fn new() -> Result<Self> {
        let start = || {
            let mut config = Config::new();
            config
                .wasm_memory64(false)
                .relaxed_simd_deterministic(true)
                .max_wasm_stack(limits::STACK_BYTES);
            let mut linker = Linker::new(&crate::profiler::engine(&mut config)?);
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

    /// Compiles a job or a command, and checks that it links. Runs none of it.
    pub fn compile(&self, wasm: &[u8]) -> Result<Vec<u8>> {
        let engine = self.linker.engine();
        let invalid = |error| {
            Failure::job(format!("it is not valid WebAssembly: {error:#}")).hint("build it again")
        };
        let component = match anatomy(wasm)? {
            Anatomy { purpose: ModulePurpose::Command, is_component: true, .. } => {
                return Err(Failure::job("it is a command for WASI 0.2").hint(command::BUILD_HINT));
            }
            Anatomy { purpose: ModulePurpose::Command, .. } => {
                let module = Module::new(engine, wasm).map_err(invalid)?;
                return Command::new(&module)
                    .and_then(|_| module.serialize().map_err(Failure::system));
            }
            Anatomy { is_component: true, .. } => Component::new(engine, wasm),
            _ => Component::new(engine, as_component(wasm)?),
        };
        let component = component.map_err(invalid)?;
        self.link(&component)?;
        component.serialize().map_err(Failure::system)
    }

    /// # Safety
    ///
    /// `code` must be exactly what [`Self::compile`] returned: it is run unchecked.
    #[allow(unsafe_code)]
    pub unsafe fn load(&self, code: &[u8]) -> Result<Loaded> {
        let engine = self.linker.engine();
        let unusable = |error| Failure::system(format!("cannot load compiled code: {error:#}"));
        // SAFETY: in both, the caller's promise is the one that wasmtime asks for.
        if let Some(Precompiled::Module) = Engine::detect_precompiled(code) {
            let module = unsafe { Module::deserialize(engine, code) }.map_err(unusable)?;
            return Command::new(&module).map(Loaded::Command);
        }
        self.link(&unsafe { Component::deserialize(engine, code) }.map_err(unusable)?)
            .map(Loaded::Job)
    }

    fn link(&self, component: &Component) -> Result<Code> {
        let linked = self.linker.instantiate_pre(component).map_err(|error| {
            Failure::job(format!("it imports something that mr does not provide: {error:#}"))
                .hint(BUILD_HINT)
        })?;
        Code::new(linked).map_err(|failure| failure.hint(BUILD_HINT))
    }
}

fn as_component(wasm: &[u8]) -> Result<Vec<u8>> {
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
        .and_then(|encoder| encoder.encode())
        .map_err(|error| {
            Failure::job(format!(
                "it is damaged, or its imports and exports are not a job's: {error:#}"
            ))
            .hint(BUILD_HINT)
        })
}
