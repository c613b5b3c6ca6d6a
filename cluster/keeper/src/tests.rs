//! Large blocks, on nodes that report and never get their orders.

use std::{ops::Range, time::Duration};

use mr_model::{Block, BlockKey, Need, NodeId, Order, Reign, TenantId};

use crate::{Holdings, Keeper, PATIENCE};

struct Cluster {
    keeper: Keeper,
    nodes: [Holdings; 3],
}

fn key(number: u16) -> BlockKey {
    let mut hash = [0; 32];
    hash[..2].copy_from_slice(&number.to_be_bytes());
    Block { hash, len: 64 << 20 }.of(TenantId::ADMIN)
}

impl Cluster {
    fn new() -> Self {
        let mut keeper = Keeper::new(Reign::default(), PATIENCE, Duration::ZERO);
        keeper.set_members([0, 1, 2].map(|id| (NodeId(id), "rack", false)));
        let nodes = [0; 3].map(|boot| Holdings::new(Default::default(), boot));
        let mut cluster = Self { keeper, nodes };
        for (number, holdings) in (1..).zip(&mut cluster.nodes) {
            holdings.start_over(mr_model::Session { reign: Reign::default(), number });
        }
        cluster
    }

    /// Blocks that are on the first `holders` nodes.
    fn store(&mut self, blocks: Range<u16>, holders: usize, copies: u8) {
        for key in blocks.map(key) {
            self.nodes[..holders].iter_mut().for_each(|node| node.record(key, false));
            self.keeper.set_need(key, Need { copies, is_committed: true });
        }
    }

    /// Returns the orders of that time.
    fn run(&mut self, seconds: u64) -> Vec<Order> {
        let second = |_| {
            let now = self.keeper.now + Duration::from_secs(1);
            for (id, node) in (0..).map(NodeId).zip(&mut self.nodes) {
                self.keeper.report(id, node.report(1 << 40), now).unwrap();
                node.acknowledge();
            }
            self.keeper.tick(now).into_iter().map(|(_, order)| order)
        };
        (0..seconds).flat_map(second).collect()
    }
}

#[test]
fn a_large_trim_is_checked_a_little_at_a_time() {
    let mut cluster = Cluster::new();
    cluster.store(0..1000, 3, 2);
    let checks = cluster.run(10);
    assert!(checks.iter().all(|order| matches!(order, Order::Check(_))));
    assert_eq!((checks.len(), cluster.run(PATIENCE.as_secs()).len()), (2 * 4, 2 * 4));
}

#[test]
fn space_comes_back_during_a_long_repair() {
    let mut cluster = Cluster::new();
    cluster.store(0..1000, 2, 3);
    cluster.store(1000..1001, 3, 0);
    let deletes = cluster.run(10).into_iter().filter(|order| matches!(order, Order::Delete { .. }));
    assert_eq!(deletes.count(), 3);
}

#[test]
fn lost_orders_do_not_hold_up_more_urgent_repairs_for_ever() {
    let mut cluster = Cluster::new();
    cluster.store(1000..1004, 2, 3);
    assert_eq!(cluster.run(1).len(), 4);
    cluster.store(0..1000, 2, 3);
    assert_eq!(cluster.run(10), []);
    assert_eq!(cluster.run(PATIENCE.as_secs()).len(), 4);
}
