//! Finding and signalling processes through `/proc`.

use std::ffi::c_long;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use super::{Disposition, with_descendants};

/// The keeper's descendants. The kernel does the tracking: it makes every orphan among them the keeper's child.
pub struct Tree(());

impl Tree {
    pub fn new() -> io::Result<Self> {
        process::set_child_subreaper(Some(process::getpid()))?;
        // A keeper that someone has stopped must still notice that the host died.
        process::set_parent_process_death_signal(Some(Signal::CONT))?;
        Ok(Self(()))
    }

    pub fn look(&mut self) {}

    pub fn members(&mut self, thorough: bool) -> Vec<Process> {
        let keeper = process::getpid().as_raw_pid();
        match thorough {
            true => with_descendants(Process::all(), |process| process.parent == keeper),
            false => Process::near_descendants(),
        }
    }

    pub fn has_orphans(&mut self) -> bool {
        false
    }

    /// Waits until a source is readable or the time is up.
    pub fn wait(&mut self, first: BorrowedFd, second: Option<BorrowedFd>, timeout: Option<Duration>) -> [bool; 2] {
        let mut watched =
            [first, second.unwrap_or(first)].map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
        let timeout = timeout.and_then(|time| Timespec::try_from(time).ok());
        let _ = poll(&mut watched[..1 + usize::from(second.is_some())], timeout.as_ref());
        watched.map(|entry| !entry.revents().is_empty())
    }
}

/// One process as it was when read.
#[derive(Clone)]
pub struct Process {
    pub pid: i32,
    /// With `pid`, unique for as long as the system is up.
    pub born: u64,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    pub dead: bool,
    ignored: u64,
    handled: u64,
}

impl Process {
    pub fn read(pid: i32) -> Option<Self> {
        let mut stat = [0; 1024];
        let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
        // The name, in parentheses, may hold any bytes; the state is the first field after it.
        let name_end = stat[..length].iter().rposition(|&byte| byte == b')')?;
        let fields: Vec<&str> = str::from_utf8(&stat[name_end + 1..length]).ok()?.split_ascii_whitespace().collect();
        // Numbered as in proc_pid_stat(5).
        let field = |number: usize| fields.get(number - 3).copied();
        Some(Self {
            pid,
            // A zombie with other threads has only lost its main thread.
            dead: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
            parent: field(4)?.parse().ok()?,
            group: field(5)?.parse().ok()?,
            session: field(6)?.parse().ok()?,
            born: field(22)?.parse().ok()?,
            ignored: field(33)?.parse().ok()?,
            handled: field(34)?.parse().ok()?,
        })
    }

    /// What the process calls itself: its first argument.
    pub fn name(pid: i32) -> Option<String> {
        let arguments = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
        let first = arguments.split(|&byte| byte == 0).next().filter(|first| !first.is_empty())?;
        Some(String::from_utf8_lossy(first).into_owned())
    }

    pub fn all() -> Vec<Self> {
        numbered("/proc").filter_map(Self::read).collect()
    }

    /// This process's children and all who share a session with one: every descendant but those that
    /// called `setsid` under a parent that still lives. It costs a tenth of [`Self::all`], which
    /// matters when a thousand keepers end at once.
    fn near_descendants() -> Vec<Self> {
        let sessions: Vec<(i32, i32)> =
            numbered("/proc").filter_map(|pid| Some((pid, Self::session_of(pid)?))).collect();
        let ours: Vec<i32> = sessions.iter().filter(|(pid, _)| is_child(*pid)).map(|(_, session)| *session).collect();
        sessions
            .into_iter()
            .filter(|(_, session)| ours.contains(session))
            .filter_map(|(pid, _)| Self::read(pid))
            .filter(|process| ours.contains(&process.session))
            .collect()
    }

    fn session_of(pid: i32) -> Option<i32> {
        // SAFETY: takes and returns plain numbers. rustix's own asserts a non-zero result, which kernel threads lack.
        Some(unsafe { libc::getsid(pid) }).filter(|&session| session > 1)
    }

    /// For a group's leader. False when in doubt.
    ///
    /// Only `ioprio_get` looks at a group without listing every process: it gives the members' best I/O
    /// priority. So this process takes the worst one for a moment, and is alone if that is then the best.
    pub fn is_alone_in_group(&self) -> bool {
        const THREAD: c_long = 1;
        const GROUP: c_long = 2;
        const IDLE: c_long = 3 << 13;
        // SAFETY: both calls take and return plain numbers.
        let get = |which: c_long, id: i32| unsafe { libc::syscall(libc::SYS_ioprio_get, which, id) };
        // SAFETY: as above.
        let set = |id: i32, priority: c_long| unsafe { libc::syscall(libc::SYS_ioprio_set, THREAD, id, priority) };

        if self.dead || !(0..IDLE).contains(&get(GROUP, self.pid)) {
            return false;
        }
        let threads: Vec<_> = numbered(&format!("/proc/{}/task", self.pid)).map(|id| (id, get(THREAD, id))).collect();
        threads.iter().for_each(|&(id, _)| _ = set(id, IDLE));
        let is_alone = get(GROUP, self.pid) == IDLE;
        threads.iter().for_each(|&(id, priority)| _ = set(id, priority));
        is_alone
    }

    pub fn disposition(&self, signal: Signal) -> Disposition {
        Disposition::of(signal, self.ignored, self.handled)
    }

    /// Signals this very process, and never one that has since been given its pid.
    pub fn signal(&self, signals: &[Signal]) {
        let Some(pid) = Pid::from_raw(self.pid).filter(|pid| !pid.is_init()) else { return };
        // The open directory stands for whichever process had the pid then; the birth time proves which.
        let Ok(handle) = File::open(format!("/proc/{}", self.pid)) else { return };
        if Self::read(self.pid).is_none_or(|now| now.born != self.born) {
            return;
        }
        for &signal in signals {
            // Kernels before 5.1 and some sandboxes lack the call.
            if process::pidfd_send_signal(&handle, signal).is_err_and(|errno| errno != Errno::SRCH) {
                let _ = process::kill_process(pid, signal);
            }
        }
    }
}

fn numbered(directory: &str) -> impl Iterator<Item = i32> + use<> {
    fs::read_dir(directory).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn is_child(pid: i32) -> bool {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    Pid::from_raw(pid).is_some_and(|pid| process::waitid(WaitId::Pid(pid), peek).is_ok())
}
