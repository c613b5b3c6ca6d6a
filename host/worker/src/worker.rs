//! Does each kind of task.

use std::{io::{Read, Seek, Write}, sync::Arc};

use mr_channel::Purpose;
use mr_plan::{
    Dataset, Failure, FileId, FileRef, PackedRows, Report, Result, Task, limits, show_size,
};
use mr_records::read;
use mr_sandbox::{Code, Compiler};

use crate::{
    input::Input,
    node::Node,
    sides::environment,
    stage::{Stage, Work},
};

pub struct Worker {
    node: Arc<Node>,
    compiler: Compiler,
    /// Tasks of one job tend to follow each other.
    latest: Option<(FileId, Code)>,
}

impl Worker {
    pub fn new(node: Arc<Node>) -> Result<Self> {
        Ok(Self { node, compiler: Compiler::new()?, latest: None })
    }

    pub fn compiler_id(&self) -> String {
        self.compiler.id()
    }

    pub fn run(&mut self, task: Task) -> Result<Report> {
        let node = self.node.clone();
        match task {
            Task::Compile { module } => self.compile(&module).map(Report::Compiled),
            Task::Drive { job, describe_only } => {
                let (code, environment) =
                    (self.code(&job.code)?, environment(&node, &job, job.memory, job.seed));
                node.pulse
                    .as_guest(|| code.drive(&environment, describe_only))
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
        Stage { code: self.code(&work.step().job.code)?, node: self.node.clone(), work }.run()
    }

    fn compile(&self, module: &FileRef) -> Result<FileRef> {
        let wasm = self.node.blob(module)?.read_vec(0, usize::MAX)?;
        // A module can make the compiler spin as surely as it can spin itself.
        let code = self.node.pulse.as_guest(|| self.compiler.compile(&wasm))?;
        let (id, mut file) = self.node.create(Purpose::Scratch)?;
        file.write_all(&code)?;
        Ok(FileRef::unnamed(id, code.len() as u64))
    }

    #[allow(unsafe_code)]
    fn code(&mut self, file: &FileRef) -> Result<Code> {
        if let Some((_, code)) = self.latest.as_ref().filter(|(id, _)| *id == file.id) {
            return Ok(code.clone());
        }
        // Each node compiles for itself, so only this one knows the code's length.
        let (handle, mut bytes) = (self.node.open(file)?, Vec::new());
        (&handle).rewind().and_then(|()| (&handle).read_to_end(&mut bytes))?;
        // SAFETY: a job's code is the result of a `Compile` task, straight from a worker or from
        // the node's private cache, where it is checked against its hash.
        let code = unsafe { self.compiler.load(&bytes) }?;
        self.latest = Some((file.id, code.clone()));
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
