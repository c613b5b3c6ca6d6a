//! Real keepers and holdings under crashes, pauses, elections and a network that delays and drops.
//!
//! The catalog is one map, and each leader sees it only while it leads.

mod faults;
mod scenarios;
mod writer;

use std::{collections::BTreeMap, time::Duration};

use mr_model::{BlockKey, BlockReport, ClusterId, Need, NodeId, Order, Reign, Session};

use self::writer::Put;
use crate::{Holdings, Keeper, Time};

const STEP: Duration = Duration::from_millis(250);
const DEAD_AFTER: Duration = Duration::from_secs(10);
const CLUSTER: ClusterId = ClusterId(7);
const DISK_BYTES: u64 = 1 << 20;

struct World {
    random: fastrand::Rng,
    now: Time,
    nodes: BTreeMap<NodeId, SimulatedNode>,
    /// The last one leads. The others may not know.
    leaders: Vec<Leader>,
    files: Vec<(BlockKey, u8)>,
    puts: Vec<Put>,
    network: Vec<(Time, Message)>,
    is_stormy: bool,
    fetches: usize,
    deletes: usize,
}

struct SimulatedNode {
    rack: String,
    is_leaving: bool,
    /// What is really there, and whether it is sound.
    disk: BTreeMap<BlockKey, bool>,
    holdings: Holdings,
    /// Crashed or paused until then.
    back_at: Time,
    leader: usize,
    /// The report that it waits to have answered, and for how long.
    awaited: Option<(u64, Time)>,
}

struct Leader {
    keeper: Keeper,
    outbox: BTreeMap<NodeId, Vec<Order>>,
    paused_until: Time,
}

enum Message {
    Report { from: NodeId, leader: usize, report: BlockReport },
    Answer { to: NodeId, sequence: u64, answer: Result<(), Session> },
    Order(NodeId, Order),
}

impl World {
    fn new(seed: u64, racks: &[&str]) -> Self {
        let (now, nodes, leaders, files, puts, network, fetches, deletes) = Default::default();
        let (random, is_stormy) = (fastrand::Rng::with_seed(seed), false);
        let mut world =
            Self { random, now, nodes, leaders, files, puts, network, is_stormy, fetches, deletes };
        world.elect();
        racks.iter().for_each(|rack| _ = world.join(rack));
        world
    }

    fn run(&mut self, time: Duration) {
        for _ in 0..time.div_duration_f64(STEP) as usize {
            self.now += STEP;
            if self.is_stormy {
                self.make_trouble();
            }
            self.advance_puts();
            self.send_reports();
            self.deliver();
            self.tick_leaders();
            for &(key, _) in &self.files {
                assert!(self.sound_copies(key) > 0, "a committed block is lost at {:?}", self.now);
            }
        }
    }

    fn join(&mut self, rack: &str) -> NodeId {
        let id = NodeId(self.nodes.keys().last().map_or(1, |last| last.0 + 1));
        let (rack, holdings) = (rack.into(), Holdings::new(CLUSTER, self.random.u64(..)));
        let (is_leaving, disk, back_at, leader, awaited) = Default::default();
        let node = SimulatedNode { rack, is_leaving, disk, holdings, back_at, leader, awaited };
        self.nodes.insert(id, node);
        self.tell_members();
        id
    }

    fn elect(&mut self) {
        let reign = Reign { cluster: CLUSTER, epoch: 0, term: self.leaders.len() as u64 + 1 };
        let keeper = Keeper::new(reign, DEAD_AFTER, self.now);
        self.leaders.push(Leader { keeper, outbox: BTreeMap::new(), paused_until: self.now });
        self.tell_members();
        let pinned = self.puts.iter().map(|put| put.key);
        let keys: Vec<_> = self.files.iter().map(|(key, _)| *key).chain(pinned).collect();
        keys.into_iter().for_each(|key| self.tell_need(key));
    }

    fn keeper(&mut self) -> &mut Keeper {
        &mut self.leaders.last_mut().unwrap().keeper
    }

    fn tell_members(&mut self) {
        let members = self.nodes.iter().map(|(&id, node)| (id, &*node.rack, node.is_leaving));
        self.leaders.last_mut().unwrap().keeper.set_members(members);
    }

    fn need(&self, key: BlockKey) -> Need {
        let pins = self.puts.iter().map(|put| (put.key, put.copies));
        let references = self.files.iter().copied().chain(pins).filter(|(other, _)| *other == key);
        let copies = references.map(|(_, copies)| copies).max().unwrap_or(0);
        Need { copies, is_committed: self.files.iter().any(|(other, _)| *other == key) }
    }

