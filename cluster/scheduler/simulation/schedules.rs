//! Clusters, jobs and faults, drawn from a seed.

use std::ops::Range;

use fastrand::Rng;
use mr_model::{NodeId, TenantId};
use mr_scheduler::{Capacity, Demand, Event, Share, Time};

use crate::{
    job::Job,
    world::{Happening, World},
};

pub const SEEDS: Range<u64> = 0..10_000;
/// The memory of node 1, which is never at fault and can run anything.
const MOST_MEMORY: u64 = 8;

/// Racks of 20 nodes, whose slots have one unit of memory each.
pub fn cluster(nodes: u64, slots: u64) -> World {
    let mut world = World::new(nodes);
    for node in 1..=nodes {
        let capacity =
            Capacity { rack: (node / 20).to_string(), slots, memory: slots, is_confined: true };
        world.tell(Time::ZERO, Event::NodeUp(NodeId(node), capacity));
    }
    world
}

pub fn demand(tenant: u64, maps: usize, reducers: usize, memory: u64) -> Demand {
    let places = vec![Vec::new(); maps + reducers];
    Demand { tenant: TenantId(tenant), memory, max_attempts: 4, maps, places }
}

/// One job on nodes of 8 slots, with three copies of its input on nodes drawn at random.
pub fn large(nodes: u64, maps: usize, reducers: usize, memory: u64, lost_nodes: u64) -> World {
    let (mut world, mut demand) = (cluster(nodes, 8), demand(0, maps, reducers, memory));
    for (index, places) in demand.places.iter_mut().enumerate() {
        *places = match index.checked_sub(maps) {
            None => copies(&mut world.rng, nodes, 3),
            Some(reducer) => vec![NodeId(1 + reducer as u64 % nodes)],
        };
    }
    world.submit(Time::ZERO, Job::new(demand, Time::from_secs(2)));
    for node in 1..=lost_nodes {
        let at = moment(&mut world.rng, 30_000);
        world.tell(at, Event::NodeDown(NodeId(node)));
    }
    world
}

/// A few uneven nodes and tenants, and everything that can go wrong.
pub fn faulty(seed: u64) -> World {
    let mut world = World::new(seed);
    let rng = &mut world.rng.fork();
    let (nodes, tenants) = (rng.u64(1..=7), rng.u64(1..=4));
    let steady = Capacity { memory: MOST_MEMORY, is_confined: true, ..capacity(rng) };
    world.tell(Time::ZERO, Event::NodeUp(NodeId(1), steady));
    for node in (2..=nodes).map(NodeId) {
        let joins = if rng.u8(..5) == 0 { moment(rng, 3000) } else { Time::ZERO };
        world.tell(joins, Event::NodeUp(node, capacity(rng)));
        let health = world.health.entry(node).or_default();
        // Four attempts are enough to get past two broken nodes.
        health.is_broken = node.0 <= 3 && rng.u8(..4) == 0;
        health.slowness = if rng.u8(..5) == 0 { rng.u32(3..30) } else { 0 };
        (0..rng.u8(..4)).for_each(|_| fault(&mut world, node, rng));
    }
    for _ in 0..rng.u64(..=2 * tenants) {
        let slots = if rng.bool() { u64::MAX } else { rng.u64(1..6) };
        let memory = if rng.bool() { u64::MAX } else { rng.u64(MOST_MEMORY..20) };
        let (at, share) = (moment(rng, 2000), Share { weight: rng.u32(1..5), slots, memory });
        world.tell(at, Event::SetShare(TenantId(rng.u64(..tenants)), share));
    }
    for _ in 0..rng.u8(1..6) {
        let at = moment(rng, 3000);
        let work = world.submit(at, job(rng, nodes, tenants));
        if rng.u8(..12) == 0 {
            world.tell(at + moment(rng, 3000), Event::Withdrawn(work));
        }
    }
    world
}

fn fault(world: &mut World, node: NodeId, rng: &mut Rng) {
    let (at, length) = (moment(rng, 6000), moment(rng, 6000));
    let (happening, is_noticed) = match rng.u8(..4) {
        0 => (Happening::Pause(node, length), rng.bool()),
        1 => (Happening::CutOff(node, length), rng.bool()),
        2 => (Happening::Wipe(node), false),
        _ => (Happening::Tell(Event::NodeDown(node)), true),
    };
    world.plan(at, happening);
    if is_noticed {
        world.tell(at + length / 2, Event::NodeDown(node));
        if rng.u8(..4) > 0 {
            world.tell(at + length, Event::NodeUp(node, capacity(rng)));
        }
    }
}

fn job(rng: &mut Rng, nodes: u64, tenants: u64) -> Job {
    let memory = if rng.u8(..4) == 0 { rng.u64(..=MOST_MEMORY) } else { 1 };
    let mut demand = demand(rng.u64(..tenants), rng.usize(..16), rng.usize(..8), memory);
    for places in &mut demand.places {
        let count = rng.usize(..=3);
        *places = copies(rng, nodes, count);
    }
    let mut job = Job::new(demand, moment(rng, 1200));
    job.is_repeatable = rng.u8(..3) > 0;
    job.flakiness = if rng.u8(..4) == 0 { 0.4 * rng.f64() } else { 0.0 };
    job.fatal_task = (rng.u8(..20) == 0).then(|| rng.usize(..16));
    job
}

fn capacity(rng: &mut Rng) -> Capacity {
    let (rack, slots) = (rng.u8(..2).to_string(), rng.u64(1..=4));
    Capacity { rack, slots, memory: rng.u64(1..=MOST_MEMORY), is_confined: rng.u8(..8) > 0 }
}

fn copies(rng: &mut Rng, nodes: u64, count: usize) -> Vec<NodeId> {
    let mut places = Vec::new();
    while places.len() < count.min(nodes as usize) {
        let node = NodeId(rng.u64(1..=nodes));
        places.extend(Some(node).filter(|node| !places.contains(node)));
    }
    places
}

fn moment(rng: &mut Rng, most_milliseconds: u64) -> Time {
    Time::from_millis(rng.u64(..most_milliseconds))
}
