use std::{assert_matches, collections::BTreeMap};

use mr_model::{
    Block, Change, Existing, JobId, JobState, LeaseId, Piece, RequestId, StorePath, TenantChange,
    TenantId, Timestamp, limits,
};
use mr_plan::Result;

use super::{Applied, Command, JobChange, Needs, Proposal, State};

const ADA: TenantId = TenantId(1);

struct Fixture {
    state: State,
    needs: Needs,
    requests: u64,
}

fn path(text: &str) -> StorePath {
    text.parse().unwrap()
}

fn block(content: u8) -> Block {
    Block { hash: [content; 32], len: 10 }
}

fn file(name: &str, content: u8) -> Piece {
    Piece::File {
        path: path(name),
        owner: TenantId::ADMIN,
        copies: 3,
        blocks: vec![block(content)],
    }
}

impl Fixture {
    fn new() -> Self {
        let state = State::new().unwrap();
        Self { needs: state.needs(), state, requests: 0 }
    }

    fn propose(&mut self, tenant: TenantId, command: Command) -> Result<Applied> {
        self.requests += 1;
        let id = RequestId(self.requests);
        self.state.apply(Proposal { id, tenant, time: Timestamp(0), command }, &mut self.needs)
    }

    fn apply(&mut self, change: Change) -> Result<Applied> {
        self.propose(TenantId::ADMIN, Command::Files(change))
    }

    fn change_ada(&mut self, change: TenantChange) {
        self.propose(TenantId::ADMIN, Command::Tenant("ada".into(), change)).unwrap();
    }

    fn stage(&mut self, existing: Existing, pieces: Vec<Piece>) -> Result<LeaseId> {
        let lease = LeaseId(self.requests);
        self.apply(Change::Begin { lease, folder: path(""), existing })?;
        self.apply(Change::Stage { lease, pieces }).map(|_| lease)
    }

    fn put(&mut self, existing: Existing, pieces: Vec<Piece>) -> Result<Applied> {
        let lease = self.stage(existing, pieces)?;
        self.apply(Change::Commit(lease))
    }

    /// Each file, and the content of its blocks.
    fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let listed = self.state.tenants[&TenantId::ADMIN].files.root.list(path(""), u8::MAX);
        let contents = |blocks: Vec<Block>| blocks.iter().map(|block| block.hash[0]).collect();
        listed
            .filter_map(|one| Some((one.path.as_str().into(), contents(one.file?.blocks))))
            .collect()
    }

    fn copies(&self, content: u8) -> u8 {
        self.needs.of(block(content).of(TenantId::ADMIN)).copies
    }
}

#[test]
fn a_job_does_not_overwrite_other_files_that_came_while_it_ran() {
    let mut catalog = Fixture::new();
    let job = JobId(catalog.stage(Existing::Replace, vec![]).unwrap().0);
    let submit =
        JobChange::Submit { name: "j".into(), output: path("out"), existing: Existing::Replace };
    catalog.propose(TenantId::ADMIN, Command::Job(job, submit)).unwrap();
    catalog.put(Existing::Refuse, vec![file("out/notes", 1)]).unwrap();
    let end = JobChange::End(vec![], JobState::Succeeded);
    catalog.propose(TenantId::ADMIN, Command::Job(job, end)).unwrap();
    let state = &catalog.state.tenants[&TenantId::ADMIN].jobs.get(job).unwrap().record.state;
    assert_matches!(state, JobState::Failed { message, .. } if message.contains("not the result"));
    assert_eq!(catalog.files()["out/notes"], [1]);
}

#[test]
fn what_is_staged_is_pinned_but_unseen_and_cannot_commit_once_released() {
    let mut catalog = Fixture::new();
    let lease = catalog.stage(Existing::Refuse, vec![file("d/a", 1)]).unwrap();
    assert_eq!((catalog.files().len(), catalog.copies(1)), (0, 3));
    catalog.apply(Change::Release(lease)).unwrap();
    assert!(catalog.apply(Change::Commit(lease)).unwrap_err().message.contains("lapsed"));
    assert_eq!((catalog.files().len(), catalog.copies(1)), (0, 0));
}

#[test]
fn a_request_that_is_sent_again_takes_effect_once() {
    let mut catalog = Fixture::new();
    let lease = catalog.stage(Existing::Refuse, vec![]).unwrap();
    for change in [Change::Stage { lease, pieces: vec![file("a", 1)] }, Change::Commit(lease)] {
        catalog.apply(change.clone()).unwrap();
        catalog.requests -= 1;
        catalog.apply(change).unwrap();
    }
    assert_eq!(catalog.files(), [("a".into(), vec![1])].into());
}

