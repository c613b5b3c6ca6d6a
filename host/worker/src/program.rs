//! A job's code, loaded: one component, or up to three commands.

use mr_plan::{Commands, Declaration, Failure, FileRef, JobPlan, Result, Shape};
use mr_sandbox::{Code, Command, Environment, Loaded, Role};

use crate::{
    guest_task::{Flow, GuestTask},
    pipes,
};

#[derive(Clone)]
pub enum Program {
    Job(Code),
    Commands { plan: Commands, map: Command, combine: Option<Command>, reduce: Option<Command> },
}

impl Program {
    pub fn load(job: &JobPlan, mut load: impl FnMut(&FileRef) -> Result<Loaded>) -> Result<Self> {
        let command = |flag: &str, loaded| match loaded {
            Loaded::Command(command) => Ok(command),
            Loaded::Job(_) => Err(Failure::usage(format!("--{flag} names a job, not a command"))
                .hint("run it with `mr submit JOB.wasm`")),
        };
        let Shape::Commands(plan) = &job.shape else {
            return match load(&job.code)? {
                Loaded::Job(code) => Ok(Self::Job(code)),
                Loaded::Command(_) => {
                    Err(Failure::usage("the module is a WASI command, not a job")
                        .hint("give it to `mr submit` as --map, --combine or --reduce"))
                }
            };
        };
        Ok(Self::Commands {
            plan: plan.clone(),
            map: command("map", load(&job.code)?)?,
            combine: plan
                .combiner
                .as_ref()
                .map(|file| command("combine", load(file)?))
                .transpose()?,
            reduce: plan.reducer.as_ref().map(|file| command("reduce", load(file)?)).transpose()?,
        })
    }

    pub fn drive(&self, environment: &Environment, describe_only: bool) -> Result<Declaration> {
        match (self, &environment.job.shape) {
            (Self::Job(code), Shape::Half(streamed)) => {
                streamed.cut(code.drive(environment, false)?)
            }
            (Self::Job(code), _) => code.drive(environment, describe_only),
            (Self::Commands { plan, .. }, _) => plan.declaration(),
        }
    }

    /// Runs an entry over `task`, and gives that back whatever happened.
    pub fn run(
        &self,
        environment: &Environment,
        role: Role,
        entry: &str,
        task: GuestTask,
    ) -> (GuestTask, Result<()>) {
        match self {
            Self::Job(code) => code.run(environment, role, entry, task),
            Self::Commands { plan, map, combine, reduce } => {
                let command = match task.flow {
                    Flow::Map(..) => Some(map),
                    Flow::Combine(_) => combine.as_ref(),
                    Flow::Reduce(..) => reduce.as_ref(),
                };
                let command = command.expect("only stages that have a command are declared");
                pipes::run(command, plan, environment, task)
            }
        }
    }
}
