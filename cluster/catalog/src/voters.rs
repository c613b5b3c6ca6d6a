//! Which nodes should vote.

use std::{cmp::Reverse, collections::BTreeSet};

use mr_model::{Liveness, NodeId, Roster};

/// One, three or five, on as many racks as there are. A voter keeps its seat unless it is leaving,
/// or is dead and a live node can take over. The seats never get fewer because nodes have died.
pub fn choose_voters(
    roster: &Roster,
    current: &BTreeSet<NodeId>,
    liveness: impl Fn(NodeId) -> Liveness,
) -> BTreeSet<NodeId> {
    let staying =
        || roster.members.iter().filter(|(_, member)| !member.is_leaving).map(|(id, _)| *id);
    let is_fit = |id: &NodeId| match liveness(*id) {
        Liveness::Live => true,
        Liveness::Silent => current.contains(id),
        Liveness::Dead => false,
    };
    let odd = |count: usize| count.clamp(1, 5).saturating_sub(1) / 2 * 2 + 1;
    let seats = odd(staying().filter(is_fit).count().max(current.len()).min(staying().count()));

    let mut candidates: Vec<_> =
        staying().filter(|id| is_fit(id) || current.contains(id)).collect();
    let mut voters = BTreeSet::new();
    let rack = |id: &NodeId| &roster.members[id].profile.rack;
    while voters.len() < seats && !candidates.is_empty() {
        candidates.sort_by_key(|id| {
            let rack_mates = voters.iter().filter(|voter| rack(voter) == rack(id)).count();
            (is_fit(id), current.contains(id), Reverse(rack_mates), Reverse(*id))
        });
        voters.extend(candidates.pop());
    }
    if voters.iter().any(is_fit) { voters } else { current.clone() }
}

#[cfg(test)]
mod tests {
    use mr_model::{Member, Profile};

    use super::*;

    /// A letter for each node: its rack, `-` if it is leaving, `x` if dead and `?` if silent.
    fn voters(nodes: &str, current: &[u64]) -> Vec<u64> {
        let member = |letter: char| {
            let (address, rack) = (([127, 0, 0, 1], 1).into(), letter.into());
            let profile = Profile {
                address,
                rack,
                data_dir: String::new(),
                slots: 1,
                shared_cores: None,
                memory: 1,
                is_confined: true,
            };
            Member { profile, is_leaving: letter == '-' }
        };
        let members = (1..).map(NodeId).zip(nodes.chars().map(member)).collect();
        let liveness = |id: NodeId| match nodes.as_bytes()[id.0 as usize - 1] {
            b'x' => Liveness::Dead,
            b'?' => Liveness::Silent,
            _ => Liveness::Live,
        };
        let (roster, current) = (Roster { members, ..Roster::default() }, current.iter().copied());
        let chosen = choose_voters(&roster, &current.map(NodeId).collect(), liveness);
        chosen.into_iter().map(|id| id.0).collect()
    }

    #[test]
    fn seats_follow_the_nodes() {
        assert_eq!(voters("aa", &[2]), [2]);
        assert_eq!(voters("aa?", &[1]), [1]);
        assert_eq!(voters("aaab", &[1]), [1, 2, 4]);
        assert_eq!(voters("aaaaaaa", &[2, 3, 7]), [1, 2, 3, 4, 7]);
        assert_eq!(voters("a-a", &[1, 2, 3]), [1]);
        assert_eq!(voters("-a", &[1]), [2]);
        assert_eq!(voters("-x", &[1]), [1]);
    }

    #[test]
    fn a_dead_voter_is_replaced_but_its_seat_stays() {
        assert_eq!(voters("a?aa", &[1, 2, 3]), [1, 2, 3]);
        assert_eq!(voters("axaa", &[1, 2, 3]), [1, 3, 4]);
        assert_eq!(voters("axa", &[1, 2, 3]), [1, 2, 3]);
    }
}
