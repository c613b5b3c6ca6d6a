//! The links are shuffled once, to the pages that they point at. From then on an iteration is one
//! pass of mappers, and all that moves is eight bytes a page, broadcast to every task.

mod graph;

use graph::Graph;
use mr::Broadcast;
use mr::prelude::*;

const DAMPING: f64 = 0.85;

/// Shares of rank are whole multiples of this, so that their sum does not depend on their order.
const UNIT: f64 = 1.0 / (1_u64 << 62) as f64;

/// Ranks pages, given lines of `page<->link,link`.
#[mr::main]
fn main(
    job: &Job,
    /// How many iterations to run: by default 10, or at most 1000 with a tolerance.
    iterations: Option<u32>,
    /// Stop once an iteration changes the ranks by less than this in all.
    tolerance: Option<f64>,
) -> Result<()> {
    let graph = graph::invert(job.key_values());
    let pages = graph.counter("pages") as f64;

    let mut ranks = Ranks { base: 1.0 / pages, shares: None };
    for _ in 0..iterations.unwrap_or(if tolerance.is_some() { 1000 } else { 10 }) {
        let before = ranks;
        ranks = iterate(&graph, pages, before.clone());
        if tolerance.is_some_and(|tolerance| change(&graph, before, ranks.clone()) < tolerance) {
            break;
        }
    }
    let ranked = graph.map(move |(page, (_, _, sources)), out| out.emit(page, ranks.of(sources)));
    ranked.name("ranks").columns(["page", "rank"]).publish()
}

/// Each page divides its rank among its links, or among all pages if it has none.
fn iterate(graph: &Graph, pages: f64, ranks: Ranks) -> Ranks {
    let shares = graph.map(move |(_, (id, links, sources)), out| match links {
        0 => mr::add("unlinked", ranks.of(sources)),
        _ => out.emit(id, (ranks.of(sources) / links as f64 / UNIT).round() as i64),
    });
    let shares = shares.name("iterate");
    let base = (1.0 - DAMPING + DAMPING * shares.total("unlinked")) / pages;
    Ranks { base, shares: Some(shares.broadcast()) }
}

fn change(graph: &Graph, before: Ranks, after: Ranks) -> f64 {
    let compared = graph.for_each(move |(_, (_, _, sources))| {
        mr::add("change", (after.of(sources) - before.of(sources)).abs());
    });
    compared.name("compare").total("change")
}

/// What it takes to work out any page's rank.
#[derive(Clone)]
struct Ranks {
    /// What each page has without any link to it.
    base: f64,
    shares: Option<Broadcast<Shares>>,
}

impl Ranks {
    fn of(&self, sources: &[u8]) -> f64 {
        let Some(Shares(shares)) = self.shares.as_deref() else { return self.base };
        let received: i64 = graph::ids(sources).map(|id| shares[id]).sum();
        self.base + DAMPING * received as f64 * UNIT
    }
}

/// By page id, what that page passes along each of its links.
struct Shares(Vec<i64>);

impl FromIterator<(i64, i64)> for Shares {
    fn from_iter<I: IntoIterator<Item = (i64, i64)>>(rows: I) -> Self {
        let mut shares = Vec::new();
        for (id, share) in rows {
            shares.resize(shares.len().max(id as usize + 1), 0);
            shares[id as usize] = share;
        }
        Self(shares)
    }
}
