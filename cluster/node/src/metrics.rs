//! `/metrics` and `/health`. They take no login, so they name no tenant, file or job.

use std::{
    collections::BTreeMap,
    fmt::{Display, Write},
    sync::{Arc, Mutex},
    time::Duration,
};

use mr_client::blocking;
use mr_http::{Request, Response, Server, StatusCode};
use mr_model::{JobState, Liveness, Traffic};
use mr_net::protocol::{ClusterStatus, NodeStatus};
use mr_plan::Failure;

use crate::{Node, locked};

/// Longer than an election takes.
const HEALTHY_FOR: Duration = Duration::from_secs(5);

/// What has happened since the node started.
#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

#[derive(Default, Clone)]
struct Counts {
    tasks_succeeded: u64,
    tasks_failed: u64,
    traffic: Traffic,
    jobs_ended: BTreeMap<&'static str, u64>,
}

/// Prometheus's text format.
#[derive(Default)]
struct Exposition(String);

pub async fn serve(node: Arc<Node>, server: Server) -> Failure {
    tracing::info!(address = %server.address, "serving metrics");
    server.serve(move |request| answer(node.clone(), request)).await
}

impl Metrics {
    pub fn task_ended(&self, has_succeeded: bool) {
        let counts = &mut *locked(&self.0);
        counts.tasks_succeeded += u64::from(has_succeeded);
        counts.tasks_failed += u64::from(!has_succeeded);
    }

    pub fn moved(&self, traffic: Traffic) {
        locked(&self.0).traffic += traffic;
    }

    pub fn job_ended(&self, state: &JobState) {
        *locked(&self.0).jobs_ended.entry(state.name()).or_default() += 1;
    }
}

async fn answer(node: Arc<Node>, request: Request) -> Response {
    match request.uri.path() {
        "/health" if node.has_heard_within(HEALTHY_FOR) => Response::line(StatusCode::OK, "ok"),
        "/health" => Response::line(StatusCode::SERVICE_UNAVAILABLE, "no leader answers this node"),
        "/metrics" => {
            let mut out = Exposition::default();
            of_node(&node, &mut out).await;
            of_work(&locked(&node.metrics.0).clone(), &mut out);
            if let Ok(leader) = node.leader()
                && let Ok(status) = leader.status().await
            {
                let jobs = leader.state(|state| {
                    state.tenants.values().map(|tenant| tenant.jobs.running().count()).sum()
                });
                of_cluster(&status, jobs, &mut out);
            }
            Response::new(StatusCode::OK, "text/plain; version=0.0.4", out.0)
        }
        _ => Response::line(StatusCode::NOT_FOUND, "there are /metrics and /health"),
    }
}

async fn of_node(node: &Arc<Node>, out: &mut Exposition) {
    let (id, version) = (node.id(), env!("CARGO_PKG_VERSION"));
    let cluster = node.credentials.cluster();
    let labels = format!(r#"{{cluster="{cluster}",node="{id}",version="{version}"}}"#);
    out.family("node_info", "Which node this is.", [(labels, 1)]);
    out.one(
        "node_healthy",
        "Whether a leader answers it.",
        u8::from(node.has_heard_within(HEALTHY_FOR)),
    );
    out.one("node_leader", "Whether it leads.", u8::from(node.leader().is_ok()));

    let slots = node.roster().members.get(&id).map_or(0, |member| member.profile.slots);
    out.one("node_slots", "Tasks that it can run at once.", slots);
    out.one("node_running_tasks", "Tasks that it runs.", node.tasks.running());
    let scratch: u64 = node.tasks.shelves().iter().map(|(_, bytes)| bytes).sum();
    out.one("node_scratch_bytes", "Its temporary files.", scratch);
    let store = node.store.clone();
    out.one("node_free_bytes", "Its room for blocks.", blocking(move || store.free()).await);
}

fn of_work(counts: &Counts, out: &mut Exposition) {
    let tasks = [("succeeded", counts.tasks_succeeded), ("failed", counts.tasks_failed)];
    out.by("state", "node_tasks_total", "Tasks that it has run to their end.", tasks);
    let Traffic { input_local, input_moved, shuffle_moved, code_moved } = counts.traffic;
    out.one("node_local_input_bytes_total", "Input read from its own disks.", input_local);
    let moved = [("input", input_moved), ("shuffle", shuffle_moved), ("code", code_moved)];
    out.by("kind", "node_moved_bytes_total", "What its tasks got from other nodes.", moved);
    let jobs = ["succeeded", "failed", "cancelled"]
        .map(|state| (state, counts.jobs_ended.get(state).copied().unwrap_or(0)));
    out.by("state", "node_jobs_total", "Jobs that have ended while it led.", jobs);
}

fn of_cluster(
    ClusterStatus { nodes, health, .. }: &ClusterStatus,
    jobs: usize,
    out: &mut Exposition,
) {
    let states = [("live", Liveness::Live), ("silent", Liveness::Silent), ("dead", Liveness::Dead)];
    let count = |wanted| nodes.iter().filter(|node| node.liveness == wanted).count();
    out.by("state", "cluster_nodes", "Members.", states.map(|(name, state)| (name, count(state))));
    out.one("cluster_running_jobs", "Jobs that have not ended.", jobs);
    let stored = nodes.iter().map(|NodeStatus { id, bytes, .. }| (id, bytes));
    out.by("node", "cluster_stored_bytes", "The copies on each node.", stored);
    out.one("cluster_blocks", "Distinct blocks.", health.blocks);
    out.one("cluster_short_blocks", "Blocks with too few copies.", health.short_of_copies);
    out.one("cluster_missing_blocks", "Blocks with no copy.", health.missing);
}

impl Exposition {
    fn one(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, help, [(String::new(), value)]);
    }

    /// The labels are names that `mr` has chosen, or numbers, so none needs escaping.
    fn by(
        &mut self,
        label: &str,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) {
        let labelled = |(which, value)| (format!(r#"{{{label}="{which}"}}"#), value);
        self.family(name, help, samples.into_iter().map(labelled));
    }

    fn family(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (String, impl Display)>,
    ) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(self.0, "# HELP mr_{name} {help}\n# TYPE mr_{name} {kind}");
        for (labels, value) in samples {
            let _ = writeln!(self.0, "mr_{name}{labels} {value}");
        }
    }
}
