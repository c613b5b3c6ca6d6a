//! What is really so of one job, against which the scheduler's verdicts are checked.

use std::collections::{BTreeMap, BTreeSet};

use mr_model::NodeId;
use mr_scheduler::{Demand, MAX_MISMATCHES, Reason, Time};

pub struct Job {
    pub demand: Demand,
    /// What a task takes on a sound node, give or take a half.
    pub task_time: Time,
    /// Otherwise every run of a map gives other output.
    pub is_repeatable: bool,
    /// The chance that an attempt fails on a sound node.
    pub flakiness: f64,
    /// A task that can never succeed.
    pub fatal_task: Option<usize>,
    pub began: Option<Time>,
    pub verdict: Option<(Time, Result<(), Reason>)>,
    /// For a map its output's digest, and for a reducer the `view` that it started with.
    results: Vec<Option<(NodeId, u64)>>,
    maps_done: usize,
    /// Stands for all the maps' accepted outputs.
    view: u64,
    /// Maps whose accepted output cannot be read.
    pub lost: BTreeSet<usize>,
    /// Those of them that the scheduler knows of.
    known_lost: BTreeSet<usize>,
    /// For each task that has failed: how often, and whether ever on a node that is not broken.
    failures: BTreeMap<usize, (u8, bool)>,
    /// How often the reducers have started on another view than before.
    views_read: u8,
    last_view_read: Option<u64>,
}

impl Job {
    pub fn new(demand: Demand, task_time: Time) -> Self {
        Self {
            results: vec![None; demand.places.len()],
            demand,
            task_time,
            is_repeatable: true,
            flakiness: 0.0,
            fatal_task: None,
            began: None,
            verdict: None,
            maps_done: 0,
            view: 0,
            lost: BTreeSet::new(),
            known_lost: BTreeSet::new(),
            failures: BTreeMap::new(),
            views_read: 0,
            last_view_read: None,
        }
    }

    /// Returns what a reducer that starts now will read.
    pub fn start(&mut self, index: usize, now: Time) -> u64 {
        assert_eq!(self.verdict, None, "a task started after its job ended");
        self.began.get_or_insert(now);
        if index >= self.demand.maps {
            assert_eq!(self.maps_done, self.demand.maps, "a reducer started before the maps ended");
            assert!(self.known_lost.is_empty(), "a reducer was sent to a node that is down");
            self.views_read += u8::from(self.last_view_read.replace(self.view) != Some(self.view));
        }
        self.view
    }

    pub fn accept(&mut self, index: usize, node: NodeId, result: u64) {
        let replaced = self.results[index].replace((node, result));
        if index < self.demand.maps {
            self.maps_done += usize::from(replaced.is_none());
            self.view ^= result ^ replaced.map_or(0, |(_, digest)| digest);
            self.lost.remove(&index);
            self.known_lost.remove(&index);
        }
    }

    pub fn blame(&mut self, index: usize, is_on_broken_node: bool) {
        let (count, is_ever_elsewhere) = self.failures.entry(index).or_default();
        *count = count.saturating_add(1);
        *is_ever_elsewhere |= !is_on_broken_node;
    }

    pub fn lose_outputs_on(&mut self, node: NodeId, is_known: bool) {
        let is_there = |&map: &usize| self.results[map].is_some_and(|(on, _)| on == node);
        let maps: Vec<_> = (0..self.demand.maps).filter(is_there).collect();
        self.known_lost.extend(maps.iter().filter(|_| is_known));
        self.lost.extend(maps);
    }

    pub fn end(&mut self, verdict: Result<(), Reason>, now: Time) {
        assert_eq!(self.verdict.replace((now, verdict)), None, "a job ended twice");
        match verdict {
            Ok(()) => {
                assert!(self.results.iter().all(Option::is_some), "a task has no result");
                let mut reducers = self.results[self.demand.maps..].iter().flatten();
                assert!(reducers.all(|&(_, view)| view == self.view), "reducers read other maps");
            }
            Err(Reason::Fatal) => assert!(self.fatal_task.is_some()),
            Err(Reason::NotRepeatable) => assert!(self.views_read >= MAX_MISMATCHES),
            Err(Reason::OutOfAttempts) => {
                let is_spent = |&(count, is_ever_elsewhere): &(u8, bool)| {
                    count >= self.demand.max_attempts && is_ever_elsewhere
                };
                assert!(self.failures.values().any(is_spent), "it gave up too early");
            }
        }
    }

    /// Maps whose result is from a node that has their input.
    pub fn local_maps(&self) -> usize {
        let maps = self.results.iter().zip(&self.demand.places).take(self.demand.maps);
        maps.filter(|(result, places)| result.is_some_and(|(node, _)| places.contains(&node)))
            .count()
    }
}
