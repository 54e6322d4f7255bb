//! On macOS a session's leader cannot finish exiting, even by SIGKILL, until its output has been read. An exit
//! must not wait for a reader that is behind, so this takes that output in the reader's stead.

use std::task::{Context, Poll};
use std::time::Duration;

use ptyvisor_keeper::Process;
use tokio::time::{Interval, MissedTickBehavior, interval};

use super::master::{DRAIN_LIMIT, Master};

/// No event says that a process has begun to exit.
const CHECKS: Duration = Duration::from_millis(25);

pub struct LastWords {
    /// Comes before whatever is read later.
    pub held: Vec<u8>,
    /// The last read gave output, and so the reader may not come back. An idle terminal needs no checks.
    maybe_behind: bool,
    checks: Interval,
}

impl LastWords {
    pub fn new() -> Self {
        let mut checks = interval(CHECKS);
        checks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { held: Vec::new(), maybe_behind: false, checks }
    }

    pub fn poll_read(&mut self, cx: &mut Context, master: &Master, output: &mut Vec<u8>) -> Poll<()> {
        let before = output.len();
        output.append(&mut self.held);
        let read = if output.len() > before { Poll::Ready(()) } else { master.poll_read(cx, output) };
        if read.is_ready() && !self.maybe_behind {
            self.checks.reset();
        }
        self.maybe_behind = read.is_ready();
        read
    }

    pub fn collect(&mut self, cx: &mut Context, master: &Master, leader: u32) {
        while self.maybe_behind && self.checks.poll_tick(cx).is_ready() {
            if self.held.len() < DRAIN_LIMIT && Process::read(leader as i32).is_none_or(|leader| leader.dead) {
                master.drain(&mut self.held);
            }
        }
    }
}
