use std::time::Duration;

use mr_model::{BlockKey, Roster, Timestamp};
use serde::{Deserialize, Serialize};

/// The leader's word that a block is pinned, and so paid for. A node takes no block without one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    expires: Timestamp,
    seal: [u8; blake3::OUT_LEN],
}

impl Pass {
    /// Long enough for clocks that disagree.
    const LIFE: Duration = Duration::from_secs(6 * 60 * 60);

    pub fn new(roster: &Roster, key: BlockKey) -> Self {
        let expires = Timestamp::now().plus(Self::LIFE);
        Self { expires, seal: seal(roster, key, expires).into() }
    }

    pub fn is_for(&self, roster: &Roster, key: BlockKey) -> bool {
        seal(roster, key, self.expires) == self.seal && Timestamp::now() < self.expires
    }
}

fn seal(roster: &Roster, key: BlockKey, expires: Timestamp) -> blake3::Hash {
    let terms = postcard::to_vec(&(key, expires)).expect("they are plain data");
    blake3::keyed_hash(&roster.pass_key.0, &terms)
}
