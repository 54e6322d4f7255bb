//! The task that owns one process tree, as the keeper does elsewhere. A request, the leader's exit and the loss of
//! the terminal all run the one teardown: close the console, and after the grace period kill the job.

use std::future::poll_fn;
use std::time::Duration;

use portable_pty::{MasterPty, PtySize};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until};
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;

use super::console::Console;
use super::job::{Job, KILLED};
use super::process::Process;
use crate::event::Exit;

const WAIT_AFTER_KILL: Duration = Duration::from_secs(1);
/// A job's notice that it is empty is not guaranteed to arrive, so a teardown looks, at lengthening pauses.
const FIRST_PAUSE: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_millis(64);

pub enum Request {
    Resize(PtySize),
    End,
    Kill,
}

pub struct Tree {
    pub leader: Process,
    pub job: Job,
    pub console: Console,
    pub grace: Duration,
}

impl Tree {
    /// `died` is told if the leader has gone and the teardown has to wait for others.
    pub async fn keep(self, mut requests: UnboundedReceiver<Request>, died: oneshot::Sender<()>) -> Exit {
        let Self { leader, job, console, grace } = self;
        let grace = loop {
            tokio::select! {
                _ = poll_fn(|cx| leader.poll_exit(cx)) => break grace,
                request = requests.recv() => match request {
                    Some(Request::Resize(size)) => drop(console.resize(size)),
                    Some(Request::Kill) => break Duration::ZERO,
                    Some(Request::End) | None => break grace,
                },
            }
        };
        let own_code = leader.exit_code();
        // A kill must not race with the handlers that closing the console runs.
        if !grace.is_zero() {
            drop(console);
        }

        let (mut killed, mut died) = (false, Some(died));
        let (mut deadline, mut pause) = (Instant::now() + grace, FIRST_PAUSE);
        let survivors = loop {
            let (members, leader_lives) = (job.members(), leader.exit_code().is_none());
            let overdue = Instant::now() >= deadline;
            if (members.is_empty() && !leader_lives) || (overdue && killed) {
                break members;
            }
            if let Some(died) = died.take_if(|_| !leader_lives && pause > FIRST_PAUSE) {
                let _ = died.send(());
            }
            if overdue {
                job.kill();
                (killed, deadline, pause) = (true, Instant::now() + WAIT_AFTER_KILL, FIRST_PAUSE);
            }
            tokio::select! {
                _ = poll_fn(|cx| leader.poll_exit(cx)), if leader_lives => {}
                Some(Request::Kill) = requests.recv(), if !killed => deadline = Instant::now(),
                () = sleep_until(deadline.min(Instant::now() + pause)) => pause = LONGEST_PAUSE.min(pause * 2),
            }
        };

        // Windows has no signals. These are the endings that stand for one.
        let code = leader.exit_code();
        let signal = match code {
            Some(KILLED) if killed && own_code.is_none() => Some("SIGKILL"),
            Some(code) if code as i32 == STATUS_CONTROL_C_EXIT && own_code.is_none() => Some("SIGHUP"),
            Some(code) if code as i32 == STATUS_CONTROL_C_EXIT => Some("SIGINT"),
            _ => None,
        };
        let code = code.filter(|_| signal.is_none()).map(i64::from);
        Exit { code, signal: signal.map(String::from), survivors, ..Exit::default() }
    }
}
