//! Every request, aimed at one tenant's things by everyone else.

use std::{net::SocketAddr, time::Duration};

use bstr::ByteSlice;
use mr_model::*;
use mr_net::{Pass, protocol::*};
use mr_plan::{FileId, FileRef, Task};

use super::{
    Cluster,
    wire::{ask, login_of, nobody},
};

/// It is in the victim's content and in all its names.
const SECRET: &str = "victim";

/// What another tenant and a node get.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gets {
    Refused,
    /// An answer or a failure about the caller's own things.
    Heard,
}

pub struct Target {
    pub run: RunId,
    pub pass: Pass,
    pub node: Contact,
    pub profile: Profile,
}

/// A row for each request: what another tenant gets, and what a node does.
pub fn table(Target { run, pass, node, profile }: Target) -> Vec<(Request, Gets, Gets)> {
    use Gets::{Heard, Refused};
    let RunId { tenant, job, .. } = run;
    let (key, id) = (Outline::of(SECRET.as_bytes()).block.of(tenant), RequestId(7));
    let (path, file) = ("own".parse::<StorePath>().unwrap(), FileRef::unnamed(FileId(1), 1));
    let fetch = FetchShuffle {
        run,
        maps: vec![file.clone()],
        reducers: vec![0],
        count: 1,
        may_compress: false,
    };
    let stolen =
        Piece::File { path: path.clone(), owner: tenant, copies: 1, blocks: vec![key.block] };
    let blocks = BlockReport {
        session: Session::default(),
        sequence: 0,
        changes: vec![(key, None)],
        is_complete: false,
        free: 1,
    };
    let heartbeat =
        Heartbeat { pid: 1, boot: 1, edition: (9, 9), blocks, shelves: vec![(run, 1)], tasks: 1 };
    let task = Task::Compile { module: file };
    let (timeout, layout) = (Duration::from_secs(1), Layout::default());
    vec![
        (WhoLeads.into(), Heard, Heard),
        (Join { id, public_key: vec![1], profile: profile.clone() }.into(), Refused, Refused),
        (Renew.into(), Heard, Heard),
        (Raft { epoch: 9, message: vec![1].into() }.into(), Refused, Heard),
        (heartbeat.into(), Refused, Heard),
        (Announce { epoch: 0, leader: node }.into(), Refused, Heard),
        (Describe { profile, block_size: None, copies: None }.into(), Refused, Heard),
        (Status.into(), Refused, Refused),
        (Invite { life: timeout }.into(), Refused, Refused),
        (RemoveNode { node: node.id, is_forced: true }.into(), Refused, Refused),
        (Backup.into(), Refused, Refused),
        (GetDefaults.into(), Heard, Refused),
        (
            Apply { id, change: Change::Stage { lease: LeaseId(job.0), pieces: vec![stolen] } }
                .into(),
            Refused,
            Refused,
        ),
        (KeepLease(LeaseId(job.0)).into(), Heard, Refused),
        (List { path: StorePath::default(), depth: 9 }.into(), Heard, Refused),
        (Place { keys: vec![key], avoid: vec![] }.into(), Refused, Heard),
        (Locate { reader: tenant, keys: vec![key] }.into(), Refused, Heard),
        (Write { blocks: vec![(key, pass)], onward: vec![] }.into(), Refused, Heard),
        (Read { spans: vec![key.whole()] }.into(), Refused, Heard),
        (Check { keys: vec![key] }.into(), Refused, Heard),
        (
            SubmitJob { job, name: "own".into(), output: path, existing: Existing::Refuse }.into(),
            Heard,
            Refused,
        ),
        (ListJobs.into(), Heard, Refused),
        (
            WatchJob { job, patience: Duration::ZERO, logged: Default::default(), attempts: 9 }
                .into(),
            Heard,
            Refused,
        ),
        (CancelJob(job).into(), Heard, Refused),
        (RemoveJob(id, job).into(), Heard, Refused),
        (JobFiles { tenant, job, files: vec![FileId(u64::MAX)] }.into(), Refused, Heard),
        (
            RunTask { run, task, holders: vec![], timeout, layout, max_scratch: 1 }.into(),
            Refused,
            Heard,
        ),
        (StageOutput { id, run, pieces: vec![] }.into(), Refused, Heard),
        (Prefetch { holder: node.id, wanted: fetch.clone() }.into(), Refused, Heard),
        (Free { run, files: vec![FileId(1)] }.into(), Refused, Heard),
        (fetch.into(), Refused, Heard),
        (ListTenants.into(), Heard, Refused),
        (Audit { tenant: Some(SECRET.into()), count: 9 }.into(), Refused, Refused),
        (
            ChangeTenant { id, name: SECRET.into(), change: TenantChange::Restore }.into(),
            Refused,
            Refused,
        ),
    ]
}

