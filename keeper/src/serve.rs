//! The keeper's life: start the program, wait, tear down, report.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

use borsh::BorshDeserialize;
use rustix::io::{read, retry_on_intr, write};
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, setsid, waitpid};
use rustix::stdio::{stderr, stdin, stdout};
use rustix::termios::{Action, tcflow, tcgetpgrp};

use crate::program;
use crate::protocol::{Plan, Report, Request, decode, encode};
use crate::system::{self, Process, Signals, Tree};
use crate::teardown::{Progress, Scope, Teardown};

pub fn serve() -> io::Result<()> {
    // Out of the host's session, Ctrl-C on the host's own terminal cannot reach us.
    setsid()?;
    system::close_stray_descriptors()?;
    let mut tree = Tree::new()?;
    let signals = Signals::install()?;
    let (mut host, master, slave) = (Host { socket: stdin(), received: Vec::new() }, stdout(), stderr());

    let plan: Plan = host.wait_for().ok_or(io::ErrorKind::UnexpectedEof)?;
    let leader = match program::start(&plan, slave) {
        Ok(leader) => leader.as_raw_pid(),
        Err(failure) => return host.send(&Report::Failed(failure)),
    };
    tree.look();
    let born = Process::read(leader).map_or(0, |process| process.born);
    // A host that has died already shows as the end of its socket.
    let _ = host.send(&Report::Started { pid: leader, born });

    let (grace, keep_descendants) = (Duration::from_millis(plan.grace_ms.into()), plan.keep_descendants);
    drop(plan);
    Keeper {
        host,
        host_died: false,
        master,
        terminal_ended: false,
        signals,
        tree,
        leader,
        wait_status: None,
        death_reported: false,
        grace,
        keep_descendants,
        teardown: None,
    }
    .run()
}

struct Keeper {
    host: Host,
    host_died: bool,
    /// Held open so that the host's death does not hang up on a program before it can save.
    master: BorrowedFd<'static>,
    /// On macOS the leader's exit closes the terminal for everyone, and it then reads as ended for good.
    terminal_ended: bool,
    signals: Signals,
    tree: Tree,
    leader: i32,
    wait_status: Option<i32>,
    death_reported: bool,
    grace: Duration,
    keep_descendants: bool,
    teardown: Option<Teardown>,
}

impl Keeper {
    fn run(mut self) -> io::Result<()> {
        let survivors = loop {
            self.obey_requests();
            if self.reap().is_err() && !self.tree.has_orphans() {
                break Vec::new();
            }
            let reaped = self.wait_status.is_some();
            match self.teardown.as_mut().map(|teardown| teardown.advance(&mut self.tree, reaped, Instant::now())) {
                None => self.wait(None),
                Some(Progress::Until(_)) if matches!(system::next_dead_child(), Ok(Some(_))) => {}
                Some(Progress::Until(deadline)) => {
                    self.report_lingering();
                    self.wait(Some(deadline));
                }
                Some(Progress::Over { survivors }) => break survivors,
            }
        };
        // The leader may have died since the last look.
        let _ = self.reap();
        self.host.send(&Report::Gone { wait_status: self.wait_status, survivors })
    }

    fn report_lingering(&mut self) {
        let lingers = self.teardown.as_ref().is_some_and(Teardown::is_slow);
        if lingers && self.wait_status.is_some() && !std::mem::replace(&mut self.death_reported, true) {
            let _ = self.host.send(&Report::LeaderDied);
        }
    }

    fn obey_requests(&mut self) {
        while let Some(request) = decode(&mut self.host.received) {
            match request {
                Request::SignalForeground(signal) => self.signal_foreground(signal),
                Request::SignalLeader(signal) => self.signal_leader(signal),
                Request::End => {
                    self.begin_teardown();
                    continue;
                }
            }
            let _ = self.host.send(&Report::Signalled);
        }
    }

