//! Runs a mapper or a reducer: wires its input to its output, and traces a failure to its row.

use std::sync::{Arc, Mutex};

use mr_channel::Purpose;
use mr_plan::{
    Activity, BuiltIn, Cause, Failure, MapTask, Outcome, Position, ReduceTask, Report, Result,
    StepPlan, Tally,
};
use mr_records::activity::doing;
use mr_sandbox::{Environment, Role, profiler};
use mr_shuffle::{Combiner, MapSide, Sampler};

use crate::{
    feed::{GroupFeed, Pace, RowFeed, Suspect},
    guest_task::{Flow, GuestTask},
    input::Input,
    node::Node,
    output::Output,
    program::Program,
    sides::{Quiet, environment},
};

pub struct Stage<'a> {
    pub node: Arc<Node>,
    pub program: Program,
    pub work: Work<'a>,
}

#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// With how many keys to keep.
    Sample(&'a MapTask, usize),
    Map(&'a MapTask),
    Reduce(&'a ReduceTask),
}

/// What a mapper's combiners count.
type SharedTally = Arc<Mutex<Tally>>;

impl Stage<'_> {
    pub fn run(&self) -> Result<Report> {
        // What came before is no part of this task.
        profiler::take();
        let environment = self.environment(matches!(self.work, Work::Sample(..)));
        let combined = SharedTally::default();
        let output = self.output(&environment, &combined)?;
        let (task, result) = self.attempt(&environment, output, Pace::default())?;
        if let Err(failure) = result {
            return Err(self.trace(failure, task));
        }

        let mut outcome = Outcome { tally: task.tally, ..Outcome::default() };
        match task.flow {
            Flow::Map(_, Output::Sample(sampler)) => return Ok(Report::Sampled(sampler.finish())),
            Flow::Map(feed, output) => {
                output.finish(&mut outcome)?;
                outcome.tally.merge(&feed.tally)?;
                outcome.tally[BuiltIn::BadRows] = feed.rejects.kept.len() as u64;
                outcome.rejects = feed.rejects.kept;
            }
            Flow::Reduce(feed, output) => {
                output.finish(&mut outcome)?;
                outcome.tally.merge(feed.grouper.tally())?;
            }
            Flow::Combine(_) => unreachable!("combiners run inside a map"),
        }
        if let Work::Map(map) = self.work {
            outcome.tally[BuiltIn::MapInputBytes] = map.input.bytes();
        }
        outcome.tally.merge(&combined.lock().expect("a panic ends the process"))?;
        task.named.finish(&self.node, self.work.step(), &mut outcome)?;
        outcome.profile = profiler::take();
        Ok(Report::Ran(Box::new(outcome)))
    }

    /// Runs the input into `output`. The task comes back to show how far it got.
    fn attempt(
        &self,
        environment: &Environment,
        output: Output,
        pace: Pace,
    ) -> Result<(GuestTask, Result<()>)> {
        let (node, step) = (&self.node, self.work.step());
        let (flow, role, entry) = match self.work {
            Work::Sample(map, _) | Work::Map(map) => {
                let mut input = Input::of_map(node, map)?;
                let mut bad_rows = Some(step.job.max_bad_rows);
                if let Work::Sample(_, keys) = self.work {
                    // In a store each place costs the check of a chunk, so only reducers get several.
                    let shared_by =
                        step.shuffle.as_ref().map_or(1, |plan| plan.partitions_per_reducer);
                    let keys_per_place = 8 * shared_by.min(8) as usize;
                    input.thin_out(keys / keys_per_place, keys_per_place * 512)?;
                    bad_rows = None;
                }
                (
                    Flow::Map(Box::new(RowFeed::new(input, pace, bad_rows)), output),
                    Role::Mapper,
                    &map.mapper,
                )
            }
            Work::Reduce(reduce) => {
                let opener = node.clone();
                let open = Box::new(move |file: &_| opener.open(file));
                let grouper = doing(Activity::Shuffle, || {
                    mr_shuffle::reduce_side(
                        step.shuffle.as_ref().expect("only a step that shuffles has reducers"),
                        &step.mapped,
                        reduce.position.index,
                        reduce.maps.clone(),
                        open,
                        &node.scratch(),
                        node.pulse.bytes.clone(),
                    )
                })?;
                let key_kinds = step.mapped.key.iter().map(|field| field.kind).collect();
                (
                    Flow::Reduce(Box::new(GroupFeed::new(grouper, key_kinds, pace)), output),
                    Role::Reducer,
                    &step.reducer,
                )
            }
        };
        let mut task = GuestTask::new(node, step, self.work.position(), flow);
        Ok(match entry {
            Some(entry) => node.pulse.as_guest(|| {
                doing(Activity::Guest, || self.program.run(environment, role, entry, task))
            }),
            None => {
                let result = task.pass_through();
                (task, result)
            }
        })
    }

    /// Adds the row or key that the guest was working on, if that can be found.
    fn trace(&self, mut failure: Failure, task: GuestTask) -> Failure {
        let is_placed = failure.origin.is_some() || failure.row.is_some();
        // A command reads ahead, so what it was handed last says nothing.
        if failure.cause != Cause::Job
            || is_placed
            || matches!(self.program, Program::Commands { .. })
        {
            return failure;
        }
        let mut found = suspect(task);
        if let Suspect::Several(pace) = found {
            found = match self.attempt(&self.environment(true), Output::Discard, pace) {
                Ok((task, Err(again))) if again.message == failure.message => suspect(task),
                _ => Suspect::Nothing,
            };
        }
        if let Suspect::One { origin, row } = found {
            (failure.origin, failure.row) = (origin, Some(row));
        }
        failure
    }

    fn output(&self, environment: &Environment, combined: &SharedTally) -> Result<Output> {
        let step = self.work.step();
        match (self.work, &step.shuffle) {
            (Work::Sample(_, keys), _) => Ok(Output::Sample(Sampler::new(&step.mapped.key, keys))),
            (Work::Map(_), Some(plan)) => {
                let (id, file) = self.node.create(Purpose::Scratch)?;
                let combiner =
                    plan.combiner.clone().map(|entry| self.combiner(environment, entry, combined));
                let map_side =
                    MapSide::new(plan, &step.mapped, file, combiner, self.node.scratch())?;
                Ok(Output::Shuffle(id, Box::new(map_side)))
            }
            _ => Output::of_step(&self.node, step, self.work.position()),
        }
    }

    /// Each pass gets an instance of its own, since the mapper's is in the middle of a call.
    fn combiner(&self, environment: &Environment, entry: String, tally: &SharedTally) -> Combiner {
        let (node, program, environment) =
            (self.node.clone(), self.program.clone(), environment.clone());
        let (step, position, tally) =
            (self.work.step().clone(), self.work.position(), tally.clone());
        Box::new(move |pass| {
            let task = GuestTask::new(&node, &step, position, Flow::Combine(Box::new(pass)));
            let (task, result) = node.pulse.as_guest(|| {
                doing(Activity::Guest, || program.run(&environment, Role::Reducer, &entry, task))
            });
            result?;
            tally.lock().expect("a panic ends the process").merge(&task.tally)?;
            let Flow::Combine(pass) = task.flow else { unreachable!("a task keeps its flow") };
            Ok(*pass)
        })
    }

    fn environment(&self, is_quiet: bool) -> Environment {
        let step = self.work.step();
        let is_reduce = matches!(self.work, Work::Reduce(_));
        let run =
            if let mr_plan::Shape::Half(streamed) = &step.job.shape { streamed.task } else { 0 };
        let task = u64::from(run) << 32 | u64::from(self.work.position().index);
        let identity = [step.job.seed, step.id.0 as u64, is_reduce.into(), task];
        let hash = blake3::hash(identity.map(u64::to_le_bytes).as_flattened());
        let seed = mr_records::number(&hash.as_bytes()[..8]);
        let mut environment = environment(&self.node, &step.job, step.guest_memory(), seed);
        if is_quiet {
            environment.services = Arc::new(Quiet(environment.services));
        }
        environment
    }
}

fn suspect(task: GuestTask) -> Suspect {
    match task.flow {
        Flow::Map(feed, _) => feed.suspect(),
        Flow::Reduce(feed, _) => feed.suspect(),
        Flow::Combine(_) => Suspect::Nothing,
    }
}

impl<'a> Work<'a> {
    pub fn step(self) -> &'a Arc<StepPlan> {
        match self {
            Self::Sample(map, _) | Self::Map(map) => &map.step,
            Self::Reduce(reduce) => &reduce.step,
        }
    }

    fn position(self) -> Position {
        match self {
            Self::Sample(map, _) | Self::Map(map) => map.position,
            Self::Reduce(reduce) => reduce.position,
        }
    }
}