impl Target {
    /// The same in every run.
    pub fn fixed() -> Self {
        let address: SocketAddr = "192.0.2.1:7470".parse().unwrap();
        Self {
            run: RunId { tenant: TenantId(2), job: JobId(3), term: 4 },
            pass: mr_net::decode(&[5; 33]).unwrap(),
            node: Contact { id: NodeId(1), address },
            profile: Profile {
                address,
                rack: "a".into(),
                data_dir: "d".into(),
                slots: 6,
                shared_cores: None,
                memory: 7,
                is_confined: true,
            },
        }
    }
}

#[test]
fn every_request_has_a_row() {
    assert_eq!(
        Vec::from_iter(table(Target::fixed()).iter().map(|row| row.0.name())),
        Request::NAMES
    );
}

#[test]
fn no_request_reaches_another_tenants_things() {
    let cluster = Cluster::new(1);
    let (victim, other, revoked) =
        (cluster.tenant(SECRET), cluster.tenant("other"), cluster.tenant("revoked"));
    cluster.mr("tenant revoke revoked").succeeds();
    victim.mr(&format!("fs put - mr:/{SECRET}")).stdin(SECRET).succeeds();
    let job =
        victim.case("spin").input("boom\n").args(&format!("--output mr:/{SECRET}-out")).detached();
    let invited = cluster.mr("cluster invite").succeeds().text().parse().unwrap();

    let (id, node_credentials, roster) =
        mr_node::NodeHome::membership(&cluster.leader().data).unwrap().unwrap();
    let mr_net::Role::Tenant(tenant, _) = login_of(&victim).identity().unwrap().role else {
        panic!()
    };
    let (node, key) = (cluster.leader().contact(), Outline::of(SECRET.as_bytes()).block.of(tenant));
    let run = RunId { tenant, job: JobId(u64::from_str_radix(&job, 16).unwrap()), term: 0 };
    let target = Target {
        run,
        pass: Pass::new(&roster, key),
        node,
        profile: roster.members[&id].profile.clone(),
    };

    let gets = |reply: &Result<_, String>| match reply {
        Err(refusal) if refusal.starts_with("not allowed") => Gets::Refused,
        _ => Gets::Heard,
    };
    for (request, as_other, as_node) in table(target) {
        let (name, reply) = (request.name(), ask(&login_of(&other), node, &request));
        assert_eq!(gets(&reply), as_other, "{name} as another tenant: {reply:?}");
        assert!(!reply.unwrap_or_else(String::into_bytes).contains_str(SECRET), "{name}");
        let reply = ask(&node_credentials, node, &request);
        assert_eq!(gets(&reply), as_node, "{name} as a node: {reply:?}");
        let as_invited =
            if matches!(name, "WhoLeads" | "Join") { Gets::Heard } else { Gets::Refused };
        assert_eq!(gets(&ask(&invited, node, &request)), as_invited, "{name} with an invitation");
        let refusal = ask(&login_of(&revoked), node, &request).unwrap_err();
        assert!(refusal.contains("revoked"), "{name} as a revoked tenant: {refusal}");
        let refusal = ask(&nobody(&cluster), node, &request).unwrap_err();
        assert!(refusal.contains("certificate"), "{name} as nobody: {refusal}");
    }
    victim.mr(&format!("fs cat mr:/{SECRET}")).succeeds().prints(SECRET);
    victim.mr("job status").arg(&job).succeeds().shows(["running"]);
    assert_eq!(cluster.json("cluster status")["nodes"].as_array().unwrap().len(), 1);

    // Whether or not the victim has it, the answer is the same.
    let guess = |content: &[u8]| {
        let spans = vec![Outline::of(content).block.of(tenant).whole()];
        ask(&login_of(&other), node, &Read { spans }.into())
    };
    assert_eq!(guess(SECRET.as_bytes()), guess(b"something else"));
}