    fn tell_need(&mut self, key: BlockKey) {
        let need = self.need(key);
        self.keeper().set_need(key, need);
    }

    fn sound_copies(&self, key: BlockKey) -> usize {
        self.nodes.values().filter(|node| node.disk.get(&key) == Some(&true)).count()
    }

    fn is_up(&self, node: NodeId) -> bool {
        self.nodes.get(&node).is_some_and(|node| node.back_at <= self.now)
    }

    fn send(&mut self, message: Message) {
        let delay = match self.random.u8(..20) {
            _ if !self.is_stormy => 0,
            0 => return,
            1 | 2 => self.random.u64(..90_000),
            _ => self.random.u64(..500),
        };
        self.network.push((self.now + Duration::from_millis(delay), message));
    }

    fn send_reports(&mut self) {
        for from in Vec::from_iter(self.nodes.keys().copied()) {
            let node = self.nodes.get_mut(&from).unwrap();
            if node.back_at > self.now || node.awaited.is_some_and(|(_, until)| until > self.now) {
                continue;
            }
            // It may stay with a deposed leader for a long time.
            if !self.is_stormy || self.random.u8(..20) == 0 {
                node.leader = self.leaders.len() - 1;
            }
            let used: u64 = node.disk.keys().map(|key| key.bytes()).sum();
            let (leader, report) = (node.leader, node.holdings.report(DISK_BYTES - used));
            node.awaited = Some((report.sequence, self.now + Duration::from_secs(1)));
            self.send(Message::Report { from, leader, report });
        }
    }

    fn deliver(&mut self) {
        let now = self.now;
        let mut arrived: Vec<_> = self.network.extract_if(.., |(time, _)| *time <= now).collect();
        self.random.shuffle(&mut arrived);
        for (_, message) in arrived {
            match message {
                Message::Report { from, leader, report }
                    if self.leaders[leader].paused_until <= now =>
                {
                    let (leader, sequence) = (&mut self.leaders[leader], report.sequence);
                    let answer = leader.keeper.report(from, report, now);
                    let orders = leader.outbox.remove(&from).unwrap_or_default();
                    self.send(Message::Answer { to: from, sequence, answer });
                    orders.into_iter().for_each(|order| self.send(Message::Order(from, order)));
                }
                Message::Answer { to, sequence, answer } if self.is_up(to) => {
                    let node = self.nodes.get_mut(&to).unwrap();
                    match (node.awaited.take_if(|(awaited, _)| *awaited == sequence), answer) {
                        (None, _) => {}
                        (_, Ok(())) => node.holdings.acknowledge(),
                        (_, Err(session)) => node.holdings.start_over(session),
                    }
                }
                Message::Order(to, order) if self.is_up(to) => self.obey(to, order),
                _ => {}
            }
        }
    }

    fn obey(&mut self, id: NodeId, order: Order) {
        match order {
            Order::Check(key) => _ = self.check(id, key),
            Order::Fetch { key, from } => {
                self.fetches += 1;
                let mut sources = from.into_iter().filter(|&source| self.is_up(source));
                let sound = sources.find(|source| self.nodes[source].disk.get(&key) == Some(&true));
                if !self.check(id, key) && sound.is_some() {
                    self.write(id, key);
                }
            }
            Order::Delete { key, reign, generation } => {
                let node = self.nodes.get_mut(&id).unwrap();
                if node.holdings.may_delete(key, reign, generation) {
                    self.deletes += 1;
                    node.disk.remove(&key);
                    node.holdings.forget(key);
                }
                node.holdings.mention(key);
            }
        }
    }

    fn check(&mut self, id: NodeId, key: BlockKey) -> bool {
        let node = self.nodes.get_mut(&id).unwrap();
        match node.disk.get(&key) {
            Some(is_sound) => node.holdings.record(key, !is_sound),
            None => node.holdings.forget(key),
        }
        node.disk.get(&key) == Some(&true)
    }

    fn write(&mut self, id: NodeId, key: BlockKey) {
        let node = self.nodes.get_mut(&id).unwrap();
        node.disk.insert(key, true);
        node.holdings.record(key, false);
    }

    fn tick_leaders(&mut self) {
        let (now, last) = (self.now, self.leaders.len() - 1);
        for (index, leader) in self.leaders.iter_mut().enumerate().skip(last.saturating_sub(2)) {
            if leader.paused_until > now {
                continue;
            }
            let orders = leader.keeper.tick(now);
            assert!(orders.is_empty() || !leader.keeper.is_waiting_for_reports());
            // A deposed leader finds out when it tries to confirm its orders.
            for (node, order) in orders.into_iter().filter(|_| index == last) {
                leader.outbox.entry(node).or_default().push(order);
            }
        }
    }
}
