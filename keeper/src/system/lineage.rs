//! Telling which processes are ours on a system that hands orphans to `init`. It makes no system calls.

use std::collections::BTreeSet;
use std::mem;

/// One process as it was when looked at.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub pid: i32,
    /// Never reused while the system is up.
    pub born: u64,
    /// That of the process that forked it, even when that one is gone.
    pub parent_born: u64,
    /// A dead process has none.
    pub session: Option<i32>,
}

pub struct Lineage {
    root: u64,
    members: Vec<Sighting>,
    /// Those of the look before. A member may fork after the system has been listed, and die before it is read.
    earlier: Vec<Sighting>,
}

impl Lineage {
    /// The descendants of the process born as `root`, which leads a session of its own.
    pub fn new(root: u64) -> Self {
        Self { root, members: Vec::new(), earlier: Vec::new() }
    }

    pub fn members(&self) -> &[Sighting] {
        &self.members
    }

    /// Takes a new look at the system, and gives back the strangers. A look must follow each member's exit.
    ///
    /// A process is ours if one of ours forked it, or if it is in a session of ours: nobody can join a session but
    /// by birth. That finds a process whose parent came and went unseen.
    pub fn sift(&mut self, mut strangers: Vec<Sighting>) -> Vec<Sighting> {
        let known = self.members.iter().chain(&self.earlier).map(|member| member.born);
        let mut births: BTreeSet<u64> = known.chain([self.root]).collect();
        // A session's number is its founder's pid, and is reused once it is empty. So it counts only while a member
        // is seen to hold it, or has held it until a moment ago.
        let alive = self.members.iter().filter(|member| member.session.is_some());
        let mut sessions: BTreeSet<i32> = alive.map(|member| member.pid).collect();
        for sighting in strangers.iter().filter(|sighting| !births.contains(&sighting.born)) {
            sessions.remove(&sighting.pid);
        }

        strangers.retain(|sighting| sighting.born != self.root);
        // Parents first, so that few rounds are needed.
        strangers.sort_unstable_by_key(|sighting| sighting.born);
        self.earlier = mem::take(&mut self.members);
        loop {
            let before = self.members.len();
            self.members.extend(strangers.extract_if(.., |&mut Sighting { pid, born, parent_born, session }| {
                let ours = births.contains(&born)
                    || births.contains(&parent_born)
                    || session.is_some_and(|session| sessions.contains(&session));
                if ours {
                    births.insert(born);
                    sessions.extend(session.into_iter().chain([pid]));
                }
                ours
            }));
            if self.members.len() == before {
                return strangers;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pid, birth, the parent's birth, and session or 0.
    type Row = (i32, u64, u64, i32);

    const INIT: Row = (1, 1, 0, 1);
    const KEEPER: Row = (10, 100, 1, 10);
    const LEADER: Row = (11, 101, 100, 11);

    fn members_after(looks: &[&[Row]]) -> Vec<i32> {
        let mut lineage = Lineage::new(KEEPER.1);
        for look in looks {
            let sighting = |&(pid, born, parent_born, session): &Row| Sighting {
                pid,
                born,
                parent_born,
                session: (session != 0).then_some(session),
            };
            lineage.sift(look.iter().chain(&[INIT, KEEPER]).map(sighting).collect());
        }
        let pids: BTreeSet<i32> = lineage.members().iter().map(|member| member.pid).collect();
        pids.into_iter().collect()
    }

    #[test]
    fn takes_descendants_and_nobody_else() {
        let (child, grandchild, stranger) = ((12, 102, 101, 11), (14, 104, 102, 14), (13, 103, 1, 1));
        assert_eq!(members_after(&[&[grandchild, stranger, child, LEADER]]), [11, 12, 14]);
    }

    #[test]
    fn a_daemon_stays_ours_long_after_its_parent() {
        let daemon = (12, 102, 101, 12);
        assert_eq!(members_after(&[&[LEADER], &[daemon], &[daemon], &[daemon], &[daemon]]), [12]);
    }

    #[test]
    fn a_child_that_the_last_listing_missed_is_found() {
        assert_eq!(members_after(&[&[LEADER], &[], &[(12, 102, 101, 12)]]), [12]);
    }

    #[test]
    fn a_session_gives_away_the_child_of_a_parent_never_seen() {
        let orphan = (13, 103, 102, 11);
        assert_eq!(members_after(&[&[LEADER, orphan]]), [11, 13]);
        assert_eq!(members_after(&[&[LEADER], &[orphan]]), [13]);
        assert_eq!(members_after(&[&[(11, 101, 100, 0), orphan]]), [11, 13]);
    }

    #[test]
    fn a_reused_number_makes_nobody_ours() {
        let (founder, follower) = ((11, 900, 1, 11), (12, 901, 900, 11));
        assert_eq!(members_after(&[&[LEADER], &[founder, follower]]), []);
        assert_eq!(members_after(&[&[LEADER], &[], &[follower]]), []);
        assert_eq!(members_after(&[&[(11, 101, 100, 0)], &[follower]]), []);
        // The last member of session 11 has left it, which no event tells.
        let (stayed, left) = ((13, 103, 101, 11), (13, 103, 101, 13));
        assert_eq!(members_after(&[&[LEADER], &[stayed], &[left, follower]]), [13]);
    }
}
