//! What nodes, clients and workers say to each other.

use mr_net::{
    Answer, decode, frame,
    protocol::{
        ClusterStatus, Instructions, JobView, List, Request, Shuffled, TaskNews, Whereabouts,
    },
};
use mr_plan::{Commands, Report, Task};
use serde::{Serialize, de::DeserializeOwned};

/// The plainest request of each type, where zeros or ones make one, and a few fuller ones.
pub fn samples() -> Vec<Vec<u8>> {
    let plainest = |kind: usize| {
        let filled = |(length, byte)| [vec![kind as u8], vec![byte; length]].concat();
        let mut attempts = (0..200).flat_map(|length| [(length, 0), (length, 1)]).map(filled);
        attempts.find(|body| decode::<Request>(body).is_ok())
    };
    let list = Request::from(List { path: "books/2024/a b".parse().unwrap(), depth: 2 });
    let declared = Report::Declared(Commands::default().declaration().unwrap());
    let fuller = [body(&list), body(&Answer::Ok(TaskNews::Done(Ok(declared))))];
    (0..Request::NAMES.len()).filter_map(plainest).chain(fuller).collect()
}

pub fn accepts(data: &[u8]) -> bool {
    let kinds: [fn(&[u8]) -> bool; 9] = [
        round_trips::<Request>,
        round_trips::<Task>,
        round_trips::<Answer<ClusterStatus>>,
        round_trips::<Answer<Instructions>>,
        round_trips::<Answer<JobView>>,
        round_trips::<Answer<Shuffled>>,
        round_trips::<Answer<TaskNews>>,
        round_trips::<Answer<Whereabouts>>,
        round_trips::<Answer<Vec<mr_model::Listed>>>,
    ];
    kinds.map(|is_kind| is_kind(data)).contains(&true)
}

/// Whatever is accepted can be passed on.
fn round_trips<T: Serialize + DeserializeOwned>(data: &[u8]) -> bool {
    let Ok(message) = decode::<T>(data) else { return false };
    let sent = body(&message);
    assert_eq!(body(&decode::<T>(&sent).unwrap()).len(), sent.len());
    true
}

fn body(message: &impl Serialize) -> Vec<u8> {
    frame(message).unwrap()[4..].into()
}
