//! What the audit log says of each command.

use mr_model::{Change, JobState, TenantChange, Terms};

use super::{Command, JobChange, Tenant};

/// `None` for what is routine, or changes nothing that anyone sees.
pub fn describe(command: &Command, tenant: &Tenant) -> Option<String> {
    Some(match command {
        Command::Files(change) => match change {
            Change::Commit(lease) => format!("put {}", tenant.files.leases.get(lease)?.describe()),
            Change::MakeFolder(path) => format!("made the folder {path}"),
            Change::Move { from, to, .. } => format!("moved {from} to {to}"),
            Change::Remove { path, .. } => format!("removed {path}"),
            Change::SetCopies { path, copies } => format!("set the copies of {path} to {copies}"),
            Change::Begin { .. } | Change::Stage { .. } | Change::Release(_) => return None,
        },
        Command::Job(id, change) => match change {
            JobChange::Submit { name, output, .. } => {
                format!("submitted job {id} ({name}) with the output {output}")
            }
            JobChange::End(_, JobState::Cancelled) => format!("cancelled job {id}"),
            JobChange::Remove => format!("removed job {id}"),
            _ => return None,
        },
        Command::Tenant(name, change) => match change {
            TenantChange::Add(_, terms) => format!("added tenant {name}{}", list(terms)),
            TenantChange::Set(terms) => format!("changed tenant {name}{}", list(terms)),
            TenantChange::Revoke => format!("revoked tenant {name}"),
            TenantChange::Restore => format!("made a token for tenant {name}"),
            TenantChange::Delete => format!("deleted tenant {name} and its files"),
            TenantChange::Share(path) => format!("shared {path} with {name}"),
            TenantChange::Unshare(path) => format!("stopped sharing {path} with {name}"),
        },
        Command::Join(profile) => format!("let in a node at {}", profile.address),
        Command::Drain(node) => format!("began to drain node {node}"),
        Command::Remove(node) => format!("removed node {node}"),
        Command::Note(deed) => deed.clone(),
        Command::Describe(..) | Command::SetDefaults(_) | Command::Spend(_) => return None,
    })
}

fn list(terms: &Terms) -> String {
    let quotas =
        terms.quotas.iter().map(|(quota, amount)| format!(", {quota} {}", quota.show(*amount)));
    terms.weight.map(|weight| format!(", weight {weight}")).into_iter().chain(quotas).collect()
}
