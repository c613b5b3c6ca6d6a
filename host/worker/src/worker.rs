//! Does each kind of task.

use std::{
    io::{Read, Seek, Write},
    sync::Arc,
};

use mr_channel::Purpose;
use mr_plan::{
    Dataset, Failure, FileId, FileRef, JobPlan, PackedRows, Report, Result, Task, limits, show_size,
};
use mr_records::read;
use mr_sandbox::{Compiler, Loaded};

use crate::{
    bounds,
    input::Input,
    node::Node,
    program::Program,
    sides::environment,
    stage::{Stage, Work},
};

pub struct Worker {
    node: Arc<Node>,
    compiler: Compiler,
    /// The latest job's modules, since its tasks tend to follow each other.
    loaded: Vec<(FileId, Loaded)>,
}

impl Worker {
    pub fn new(node: Arc<Node>) -> Result<Self> {
        Ok(Self { node, compiler: Compiler::new()?, loaded: Vec::new() })
    }

    pub fn compiler_id(&self) -> String {
        self.compiler.id()
    }

    pub fn run(&mut self, task: Task) -> Result<Report> {
        let node = self.node.clone();
        match task {
            Task::Compile { module } => self.compile(&module).map(Report::Compiled),
            Task::Inspect { module } => {
                mr_sandbox::anatomy(&self.read_module(&module)?).map(Report::Inspected)
            }
            Task::Drive { job, describe_only } => {
                let program = self.program(&job)?;
                let environment = environment(&node, &job, job.memory, job.seed);
                node.pulse
                    .as_guest(|| program.drive(&environment, describe_only))
                    .map(Report::Declared)
            }
            Task::Probe { file, read, split_size } => {
                read::probe(&node.blob(&file)?, 0..file.len, &read, split_size).map(Report::Probed)
            }
            Task::Sample { map, keys } => self.stage(Work::Sample(&map, keys)),
            Task::Map(map) => self.stage(Work::Map(&map)),
            Task::Reduce(reduce) => self.stage(Work::Reduce(&reduce)),
            Task::Collect(dataset) => self.collect(&dataset).map(Report::Collected),
            Task::Locate { file, options, offsets } => {
                read::locate(&node.blob(&file)?, &options, &offsets).map(Report::Located)
            }
        }
    }

    fn stage(&mut self, work: Work) -> Result<Report> {
        Stage { program: self.program(&work.step().job)?, node: self.node.clone(), work }.run()
    }

    fn read_module(&self, module: &FileRef) -> Result<Vec<u8>> {
        self.node.blob(module)?.read_vec(0, limits::MODULE_BYTES as usize)
    }

    fn compile(&self, module: &FileRef) -> Result<FileRef> {
        let wasm = self.read_module(module)?;
        // A module can make the compiler spin as surely as it can spin itself.
        let code = self
            .node
            .pulse
            .as_guest(|| bounds::limit_compile_time(module.len, || self.compiler.compile(&wasm)))?;
        let (id, mut file) = self.node.create(Purpose::Scratch)?;
        file.write_all(&code)?;
        file.write_all(blake3::hash(&code).as_bytes())?;
        Ok(FileRef::unnamed(id, (code.len() + blake3::OUT_LEN) as u64))
    }

    fn program(&mut self, job: &JobPlan) -> Result<Program> {
        self.loaded.retain(|(id, _)| job.modules().any(|module| module.id == *id));
        Program::load(job, |file| self.load(file))
    }

    #[allow(unsafe_code)]
    fn load(&mut self, file: &FileRef) -> Result<Loaded> {
        if let Some((_, code)) = self.loaded.iter().find(|(id, _)| *id == file.id) {
            return Ok(code.clone());
        }
        // Each node compiles for itself, so only this one knows the code's length.
        let (handle, mut bytes) = (self.node.open(file)?, Vec::new());
        (&handle).rewind().and_then(|()| (&handle).read_to_end(&mut bytes))?;
        // SAFETY: a job's code is the result of a `Compile` task, straight from a worker or from
        // the node's private cache, where it is checked against its hash.
        let code = unsafe { self.compiler.load(&bytes) }?;
        self.loaded.push((file.id, code.clone()));
        Ok(code)
    }

    fn collect(&self, dataset: &Dataset) -> Result<PackedRows> {
        if dataset.files.iter().map(|file| file.len).sum::<u64>() > limits::DRIVER_BYTES as u64 {
            let limit = show_size(limits::DRIVER_BYTES as u64);
            return Err(Failure::job(format!("the driver collects more than {limit}"))
                .hint("pass large results to another step, or publish them"));
        }
        let (mut input, mut packed) =
            (Input::of_dataset(&self.node, dataset), PackedRows(Vec::new()));
        let kinds = dataset.schema.kinds();
        while input.advance()? {
            mr_records::pack(&kinds, input.rows(), &mut packed);
        }
        Ok(packed)
    }
}
