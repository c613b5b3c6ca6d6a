//! Runs the real scheduler against a made-up cluster, on a made-up clock.
//!
//! As a test it checks seeded schedules of faults. As a program it prints how the scheduler does
//! on a large cluster.

mod job;
mod ledger;
#[cfg(test)]
mod scenarios;
mod schedules;
mod world;

use std::time::Instant;

fn main() {
    println!("The scheduler on a simulated cluster: 1,000 nodes, 100,000 maps, 10,000 reducers");
    for (name, memory, lost_nodes) in
        [("healthy", 1, 0), ("short of memory", 2, 0), ("20 nodes lost", 1, 20)]
    {
        let started = Instant::now();
        let mut world = schedules::large(1000, 100_000, 10_000, memory, lost_nodes);
        world.run();
        let rate = world.ledger.starts as f64 / started.elapsed().as_secs_f64();
        let local = 100.0 * world.locality();
        println!("  {name:16} {rate:8.0} tasks placed a second, {local:.1}% of input bytes local");
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    println!("  peak memory      {}", peak.map_or("unknown", str::trim));

    let started = Instant::now();
    schedules::SEEDS.for_each(|seed| schedules::faulty(seed).run());
    println!("  {} schedules of faults in {:.1?}", schedules::SEEDS.end, started.elapsed());
}