    /// Fails once no child is left.
    fn reap(&mut self) -> io::Result<()> {
        while let Some(child) = system::next_dead_child()? {
            if let Some(teardown) = &mut self.teardown {
                teardown.child_died(Instant::now());
                // A process that forks and exits without pause outruns any sweep, but not a signal to its group.
                if teardown.is_killing_all()
                    && let Some(dead) = Process::read(child.as_raw_pid())
                {
                    signal_group(dead.group, Signal::KILL);
                }
            }
            self.tree.look();
            let reaped = retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()))?;
            if child.as_raw_pid() == self.leader && self.wait_status.is_none() {
                self.wait_status = reaped.map(|(_, status)| status.as_raw());
                self.begin_teardown();
            }
            // Children that die as fast as they are reaped must not put off the next sweep.
            if self.teardown.as_ref().is_some_and(|teardown| teardown.is_overdue(Instant::now())) {
                return system::next_dead_child().map(drop);
            }
        }
        Ok(())
    }

    fn wait(&mut self, deadline: Option<Instant>) {
        // With the host gone nobody reads the terminal, and a program that prints while it saves would block.
        let source = if self.host_died { self.master } else { self.host.socket };
        let timeout = deadline.map(|at| at.saturating_duration_since(Instant::now()));
        let [signalled, readable] =
            self.tree.wait(self.signals.as_fd(), (!self.terminal_ended).then_some(source), timeout);

        let asked_to_end = signalled && self.signals.take();
        if readable && self.host_died {
            self.terminal_ended = read(self.master, &mut [0; 4096]) == Ok(0);
        } else if readable {
            self.host_died = !self.host.receive();
        }
        if asked_to_end || self.host_died {
            self.begin_teardown();
        }
    }

    fn begin_teardown(&mut self) {
        if self.teardown.is_none() {
            // On macOS an exit waits for the last output, which Ctrl-S may be holding up.
            if cfg!(target_os = "macos") {
                let _ = tcflow(self.master, Action::OOn);
            }
            let scope = if self.keep_descendants { Scope::Window } else { Scope::Tree };
            self.teardown = Some(Teardown::new(self.leader, self.foreground(), scope, self.grace, Instant::now()));
        }
    }

    fn foreground(&self) -> Option<i32> {
        let group = tcgetpgrp(self.master).ok()?.as_raw_pid();
        // The terminal remembers a group that has ended, whose number another session may have by now.
        Process::read(group).is_none_or(|process| process.session == self.leader).then_some(group)
    }

    fn signal_leader(&self, signal: i32) {
        // Until it is reaped, its pid is its own.
        let leader = Process::read(self.leader).filter(|_| self.wait_status.is_none());
        if let (Some(leader), Some(signal)) = (leader, Signal::from_named_raw(signal)) {
            leader.signal(&[signal]);
        }
    }

    fn signal_foreground(&self, signal: i32) {
        if let (Some(group), Some(signal)) = (self.foreground(), Signal::from_named_raw(signal)) {
            signal_group(group, signal);
        }
    }
}

fn signal_group(group: i32, signal: Signal) {
    // To `kill`, group 0 means our own and group 1 means every process there is.
    if let Some(group) = Pid::from_raw(group.max(0)).filter(|group| !group.is_init()) {
        let _ = kill_process_group(group, signal);
    }
}

struct Host {
    socket: BorrowedFd<'static>,
    received: Vec<u8>,
}

impl Host {
    /// False once the host has closed its end.
    fn receive(&mut self) -> bool {
        self.received.reserve(4096);
        let count = retry_on_intr(|| read(self.socket, rustix::buffer::spare_capacity(&mut self.received)));
        count.is_ok_and(|count| count > 0)
    }

    fn wait_for<T: BorshDeserialize>(&mut self) -> Option<T> {
        while self.receive() {
            if let Some(message) = decode(&mut self.received) {
                return Some(message);
            }
        }
        None
    }

    fn send(&self, report: &Report) -> io::Result<()> {
        let message = encode(report);
        let mut unsent = message.as_slice();
        while !unsent.is_empty() {
            unsent = &unsent[retry_on_intr(|| write(self.socket, unsent))?..];
        }
        Ok(())
    }
}
