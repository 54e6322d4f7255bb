//! Ending a process tree: politely, then by hang-up, then by force.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};
use std::{iter, mem, thread};

use rustix::process::Signal;

use crate::system::{Disposition, Process, Tree, with_descendants};

const WAIT_AFTER_KILL: Duration = Duration::from_secs(1);
const THOROUGH_AFTER: Duration = Duration::from_millis(50);
const FIRST_PAUSE: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_millis(128);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Force {
    Terminate,
    HangUp,
    Kill,
}

pub enum Scope {
    Tree,
    /// What a closed terminal window ends: those in the leader's or the foreground group who accept SIGHUP.
    Window,
}

pub enum Progress {
    /// Sweep again by this time.
    Until(Instant),
    Over {
        survivors: Vec<i32>,
    },
}

pub struct Teardown {
    leader: i32,
    foreground: Option<i32>,
    scope: Scope,
    began: Instant,
    grace: Duration,
    force: Force,
    /// The most that each process, known by pid and birth, has been sent.
    sent: BTreeMap<(i32, u64), Force>,
    frozen: BTreeSet<(i32, u64)>,
    was_thorough: bool,
    pause: Duration,
    next_sweep: Instant,
}

impl Teardown {
    pub fn new(leader: i32, foreground: Option<i32>, scope: Scope, grace: Duration, now: Instant) -> Self {
        let (force, sent) = (Force::Terminate, BTreeMap::new());
        Self {
            leader,
            foreground,
            scope,
            began: now,
            grace,
            force,
            sent,
            frozen: BTreeSet::new(),
            was_thorough: false,
            pause: FIRST_PAUSE,
            next_sweep: now,
        }
    }

    /// Whether everything in the tree is now killed on sight.
    pub fn is_killing_all(&self) -> bool {
        self.force == Force::Kill && matches!(self.scope, Scope::Tree)
    }

    /// A death may have left orphans, or have been the last one that mattered.
    pub fn child_died(&mut self, now: Instant) {
        self.next_sweep = self.next_sweep.min(now + FIRST_PAUSE);
    }

    /// Whether something has outlived the first signals.
    pub fn is_slow(&self) -> bool {
        self.pause > FIRST_PAUSE * 2
    }

    pub fn is_overdue(&self, now: Instant) -> bool {
        now >= self.next_sweep + FIRST_PAUSE
    }

    pub fn advance(&mut self, tree: &mut Tree, leader_reaped: bool, now: Instant) -> Progress {
        if now < self.next_sweep {
            return Progress::Until(self.next_sweep);
        }
        let [hang_up_at, kill_at, give_up_at] =
            [self.grace / 2, self.grace, self.grace + WAIT_AFTER_KILL].map(|after| self.began + after);
        // However late this runs, nothing is called a survivor before it has been killed.
        let giving_up = now >= give_up_at && self.force == Force::Kill;
        let force = match now {
            _ if now >= kill_at => Force::Kill,
            _ if now >= hang_up_at => Force::HangUp,
            _ => Force::Terminate,
        };
        let escalating = force > self.force;
        if escalating && force == Force::Kill {
            self.began += now - kill_at;
            self.pause = FIRST_PAUSE;
        }
        self.force = force;

        // Most trees are gone within moments, and never pay for reading every process of the system.
        let is_time = now >= self.began + THOROUGH_AFTER.min(self.grace / 16);
        let mut targets = match self.lone_leader(leader_reaped, is_time) {
            Some(leader) => vec![leader],
            None => tree.members(giving_up || escalating || (is_time && !mem::replace(&mut self.was_thorough, true))),
        };
        targets.retain(|process| !process.dead && self.covers(process));
        // On macOS a leader that is as good as dead has no exit status until its output has been read.
        if giving_up || (targets.is_empty() && leader_reaped && matches!(self.scope, Scope::Window)) {
            return Progress::Over { survivors: targets.iter().map(|process| process.pid).collect() };
        }
        self.sweep(&targets);

        let deadline = [hang_up_at, kill_at].into_iter().find(|&deadline| deadline > now);
        self.next_sweep = deadline.into_iter().fold(Instant::now() + self.pause, Instant::min);
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        Progress::Until(self.next_sweep)
    }

    /// A leader whose death hangs up on nobody can be told first, and usually leaves nothing to look for.
    fn lone_leader(&self, leader_reaped: bool, is_time_to_look: bool) -> Option<Process> {
        if leader_reaped || self.force != Force::Terminate || self.foreground != Some(self.leader) {
            return None;
        }
        let is_doomed = |leader: &Process| leader.disposition(Signal::TERM) == Disposition::Default;
        Process::read(self.leader)
            // A shell passes SIGHUP on to its background jobs.
            .filter(|leader| leader.disposition(Signal::HUP) != Disposition::Handles)
            .filter(|leader| (!is_time_to_look || is_doomed(leader)) && leader.is_alone_in_group())
    }

    fn covers(&self, process: &Process) -> bool {
        let hung_up_with_window = process.session == self.leader
            && (process.group == self.leader || Some(process.group) == self.foreground)
            && match process.disposition(Signal::HUP) {
                _ if process.pid == self.leader => true,
                Disposition::Default => true,
                // It is told, and given time to go, but staying is its right.
                Disposition::Handles => self.force == Force::Terminate,
                Disposition::Ignores => false,
            };
        matches!(self.scope, Scope::Tree) || hung_up_with_window
    }