#[test]
fn a_put_that_is_resumed_frees_what_the_cut_one_pinned() {
    let mut catalog = Fixture::new();
    catalog.stage(Existing::Refuse, vec![file("a", 1)]).unwrap();
    catalog.stage(Existing::Refuse, vec![file("b", 2)]).unwrap();
    catalog.put(Existing::Refuse, vec![file("a", 3)]).unwrap();
    assert_eq!([1, 2, 3].map(|content| catalog.copies(content)), [0, 3, 3]);
}

#[test]
fn each_tenant_has_only_so_many_unfinished_puts() {
    let mut catalog = Fixture::new();
    catalog.change_ada(TenantChange::Add(ADA, Default::default()));
    let leases = [(); limits::LEASES].map(|()| catalog.stage(Existing::Refuse, vec![]).unwrap());
    let refusal = catalog.stage(Existing::Refuse, vec![]).unwrap_err();
    assert_eq!(refusal.message, "a tenant may have 1000 unfinished puts");

    let begin = Change::Begin { lease: leases[0], folder: path(""), existing: Existing::Refuse };
    catalog.propose(ADA, Command::Files(begin)).unwrap();
    catalog.apply(Change::Release(leases[0])).unwrap();
    catalog.stage(Existing::Refuse, vec![]).unwrap();
}

#[test]
fn nothing_is_kept_of_a_deleted_tenant() {
    let mut catalog = Fixture::new();
    catalog.change_ada(TenantChange::Add(ADA, Default::default()));
    catalog.propose(ADA, Command::Files(Change::MakeFolder(path("a")))).unwrap();
    catalog.change_ada(TenantChange::Delete);
    assert_eq!(catalog.needs.stored_by(ADA), Default::default());
    assert!(!format!("{:?}", catalog.state).contains(&format!("{ADA:?}")));
}

#[test]
fn only_the_folders_written_to_are_replaced() {
    let mut catalog = Fixture::new();
    let old = ["o/_rejects.jsonl", "o/day/1/p0", "o/day/1/p1", "o/day/2/p0", "o/p0"];
    catalog.put(Existing::Refuse, old.map(|name| file(name, 1)).into()).unwrap();
    catalog.put(Existing::ReplaceWritten, vec![file("o/_new", 2), file("o/day/1/p0", 2)]).unwrap();
    let kept = [("o/_new", 2), ("o/day/1/p0", 2), ("o/day/2/p0", 1), ("o/p0", 1)];
    assert_eq!(catalog.files(), kept.map(|(name, content)| (name.into(), vec![content])).into());
}

#[test]
fn a_move_cannot_make_a_path_too_deep() {
    let mut catalog = Fixture::new();
    catalog.put(Existing::Refuse, vec![file(&["a"; 128].join("/"), 1)]).unwrap();
    let deeper = Change::Move { from: path("a"), to: path("b/a"), existing: Existing::Refuse };
    assert!(catalog.apply(deeper).unwrap_err().message.contains("128 names"));
}

#[test]
fn a_failed_change_leaves_the_files_alone_and_needs_always_follow_from_them() {
    for seed in 0..100 {
        let (mut random, mut catalog) = (fastrand::Rng::with_seed(seed), Fixture::new());
        for _ in 0..100 {
            let mut name =
                || (0..random.u8(1..4)).map(|_| ["/a", "/b"][random.usize(..2)]).collect();
            let (one, other): (String, String) = (name(), name());
            let all = [Existing::Refuse, Existing::Replace, Existing::ReplaceWritten];
            let existing = all[random.usize(..3)];
            let pieces = vec![file(&one, random.u8(..6)), file(&other, random.u8(..6))];
            let before = catalog.state.tenants[&TenantId::ADMIN].files.root.clone();
            let result = match random.u8(..6) {
                0 => catalog.stage(existing, pieces).map(|_| Applied::Done),
                1 | 2 => catalog.put(existing, pieces),
                3 => catalog.apply(Change::Move { from: path(&one), to: path(&other), existing }),
                4 => {
                    catalog.apply(Change::Remove { path: path(&one), is_recursive: random.bool() })
                }
                _ => catalog.apply(Change::SetCopies { path: path(&one), copies: random.u8(..5) }),
            };
            assert!(result.is_ok() || before == catalog.state.tenants[&TenantId::ADMIN].files.root);
            let recounted = catalog.state.needs();
            assert_eq!(
                catalog.needs.stored_by(TenantId::ADMIN),
                recounted.stored_by(TenantId::ADMIN)
            );
            for key in (0..6).map(|content| block(content).of(TenantId::ADMIN)) {
                assert_eq!(catalog.needs.of(key), recounted.of(key), "seed {seed}");
            }
        }
    }
}
