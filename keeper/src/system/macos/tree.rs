//! Following a process tree. A kqueue says that a member has forked or exited, but not who is new, so each event is
//! followed by a look at the system.

use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

use rustix::process::{getpid, getppid};

use super::process::{Process, pids, sight};
use crate::system::lineage::{Lineage, Sighting};

/// A build forks many times a second, and a look need not read all the system's other processes anew each time.
const SIGHTINGS_KEEP_FOR: Duration = Duration::from_secs(1);

pub struct Tree {
    events: OwnedFd,
    host: Option<i32>,
    lineage: Lineage,
    /// By birth.
    watched: BTreeSet<u64>,
    /// A member was new at the last look, and may have forked before it was watched.
    unsettled: bool,
    strangers: BTreeMap<i32, Sighting>,
    strangers_since: Instant,
}

impl Tree {
    pub fn new() -> io::Result<Self> {
        let keeper = sight(getpid().as_raw_pid()).ok_or_else(io::Error::last_os_error)?;
        // SAFETY: the call gives a new descriptor, which no child inherits, or -1.
        let events = match unsafe { libc::kqueue() } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: see above.
            descriptor => unsafe { OwnedFd::from_raw_fd(descriptor) },
        };
        let tree = Self {
            events,
            host: getppid().map(|host| host.as_raw_pid()),
            lineage: Lineage::new(keeper.born),
            watched: BTreeSet::new(),
            unsettled: false,
            strangers: BTreeMap::new(),
            strangers_since: Instant::now(),
        };
        tree.host.into_iter().for_each(|host| tree.watch(host, libc::NOTE_EXIT));
        Ok(tree)
    }

    /// Call it once the leader runs, and again before it is reaped, which is the last chance to learn of it.
    pub fn look(&mut self) {
        if self.strangers_since.elapsed() > SIGHTINGS_KEEP_FOR {
            self.forget_strangers();
        }
        let sightings = pids().into_iter().filter_map(|pid| self.strangers.remove(&pid).or_else(|| sight(pid)));
        let strangers = self.lineage.sift(sightings.collect());
        self.strangers = strangers.into_iter().map(|stranger| (stranger.pid, stranger)).collect();

        let members = self.lineage.members();
        let watched = mem::replace(&mut self.watched, members.iter().map(|member| member.born).collect());
        self.unsettled = false;
        for member in members.iter().filter(|member| !watched.contains(&member.born)) {
            self.watch(member.pid, libc::NOTE_FORK | libc::NOTE_EXIT);
            self.unsettled = true;
        }
    }

    fn forget_strangers(&mut self) {
        (self.strangers, self.strangers_since) = (BTreeMap::new(), Instant::now());
    }

    pub fn members(&mut self, thorough: bool) -> Vec<Process> {
        if thorough {
            self.forget_strangers();
        }
        self.look();
        let read = |member: &Sighting| Process::read(member.pid).filter(|process| process.born == member.born);
        self.lineage.members().iter().filter_map(read).collect()
    }

    /// Whether a member may live although the keeper has no child left.
    pub fn has_orphans(&mut self) -> bool {
        // The first look may have listed the system before a member's last fork.
        (0..2).any(|_| !self.members(false).is_empty() || self.unsettled)
    }

    /// Waits until a source is readable, the tree has changed or the time is up.
    pub fn wait(&mut self, first: BorrowedFd, second: Option<BorrowedFd>, timeout: Option<Duration>) -> [bool; 2] {
        let timeout = if self.unsettled { Some(Duration::ZERO) } else { timeout };
        let [first, second, changed] = select([Some(first), second, Some(self.events.as_fd())], timeout);
        if changed {
            self.take_events();
        }
        if changed || self.unsettled {
            self.look();
        }
        [first, second]
    }

    /// It fails only for a process that is gone, which the next look shows.
    fn watch(&self, pid: i32, notes: u32) {
        let (filter, flags) = (libc::EVFILT_PROC, libc::EV_ADD | libc::EV_CLEAR);
        let change = libc::kevent { ident: pid as usize, filter, flags, fflags: notes, ..NO_EVENT };
        // SAFETY: one change is passed, and no event is asked for.
        unsafe { libc::kevent(self.events.as_raw_fd(), &change, 1, ptr::null_mut(), 0, ptr::null()) };
    }

    fn take_events(&mut self) {
        let (mut events, at_once) = ([NO_EVENT; 64], libc::timespec { tv_sec: 0, tv_nsec: 0 });
        // SAFETY: the count is the buffer's.
        let count = unsafe { libc::kevent(self.events.as_raw_fd(), ptr::null(), 0, events.as_mut_ptr(), 64, &at_once) };
        let events = &events[..count.max(0) as usize];
        // A socket is made close-on-exec a moment after its birth here, so a child of the host may hold the host's
        // end open. The host's death must read as the socket's end all the same.
        if self.host.take_if(|host| events.iter().any(|event| event.ident == *host as usize)).is_some() {
            // SAFETY: takes plain numbers.
            unsafe { libc::shutdown(libc::STDIN_FILENO, libc::SHUT_RD) };
        }
    }
}

const NO_EVENT: libc::kevent =
    libc::kevent { ident: 0, filter: 0, flags: 0, fflags: 0, data: 0, udata: ptr::null_mut() };

/// Which are readable. `poll` does not support terminals here.
fn select<const N: usize>(sources: [Option<BorrowedFd>; N], timeout: Option<Duration>) -> [bool; N] {
    let sources = sources.map(|source| source.map(|source| source.as_raw_fd()));
    let limit = sources.into_iter().flatten().max().map_or(0, |highest| highest + 1);
    let mut timeout = timeout.map(|time| libc::timeval {
        tv_sec: time.as_secs() as libc::time_t,
        tv_usec: time.subsec_micros() as libc::suseconds_t,
    });
    let timeout = timeout.as_mut().map_or(ptr::null_mut(), ptr::from_mut);
    // SAFETY: an empty set is all zeros, and the keeper's few descriptors have the lowest numbers, which it can hold.
    unsafe {
        let mut set: libc::fd_set = mem::zeroed();
        sources.into_iter().flatten().for_each(|source| libc::FD_SET(source, &mut set));
        let any = libc::select(limit, &mut set, ptr::null_mut(), ptr::null_mut(), timeout) > 0;
        sources.map(|source| any && source.is_some_and(|source| libc::FD_ISSET(source, &set)))
    }
}
