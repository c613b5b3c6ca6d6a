//! The processes that a test has started, directly or not.

use rustix::process::{Pid, Signal, kill_process};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

pub fn kill(id: u32, signal: Signal) {
    kill_process(Pid::from_raw(id as i32).unwrap(), signal).unwrap();
}

pub fn children(parent: u32) -> Vec<u32> {
    living().into_iter().filter(|&(_, of)| of == Some(parent)).map(|(id, _)| id).collect()
}

pub fn is_alive(id: u32) -> bool {
    living().iter().any(|&(other, _)| other == id)
}

pub fn resident_bytes(id: u32) -> u64 {
    let (mut system, id) = (System::new().unwrap(), sysinfo::Pid::from_u32(id));
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, memory);
    system.process(id).unwrap().memory()
}

/// Each with its parent. An orphan that has ended may never be reaped in a container.
fn living() -> Vec<(u32, Option<u32>)> {
    let mut system = System::new().unwrap();
    let no_details = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, no_details);
    (system.processes().values())
        .filter(|process| process.status() != ProcessStatus::Zombie)
        .map(|process| (process.pid().as_u32(), process.parent().map(|parent| parent.as_u32())))
        .collect()
}
