//! `mr cluster status`

use mr_client::Client;
use mr_model::Liveness;
use mr_net::protocol::{ClusterStatus, NodeStatus, Status};
use mr_plan::{Result, show_size};
use serde_json::{Value, json};

use crate::show::{self, listing, report};

pub async fn show(client: &Client, json: bool) -> Result<()> {
    let status = client.ask(Status).await?;
    report(json, &to_json(&status), || text(&status))
}

pub fn to_json(status: &ClusterStatus) -> Value {
    let ClusterStatus { cluster, leader, defaults, health, nodes } = status;
    let node = |node: &NodeStatus| {
        let profile = &node.member.profile;
        json!({
            "id": node.id,
            "pid": node.pid,
            "data_dir": profile.data_dir,
            "state": state(node),
            "role": role(status, node),
            "address": profile.address.to_string(),
            "rack": profile.rack,
            "slots": profile.slots,
            "tasks": node.tasks,
            "memory": profile.memory,
            "confined": profile.is_confined,
            "blocks": node.blocks,
            "bytes": node.bytes,
            "scratch_bytes": node.scratch,
            "free_bytes": node.free,
        })
    };
    json!({
        "cluster": cluster.to_string(),
        "leader": leader,
        "block_size": defaults.block_size,
        "copies": defaults.copies,
        "blocks": health.blocks,
        "short_blocks": health.short_of_copies,
        "missing_blocks": health.missing,
        "waiting_for_reports": health.is_waiting_for_reports,
        "nodes": Vec::from_iter(nodes.iter().map(node)),
    })
}

pub fn text(status: &ClusterStatus) -> String {
    let row = |node: &NodeStatus| {
        let profile = &node.member.profile;
        vec![
            node.id.to_string(),
            profile.address.to_string(),
            profile.rack.clone(),
            state(node).into(),
            role(status, node).into(),
            format!("{}/{}", node.tasks, profile.slots),
            node.blocks.to_string(),
            show_size(node.bytes).to_string(),
            show_size(node.free).to_string(),
        ]
    };
    let unconfined = status.nodes.iter().filter(|node| !node.member.profile.is_confined);
    let note = |node: &NodeStatus| {
        format!(
            "note: node {} cannot confine its workers, so it runs only the admin's tasks\n",
            node.id
        )
    };
    let health = status.health;
    format!(
        "{}cluster {}: {}, {} short of copies, {} missing{}\n{}",
        listing(
            "NODE,ADDRESS,RACK,STATE,ROLE,TASKS,BLOCKS,USED,FREE",
            status.nodes.iter().map(row)
        ),
        status.cluster,
        show::count(health.blocks, "block"),
        health.short_of_copies,
        health.missing,
        if health.is_waiting_for_reports {
            "; the leader has yet to hear from every node"
        } else {
            ""
        },
        String::from_iter(unconfined.map(note)),
    )
}

/// Whether all the seats that the live nodes can fill have been taken.
pub fn has_its_voters(status: &ClusterStatus) -> bool {
    let live = status.nodes.iter().filter(|node| node.liveness == Liveness::Live);
    let staying = live.filter(|node| !node.member.is_leaving).count();
    let voters = status.nodes.iter().filter(|node| node.is_voter).count();
    voters + 1 >= staying.min(5) && (voters % 2 == 1 || voters >= staying)
}

fn state(node: &NodeStatus) -> &'static str {
    match node.liveness {
        Liveness::Live if node.member.is_leaving => "leaving",
        Liveness::Live => "live",
        Liveness::Silent => "silent",
        Liveness::Dead => "dead",
    }
}

fn role(status: &ClusterStatus, node: &NodeStatus) -> &'static str {
    match node.is_voter {
        _ if node.id == status.leader => "leader",
        true => "voter",
        false => "member",
    }
}
