//! Tasks that are submitted together, and their results so far.

use std::{collections::HashMap, sync::Arc};

use mr_model::{Attempt, Fate, NodeId, Stage, Timestamp, Traffic};
use mr_plan::{BuiltIn, FileId, FileRef, MapTask, Position, ReduceTask, Report, StepPlan, Task};

use crate::{Chronicle, Site, outline::Outline};

#[derive(Default)]
pub struct Work {
    maps: Vec<Task>,
    /// The step that they belong to, and what its stages have in common.
    step: Option<(Arc<StepPlan>, Stage)>,
    reducers: usize,
    /// Where each reducer is expected to run.
    homes: Vec<NodeId>,
    reports: Vec<Option<Report>>,
    /// What they count against the job's limit.
    kept: usize,
    /// The maps' accepted outputs, shared by all reducers.
    map_files: Option<Arc<[FileRef]>>,
    /// The map behind each output that has been accepted, also if another has replaced it.
    writers: HashMap<FileId, usize>,
    /// Once the maps and the reducers have begun: their stage in the history, and its bytes.
    stages: [Option<(usize, u64)>; 2],
}

impl Work {
    /// Tasks that have nothing to do with each other.
    pub fn of(tasks: Vec<Task>) -> Self {
        Self { reports: vec![None; tasks.len()], maps: tasks, ..Self::default() }
    }

    /// A step's maps, and then its reducers if it has any.
    pub fn of_step(step: Arc<StepPlan>, outline: &Outline, maps: Vec<MapTask>) -> Self {
        let reducers = step.shuffle.as_ref().map_or(0, |shuffle| shuffle.reducers as usize);
        let mut work = Self::of(maps.into_iter().map(Task::Map).collect());
        work.reports.resize(work.maps.len() + reducers, None);
        let stage = Stage {
            step: step.id.0 + 1,
            after: outline.step.needs().map(|step| step.0 + 1).collect(),
            label: outline.label.clone(),
            is_running: true,
            ..Stage::default()
        };
        Self { step: Some((step, stage)), reducers, ..work }
    }

    pub fn maps(&self) -> usize {
        self.maps.len()
    }

    pub fn reducers(&self) -> usize {
        self.reducers
    }

    /// For each map, the nodes that have its input.
    pub fn places(&self, site: &dyn Site) -> Vec<Vec<NodeId>> {
        let place = |task: &Task| match task {
            Task::Map(map) | Task::Sample { map, .. } => site.holders(map.input.splits()),
            Task::Probe { file, .. } | Task::Locate { file, .. } => site.holders(&[file.whole()]),
            _ => Vec::new(),
        };
        self.maps.iter().map(place).collect()
    }

    /// Deals the reducers to the slots now, so that their input can travel while maps still run.
    pub fn settle_reducers(&mut self, slots: impl FnOnce() -> Vec<NodeId>) -> &[NodeId] {
        if self.reducers > 0 {
            self.homes = slots().into_iter().cycle().take(self.reducers).collect();
        }
        &self.homes
    }

    pub fn task(&mut self, index: usize) -> Task {
        let (None, Some((step, _))) = (self.maps.get(index), &self.step) else {
            return self.maps[index].clone();
        };
        let position =
            Position { index: (index - self.maps.len()) as u32, count: self.reducers as u32 };
        let files = || shuffled(&self.reports).flatten().cloned().collect();
        let maps = self.map_files.get_or_insert_with(files).clone();
        Task::Reduce(ReduceTask { step: step.clone(), position, maps })
    }

