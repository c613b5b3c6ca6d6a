//! Runs a command over a task, by the conventions of Hadoop Streaming.

mod reporter;
mod stdin;
mod stdout;

use mr_plan::{Commands, Failure, Place, Result};
use mr_sandbox::{Command, Environment, Invocation, Stdio, TaskIo};

use self::{reporter::Reporter, stdin::Stdin, stdout::Stdout};
use crate::guest_task::{Flow, GuestTask};

struct Pipes {
    task: GuestTask,
    stdin: Stdin,
    stdout: Stdout,
    stderr: Reporter,
}

/// Gives the task back whatever happened.
pub fn run(
    command: &Command,
    plan: &Commands,
    environment: &Environment,
    mut task: GuestTask,
) -> (GuestTask, Result<()>) {
    if let Flow::Combine(pass) = &mut task.flow {
        // A command holds back its output for as long as it likes.
        pass.take_keys_in_any_order(task.step.shuffle.as_ref().expect("a combiner has a shuffle"));
    }
    let is_shuffled = plan.reducer.is_some() && !matches!(task.flow, Flow::Reduce(..));
    let mut pipes = Pipes {
        task,
        stdin: Stdin::new(plan),
        stdout: Stdout::new(plan, is_shuffled),
        stderr: Reporter::new(environment.services.clone()),
    };
    let mut has_input = pipes.stdin.start(&mut pipes.task).map(|()| true);
    // A mapper runs once for each file, so that its environment can name that.
    let mut runs = 0;
    while let Ok(true) = has_input {
        let ended;
        (pipes, ended) = command.run(environment, &pipes.invocation(environment, runs), pipes);
        has_input = pipes.finish(ended);
        runs += 1;
    }
    (pipes.task, has_input.map(drop))
}

impl Pipes {
    fn role(&self) -> &'static str {
        match self.task.flow {
            Flow::Map(..) => "map",
            Flow::Combine(_) => "combine",
            Flow::Reduce(..) => "reduce",
        }
    }

    fn invocation(&self, environment: &Environment, number: u64) -> Invocation {
        let (position, is_map) = (self.task.position(), self.role() != "reduce");
        let stage = if is_map { "mapreduce_job_maps" } else { "mapreduce_job_reduces" };
        let file = self.stdin.file().into_iter().flat_map(|file| {
            ["mapreduce_map_input_file", "map_input_file"].map(|name| (name, file.name.to_string()))
        });
        let own = [
            ("mapreduce_task_partition", position.index.to_string()),
            ("mapreduce_task_ismap", is_map.to_string()),
            (stage, position.count.to_string()),
        ];
        let own = own.into_iter().chain(file).map(|(name, value)| (name.into(), value));
        let params = environment.job.params.iter().map(|(name, value)| {
            (name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), value.clone())
        });
        Invocation { name: self.role().into(), variables: params.chain(own).collect(), number }
    }

    /// Takes what a run has left in the pipes. True if another file is waiting.
    fn finish(&mut self, ended: Result<u32>) -> Result<bool> {
        let reported = self.stderr.flush(&mut self.task.tally);
        let finished = ended.and_then(|status| match status {
            0 => reported.and_then(|()| self.stdout.flush(&mut self.task)),
            _ => Err(Failure::job(format!(
                "the {} command exited with status {status}",
                self.role()
            ))
            .hint("what it wrote to standard error is in the job's log")),
        });
        match (finished, self.stdin.file()) {
            (Err(failure), Some(file)) => Err(failure.at(file.at(Place::File))),
            (finished, _) => finished.and_then(|()| self.stdin.next_file(&mut self.task)),
        }
    }
}

impl Stdio for Pipes {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        self.stdin.read(&mut self.task, buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.stdout.write(&mut self.task, bytes)
    }

    fn write_error(&mut self, bytes: &[u8]) -> Result<()> {
        self.stderr.write(&mut self.task.tally, bytes)
    }
}
