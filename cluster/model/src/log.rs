//! What a job's tasks have logged.

use serde::{Deserialize, Serialize};

/// A new leader has only what the finished steps logged, and goes on from there.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct JobLog {
    pub text: String,
    /// The term of the leader that has kept it, and the length at which that one took over.
    pub taken_over: Bookmark,
}

/// How far a reader has come, in the log as the leader of `term` had it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub term: u64,
    pub offset: usize,
}

impl JobLog {
    /// Says so once when it reaches `limit`.
    pub fn append(&mut self, more: &str, limit: usize) {
        if let Some(room) = limit.checked_sub(self.text.len()) {
            self.text += &more[..more.floor_char_boundary(room)];
            if more.len() > room {
                self.text += "\n(the rest of this job's log is dropped)\n";
            }
        }
    }

    /// What a reader has not seen, and where that leaves it. One that has missed a whole term may
    /// skip some of its lines.
    pub fn since(&self, read: Bookmark) -> (String, Bookmark) {
        let Bookmark { term, offset: inherited } = self.taken_over;
        // A leader that has yet to read the journal has no term here.
        if term == 0 && read.term > 0 {
            return (String::new(), read);
        }
        let start = if term == read.term { read.offset } else { read.offset.min(inherited) };
        let unseen = &self.text[self.text.floor_char_boundary(start)..];
        (unseen.into(), Bookmark { term, offset: self.text.len() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_misses_nothing_that_a_new_leader_logs() {
        let log = |text: &str, term, offset| JobLog {
            text: text.into(),
            taken_over: Bookmark { term, offset },
        };
        let (_, read) = log("done\nhalf of a step\n", 2, 0).since(Bookmark::default());
        assert_eq!(JobLog::default().since(read), (String::new(), read));
        let (news, read) = log("done\nagain\n", 3, 5).since(read);
        assert_eq!(news, "again\n");
        assert_eq!(log("done\nagain\nend\n", 3, 5).since(read).0, "end\n");
    }
}