    /// The record of an attempt that is about to start, and its share of its stage's bytes.
    pub fn begin(
        &mut self,
        index: usize,
        node: NodeId,
        is_backup: bool,
        chronicle: &Chronicle,
    ) -> Option<(Attempt, u64)> {
        let (_, common) = self.step.as_ref()?;
        let reducer = index.checked_sub(self.maps.len());
        self.stages[usize::from(reducer.is_some())].get_or_insert_with(|| {
            let outcomes = self.reports.iter().flatten().filter_map(Report::outcome);
            let (kind, tasks, bytes) = match reducer {
                None => ("map", self.maps.len(), self.maps.iter().map(input_bytes).sum()),
                Some(_) => {
                    let bytes = outcomes.map(|outcome| outcome.tally[BuiltIn::ShuffleBytes]).sum();
                    ("reduce", self.reducers, bytes)
                }
            };
            let (label, tasks) = (format!("{}: {kind}", common.label), tasks as u64);
            (chronicle.add_stage(Stage { label, tasks, bytes, ..common.clone() }), bytes)
        });
        let (stage, bytes) = self.share(index)?;
        let (task, started) = (reducer.unwrap_or(index) + 1, Timestamp::now());
        let (milliseconds, fate, traffic) = (0, Fate::Running, Traffic::default());
        Some((
            Attempt { stage, task, node, started, milliseconds, fate, is_backup, traffic },
            bytes,
        ))
    }

    /// Fails if the job may not make this process keep another such report.
    pub fn charge_for(&mut self, report: &Report, chronicle: &Chronicle) -> mr_plan::Result<()> {
        let bytes = report.chosen_bytes();
        self.kept += bytes;
        chronicle.keep(bytes)
    }

    /// Returns the report that this one replaces.
    pub fn accept(
        &mut self,
        index: usize,
        report: Report,
        site: &dyn Site,
        chronicle: &Chronicle,
    ) -> Option<Report> {
        let replaced = self.reports[index].replace(report);
        if let (Some(Some(output)), Some((step, _))) =
            (shuffled(&self.reports[index..]).next(), &self.step)
        {
            self.map_files = None;
            self.writers.insert(output.id, index);
            site.spread(step, output, &self.homes);
        }
        if let (None, Some((stage, bytes))) = (&replaced, self.share(index)) {
            let stage = &mut chronicle.history().stages[stage];
            stage.tasks_done += 1;
            stage.bytes_done += bytes;
            stage.is_running = stage.tasks_done < stage.tasks;
        }
        replaced
    }

    /// Returns its reports.
    pub fn close(self, chronicle: &Chronicle) -> Vec<Report> {
        chronicle.release(self.kept);
        let mut history = chronicle.history();
        self.stages
            .iter()
            .flatten()
            .for_each(|&(stage, _)| history.stages[stage].is_running = false);
        history.waiting = None;
        self.reports.into_iter().flatten().collect()
    }

    pub fn map_that_wrote(&self, file: FileId) -> Option<usize> {
        self.writers.get(&file).copied()
    }

    /// A task, for a message.
    pub fn name_of(&self, index: usize) -> Option<String> {
        let (_, Stage { label, .. }) = self.step.as_ref()?;
        Some(match index.checked_sub(self.maps.len()) {
            None => format!("{label}, map {} of {}", index + 1, self.maps.len()),
            Some(reducer) => format!("{label}, reducer {} of {}", reducer + 1, self.reducers),
        })
    }

    /// A task's stage, and how many of that stage's bytes are its own.
    fn share(&self, index: usize) -> Option<(usize, u64)> {
        let (stage, bytes) = self.stages[usize::from(index >= self.maps.len())]?;
        let part = |reducer: usize| (bytes + reducer as u64) / self.reducers as u64;
        Some((
            stage,
            self.maps.get(index).map_or_else(|| part(index - self.maps.len()), input_bytes),
        ))
    }
}

fn input_bytes(task: &Task) -> u64 {
    if let Task::Map(map) = task { map.input.bytes() } else { 0 }
}

/// What each task has left for the shuffle.
fn shuffled(reports: &[Option<Report>]) -> impl Iterator<Item = Option<&FileRef>> {
    reports.iter().map(|report| Some(&report.as_ref()?.outcome()?.shuffled.as_ref()?.0))
}
