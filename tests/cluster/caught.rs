//! Holds a job still in the middle of a task, so that no fault has to race it.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{Cluster, Node};
use crate::support::{children, samples::lines_of, wait_until};

/// A job at its slow line. It goes on when this is dropped.
pub struct Caught {
    pub node: Node,
    /// All of that node's, paused.
    workers: Vec<u32>,
}

/// Lines that repeat, with one in the middle that is slow.
pub fn text() -> String {
    lines_of(
        0..20_001,
        |number| if number == 10_000 { "slow".into() } else { format!("{}", number % 7000) },
    )
}

impl Cluster {
    /// Returns the id of a job that reads [`text`]. One that gets away, as it can while the test
    /// waits for a core or a disk, is run again.
    pub fn catch(&self, case: &str, flags: &str) -> (String, Caught) {
        self.mr("fs put - mr:/in --block-size 10KB").stdin(text()).succeeds();
        let mut caught = None;
        wait_until("a job is caught", || {
            let run = self.case(case).args("--input mr:/in --output mr:/out --split-size 30KB");
            let job = run.args(flags).detached();
            caught = self.pause_slow_task(&job).map(|caught| (job.clone(), caught));
            if caught.is_none() {
                self.mr("job wait").arg(&job).succeeds();
                self.mr("job rm").arg(&job).succeeds();
                self.mr("fs rm -r mr:/out").succeeds();
            }
            caught.is_some()
        });
        caught.unwrap()
    }

    /// Every attempt so far.
    pub fn attempts(&self, job: &str) -> Vec<Value> {
        let status = self.json(&format!("job status {job} --tasks 1000"));
        status["slowest_tasks"].as_array().unwrap().clone()
    }

    fn pause_slow_task(&self, job: &str) -> Option<Caught> {
        const SIGN: &str = "dawdling in task ";
        let log = || self.mr("job logs").arg(job).succeeds().text().to_owned();
        self.wait_for_log(job, SIGN);
        let task: u64 = log().split_once(SIGN)?.1.lines().next()?.parse().unwrap();
        let is_slow = |attempt: &Value| attempt["state"] == "running" && attempt["task"] == task;
        let node = self.node(self.attempts(job).into_iter().find(is_slow)?["node"].as_u64()?);
        let caught = Caught { workers: children(node.pid), node };
        caught.signal_workers(Signal::STOP);
        (!log().contains("halfway")).then_some(caught)
    }
}

impl Caught {
    pub fn signal_workers(&self, signal: Signal) {
        for &worker in &self.workers {
            // It may have ended with its task or its node.
            let _ = kill_process(Pid::from_raw(worker as i32).unwrap(), signal);
        }
    }
}

impl Drop for Caught {
    fn drop(&mut self) {
        self.signal_workers(Signal::CONT);
    }
}
