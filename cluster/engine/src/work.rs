//! Tasks that are submitted together, and their results so far.

use std::sync::Arc;

use mr_plan::{BuiltIn, FileId, FileRef, MapTask, Position, ReduceTask, Report, StepPlan, Task};

use crate::{Meter, Observer};

pub struct Work {
    maps: Vec<Task>,
    /// The step that they belong to, and what to call it.
    step: Option<(Arc<StepPlan>, String)>,
    reducers: usize,
    reports: Vec<Option<Report>>,
    /// The maps' accepted outputs, shared by all reducers.
    map_files: Option<Arc<[FileRef]>>,
    /// For the maps and for the reducers, once they have begun.
    meters: [Option<Arc<Meter>>; 2],
}

impl Work {
    /// Tasks that have nothing to do with each other.
    pub fn of(tasks: Vec<Task>) -> Self {
        let reports = vec![None; tasks.len()];
        Self {
            maps: tasks,
            step: None,
            reducers: 0,
            reports,
            map_files: None,
            meters: [None, None],
        }
    }

    /// A step's maps, and then its reducers if it has any.
    pub fn of_step(step: Arc<StepPlan>, label: String, maps: Vec<MapTask>) -> Self {
        let reducers = step.shuffle.as_ref().map_or(0, |shuffle| shuffle.reducers as usize);
        let mut work = Self::of(maps.into_iter().map(Task::Map).collect());
        work.reports.resize(work.maps.len() + reducers, None);
        Self { step: Some((step, label)), reducers, ..work }
    }

    pub fn maps(&self) -> usize {
        self.maps.len()
    }

    pub fn reducers(&self) -> usize {
        self.reducers
    }

    /// A task that is about to start, with its stage's meter and its share of that.
    pub fn task(
        &mut self,
        index: usize,
        observer: &dyn Observer,
    ) -> (Task, Option<(Arc<Meter>, u64)>) {
        let Some((step, label)) = &self.step else { return (self.maps[index].clone(), None) };
        let is_reducer = index >= self.maps.len();
        if self.meters[usize::from(is_reducer)].is_none() {
            let meter = Arc::new(if is_reducer {
                let outcomes = self.reports.iter().flatten().filter_map(Report::outcome);
                let bytes = outcomes.map(|outcome| outcome.tally[BuiltIn::ShuffleBytes]).sum();
                Meter::new(format!("{label}: reduce"), bytes, self.reducers)
            } else {
                Meter::new(
                    format!("{label}: map"),
                    self.maps.iter().map(input_bytes).sum(),
                    self.maps.len(),
                )
            });
            observer.stage(&meter);
            self.meters[usize::from(is_reducer)] = Some(meter);
        }
        let task = self.maps.get(index).cloned().unwrap_or_else(|| {
            let position =
                Position { index: (index - self.maps.len()) as u32, count: self.reducers as u32 };
            let files = || shuffled(&self.reports).flatten().cloned().collect();
            let maps = self.map_files.get_or_insert_with(files).clone();
            Task::Reduce(ReduceTask { step: step.clone(), position, maps })
        });
        (task, self.share(index))
    }

    /// Returns the report that this one replaces.
    pub fn accept(&mut self, index: usize, report: Report) -> Option<Report> {
        if index < self.maps.len() {
            self.map_files = None;
        }
        let replaced = self.reports[index].replace(report);
        if let (None, Some((meter, share))) = (&replaced, self.share(index)) {
            meter.replace(0, share);
        }
        replaced
    }

    pub fn into_reports(self) -> Vec<Report> {
        self.reports.into_iter().flatten().collect()
    }

    /// The map whose accepted output this is.
    pub fn map_that_wrote(&self, file: FileId) -> Option<usize> {
        shuffled(&self.reports).position(|output| output.is_some_and(|output| output.id == file))
    }

    /// A task, for a message.
    pub fn name_of(&self, index: usize) -> Option<String> {
        let (_, label) = self.step.as_ref()?;
        Some(match index.checked_sub(self.maps.len()) {
            None => format!("{label}, map {} of {}", index + 1, self.maps.len()),
            Some(reducer) => format!("{label}, reducer {} of {}", reducer + 1, self.reducers),
        })
    }

    fn share(&self, index: usize) -> Option<(Arc<Meter>, u64)> {
        let meter = self.meters[usize::from(index >= self.maps.len())].clone()?;
        let share = match self.maps.get(index) {
            _ if !meter.in_bytes => 1,
            Some(map) => input_bytes(map),
            None => meter.total.div_ceil(self.reducers as u64),
        };
        Some((meter, share))
    }
}

fn input_bytes(task: &Task) -> u64 {
    if let Task::Map(map) = task { map.input.bytes() } else { 0 }
}

/// What each task has left for the shuffle.
fn shuffled(reports: &[Option<Report>]) -> impl Iterator<Item = Option<&FileRef>> {
    reports.iter().map(|report| Some(&report.as_ref()?.outcome()?.shuffled.as_ref()?.0))
}