    fn sweep(&mut self, targets: &[Process]) {
        let at_work = self.savers_and_their_helpers(targets);
        // The leader goes last: by then each of the others has been told why the terminal hangs up.
        let (leader, others): (Vec<_>, Vec<_>) = targets.iter().partition(|process| process.pid == self.leader);
        for process in others.into_iter().chain(leader) {
            let identity = (process.pid, process.born);
            if self.pause == LONGEST_PAUSE && self.has_missed_its_hang_up(process, targets) {
                process.signal(&[Signal::HUP]);
            }
            if self.force == Force::Terminate && at_work.contains(&process.pid) && !self.frozen.contains(&identity) {
                continue;
            }
            if self.force == Force::Terminate && self.death_would_interrupt_a_saver(process, targets) {
                self.frozen.insert(identity);
                process.signal(&[Signal::STOP]);
            } else {
                self.frozen.remove(&identity);
                self.press(process);
            }
        }
    }

    /// bash sleeps on at its prompt if the signal came just as it was preparing to read.
    fn has_missed_its_hang_up(&self, process: &Process, targets: &[Process]) -> bool {
        self.sent.get(&(process.pid, process.born)) == Some(&Force::HangUp)
            && controls_jobs(process)
            && process.disposition(Signal::HUP) == Disposition::Handles
            && !targets.iter().any(|child| child.parent == process.pid)
    }

    /// Those already asked to end, and what they have started since: a command that saves state must get to finish.
    fn savers_and_their_helpers(&self, targets: &[Process]) -> BTreeSet<i32> {
        let asked = |process: &Process| self.sent.contains_key(&(process.pid, process.born));
        let sessions: BTreeSet<i32> = targets.iter().filter(|process| asked(process)).map(|p| p.session).collect();
        let candidates = targets.iter().filter(|process| sessions.contains(&process.session)).cloned().collect();
        with_descendants(candidates, asked).iter().map(|process| process.pid).collect()
    }

    /// When the leader dies the kernel hangs up on the foreground group, and a shell hangs up on its jobs.
    /// So a wrapper such as `sh -c`, and a shell, are frozen until the worker below has saved.
    fn death_would_interrupt_a_saver(&self, process: &Process, targets: &[Process]) -> bool {
        let mut savers = targets.iter().filter(|other| other.session == process.session && is_saver(other));
        let is_leader = process.pid == self.leader;
        if is_leader
            && process.disposition(Signal::TERM) != Disposition::Handles
            && savers.clone().any(|saver| Some(saver.group) == self.foreground)
        {
            return true;
        }
        // What may be spared must not be left frozen.
        (is_leader || matches!(self.scope, Scope::Tree))
            && wants_hang_up(process)
            && savers.any(|saver| saver.group != process.group && descends_from(saver, process, targets))
    }

    fn press(&mut self, process: &Process) {
        let force = if wants_hang_up(process) { self.force.max(Force::HangUp) } else { self.force };
        let before = self.sent.insert((process.pid, process.born), force);
        let may_stay = matches!(self.scope, Scope::Window)
            && process.pid != self.leader
            && process.disposition(Signal::HUP) == Disposition::Handles;
        process.signal(match (before, force) {
            (None, _) if may_stay => &[Signal::HUP, Signal::CONT],
            (_, Force::Kill) => &[Signal::KILL],
            (None, Force::HangUp) => &[Signal::TERM, Signal::HUP, Signal::CONT],
            (None, Force::Terminate) => &[Signal::TERM, Signal::CONT],
            (Some(Force::Terminate), Force::HangUp) => &[Signal::HUP, Signal::CONT],
            (Some(_), _) => &[],
        });
    }
}

/// An interactive shell ignores SIGTERM and waits for SIGHUP.
fn wants_hang_up(process: &Process) -> bool {
    process.disposition(Signal::HUP) == Disposition::Handles
        || process.disposition(Signal::TERM) == Disposition::Ignores
}

fn controls_jobs(process: &Process) -> bool {
    [Signal::TSTP, Signal::TTIN, Signal::TTOU].iter().all(|&stop| process.disposition(stop) == Disposition::Ignores)
}

/// It acts on SIGTERM, and a hang-up would cut that short.
fn is_saver(process: &Process) -> bool {
    process.disposition(Signal::TERM) == Disposition::Handles
        && process.disposition(Signal::HUP) == Disposition::Default
}

fn descends_from(process: &Process, ancestor: &Process, known: &[Process]) -> bool {
    let parent = |child: &&Process| known.iter().find(|parent| parent.pid == child.parent);
    // Processes are read one by one, so a reused pid could close a circle.
    iter::successors(Some(process), parent).take(known.len()).any(|process| process.pid == ancestor.pid)
}

/// For the host, when a keeper was itself killed: ends the session of the leader that it had started,
/// and everything below it. Returns the survivors.
pub fn kill_abandoned(leader: i32, born: u64) -> Vec<i32> {
    let give_up_at = Instant::now() + WAIT_AFTER_KILL;
    let mut sessions = BTreeSet::from([leader]);
    // A pid is reused only once its session is empty.
    if leader <= 1 || Process::read(leader).is_some_and(|process| process.born != born) {
        return Vec::new();
    }
    loop {
        let mut targets = with_descendants(Process::all(), |process| sessions.contains(&process.session));
        targets.retain(|process| !process.dead);
        if targets.is_empty() || Instant::now() >= give_up_at {
            return targets.iter().map(|process| process.pid).collect();
        }
        sessions = targets.iter().map(|process| process.session).collect();
        targets.iter().for_each(|process| process.signal(&[Signal::KILL]));
        thread::sleep(FIRST_PAUSE);
    }
}
