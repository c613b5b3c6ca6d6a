use std::{collections::BTreeSet, time::Duration};

use mr_model::{Health, NodeId};

use super::{DEAD_AFTER, World};
use crate::node::Node;

const SETTLE: Duration = Duration::from_secs(240);
const FOR_GOOD: Duration = Duration::from_secs(1 << 30);

fn filled(racks: &[&str], blocks: u8, copies: u8) -> World {
    filled_by(0, racks, blocks, copies)
}

fn filled_by(seed: u64, racks: &[&str], blocks: u8, copies: u8) -> World {
    let mut world = World::new(seed, racks);
    world.run(Duration::from_secs(2));
    (0..blocks).for_each(|content| world.put(content, copies));
    world.run(Duration::from_secs(30));
    assert_settled(&mut world);
    world
}

/// Every block has exactly its copies, on two racks if there are two, and nothing else is kept.
fn assert_settled(world: &mut World) {
    assert!(world.puts.is_empty());
    let up = || world.nodes.iter().filter(|(id, _)| world.is_up(**id)).map(|(_, node)| node);
    let racks: BTreeSet<_> = up().filter(|node| !node.is_leaving).map(|node| &node.rack).collect();
    let stored = up().flat_map(|node| node.disk.keys());
    for &key in stored.chain(world.files.iter().map(|(key, _)| key)) {
        let holders: Vec<_> = up().filter(|node| node.disk.contains_key(&key)).collect();
        let due = up().filter(|node| !node.is_leaving).count().min(world.need(key).copies.into());
        assert_eq!(holders.len(), due, "copies of block {}", key.block.hash[0]);
        assert!(holders.iter().all(|node| node.disk[&key] && !node.is_leaving));
        let spread: BTreeSet<_> = holders.iter().map(|node| &node.rack).collect();
        assert!(spread.len() >= racks.len().min(due).min(2), "block {}", key.block.hash[0]);
    }
    let Health { short_of_copies, missing, .. } = world.keeper().health();
    assert_eq!((short_of_copies, missing), (0, 0));
    let is_idle = |node: &Node| node.checking_bytes + node.deleting_bytes == 0;
    assert!(world.keeper().nodes.values().all(is_idle));
}

#[test]
fn no_committed_block_is_lost_and_all_settles_after_any_storm() {
    let mut deletes = 0;
    for seed in 0..400 {
        println!("seed {seed}");
        let racks = ["a", "a", "b", "a", "c", "b", "a"];
        let mut world = World::new(seed, &racks[..2 + seed as usize % 6]);
        world.is_stormy = true;
        world.run(Duration::from_secs(400));
        world.is_stormy = false;
        world.run(SETTLE);
        world.scrub();
        world.run(SETTLE);
        assert_settled(&mut world);
        deletes += world.deletes;
    }
    assert!(deletes > 4000, "the storms were too mild: {deletes} deletes");
}

#[test]
fn a_put_causes_no_repair() {
    assert_eq!(filled(&["a", "a", "b"], 50, 3).fetches, 0);
}

#[test]
fn a_lost_node_is_made_up_for_only_once_it_counts_as_dead() {
    let mut world = filled(&["a", "a", "b", "b"], 60, 3);
    let before = world.fetches;
    world.crash(NodeId(1), FOR_GOOD);
    world.run(DEAD_AFTER - Duration::from_secs(1));
    assert_eq!(world.fetches, before);
    world.run(SETTLE);
    assert_settled(&mut world);
}

#[test]
fn a_leader_that_is_new_or_has_stalled_waits_for_every_node() {
    for is_new in [true, false] {
        let mut world = filled(&["a"; 4], 20, 3);
        world.crash(NodeId(2), 3 * DEAD_AFTER + Duration::from_secs(8));
        world.leaders[0].paused_until = world.now + 3 * DEAD_AFTER;
        world.run(3 * DEAD_AFTER);
        if is_new {
            world.elect();
        }
        let before = (world.fetches, world.deletes);
        world.delete(0);
        world.run(Duration::from_secs(7));
        assert_eq!((world.fetches, world.deletes), before);
        assert_eq!(world.keeper().health().missing, 0);
        world.run(SETTLE);
        assert_settled(&mut world);
    }
}

#[test]
fn trimming_keeps_the_one_sound_copy() {
    for sound in 1..=3 {
        let mut world = filled(&["a"; 3], 1, 3);
        let key = world.files[0].0;
        for (id, node) in &mut world.nodes {
            node.disk.insert(key, id.0 == sound);
        }
        world.files[0].1 = 1;
        world.tell_need(key);
        world.run(SETTLE);
        assert_settled(&mut world);
    }
}

#[test]
fn surplus_copies_go_evenly_so_that_none_has_to_move() {
    for (nodes, copies) in [(3, 2), (3, 1), (5, 2)] {
        let mut world = filled(&vec!["a"; nodes], 200, 3);
        let before = world.fetches;
        for file in 0..world.files.len() {
            world.files[file].1 = copies;
            world.tell_need(world.files[file].0);
        }
        world.run(SETTLE);
        assert_settled(&mut world);
        assert_eq!(world.fetches, before, "{copies} copies on {nodes} nodes");
    }
}

#[test]
fn new_nodes_get_their_share_and_then_nothing_moves() {
    for seed in 0..20 {
        let mut world = filled_by(seed, &["a", "b"], 200, 2);
        ["a", "b", "c"].iter().for_each(|rack| _ = world.join(rack));
        world.run(SETTLE);
        assert_settled(&mut world);
        for node in world.nodes.values() {
            assert!((60..=100).contains(&node.disk.len()), "{} blocks, of 80", node.disk.len());
        }
        let before = world.fetches;
        world.run(SETTLE);
        assert_eq!(world.fetches, before);
    }
}

#[test]
fn a_leaving_node_is_emptied() {
    let mut world = filled(&["a", "b", "b"], 40, 1);
    world.nodes.get_mut(&NodeId(1)).unwrap().is_leaving = true;
    world.tell_members();
    world.run(SETTLE);
    assert_settled(&mut world);
    assert_eq!(world.keeper().node(NodeId(1)).unwrap().blocks, 0);
}
