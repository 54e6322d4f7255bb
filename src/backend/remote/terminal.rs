//! A program at the far end of a [`Link`], as a [`Terminal`].

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::mem;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::link::{Link, Outcome, Stage};
use super::lost::{Address, Lost};
use super::marks::{Ending, Warden};
use super::route::{self, Courier, Route};
use super::{Plan, script, ssh};
use crate::backend::Terminal;
use crate::error::Failure;
use crate::event::{Exit, ExitCause, Retry};
use crate::spec::{SignalName, Size};

/// The ending's mark comes behind all the output, so a teardown reads on. ssh's window is 2 MiB.
const TEARDOWN_OUTPUT_LIMIT: usize = 5 * 512 * 1024;
const NOT_FOUND: i64 = 127;
const NOT_RUNNABLE: i64 = 126;

pub struct RemoteTerminal {
    link: Link,
    plan: Plan,
    address: Address,
    /// Read, and not yet asked for.
    backlog: Vec<u8>,
    courier: Option<Courier>,
    signals_sent: BTreeSet<String>,
    ending: Option<ExitCause>,
    /// Resolves when there is no point in waiting any longer for the far end to end the program.
    teardown: Option<BoxFuture<'static, ()>>,
}

impl RemoteTerminal {
    pub fn new(link: Link, plan: Plan, address: Address) -> Self {
        let signals_sent = BTreeSet::new();
        Self { link, plan, address, backlog: Vec::new(), courier: None, signals_sent, ending: None, teardown: None }
    }

    /// Waits until the program runs, ssh needs the user, or the attempt is over. Once a program may be
    /// running, a cancellation is left to [`Terminal::end`], which reaches it.
    pub async fn arrive(&mut self, cancelled: &CancellationToken) -> Result<(), Failure> {
        let mut cancellation = cancelled.cancelled().boxed().fuse();
        let mut overdue = None;
        poll_fn(|cx| {
            if cancellation.poll_unpin(cx).is_ready() {
                let launching = self.link.stage == Stage::Launching;
                overdue = Some(sleep(if launching { route::PATIENCE } else { Duration::ZERO }).boxed());
            }
            if overdue.as_mut().is_some_and(|overdue| overdue.poll_unpin(cx).is_ready()) {
                overdue = None;
                self.link.hang_up();
            }
            if self.link.poll_exit(cx, &mut self.backlog).is_ready()
                || self.link.warden.is_some()
                || self.link.poll_needs_user(cx).is_ready()
            {
                return Poll::Ready(());
            }
            if self.link.poll_read(cx, &mut self.backlog).is_ready() {
                cx.waker().wake_by_ref();
            }
            Poll::Pending
        })
        .await;

        self.link.lobby.note_input();
        self.notice_silent_refusal();
        match &self.link.outcome {
            _ if self.link.warden.is_some() => Ok(()),
            _ if cancelled.is_cancelled() => Err(Failure::aborted()),
            // On an ssh host a missing command is an exit, because that is retried.
            Some(Outcome::Refused(what)) if !self.plan.remote || !["command", "mode"].contains(&what.as_str()) => {
                Err(self.plan.refusal(what, self.link.lobby.transcript()))
            }
            _ => Ok(()),
        }
    }

    /// The far end left without a word, as after a profile's `exit`. Its code must not pass for the program's.
    fn notice_silent_refusal(&mut self) {
        let code = self.link.exit.as_ref().and_then(|exit| exit.code);
        let silent = self.link.stage <= Stage::Launching;
        if silent && self.ending.is_none() && code.is_some_and(|code| ![ssh::FAILED, NOT_FOUND].contains(&code)) {
            self.link.outcome = Some(Outcome::Refused(if self.plan.remote { "login" } else { "server" }.into()));
        }
    }

    pub fn wants_another_terminal(&self) -> bool {
        matches!(self.link.outcome, Some(Outcome::Again))
    }

    fn poll_teardown(&mut self, cx: &mut Context) {
        if self.teardown.is_none() {
            self.teardown = match (self.ending, &self.link.warden, self.link.stage) {
                (None, ..) | (.., Stage::Over) => return,
                (Some(ExitCause::Detached), ..) if self.plan.in_tmux => return self.link.hang_up(),
                (_, Some(warden), _) => Some(end(self.link.route.clone(), warden.clone(), self.plan.grace).boxed()),
                (.., Stage::LoggingIn) => return self.link.hang_up(),
                _ => Some(sleep(route::PATIENCE).boxed()),
            };
        }
        let had_warden = self.link.warden.is_some();
        if self.backlog.len() < TEARDOWN_OUTPUT_LIMIT && self.link.poll_read(cx, &mut self.backlog).is_ready() {
            cx.waker().wake_by_ref();
        }
        if self.link.stage == Stage::Over || had_warden != self.link.warden.is_some() {
            self.teardown = None;
        } else if self.teardown.as_mut().is_some_and(|teardown| teardown.poll_unpin(cx).is_ready()) {
            self.teardown = None;
            self.link.hang_up();
        }
    }

    fn conclude(&mut self, output: &mut Vec<u8>) -> Exit {
        self.notice_silent_refusal();
        let local = self.link.exit.clone().unwrap_or_default();
        let warden = self.link.warden.take();
        match (self.link.outcome.take(), warden) {
            (Some(Outcome::Ended(ending)), _) => {
                self.address.set_lost(None);
                self.exit_of(ending)
            }
            (Some(Outcome::Refused(what)), _) => {
                let failure = self.plan.refusal(&what, self.link.lobby.transcript());
                output.extend_from_slice(format!("{failure}\r\n").as_bytes());
                match what.as_str() {
                    "command" => Exit { code: Some(NOT_FOUND), retry: Retry::OnceAsBefore, ..Exit::default() },
                    _ => Exit { code: Some(NOT_RUNNABLE), retry: Retry::Never, ..Exit::default() },
                }
            }
            (_, Some(_)) if self.plan.in_tmux && self.ending == Some(ExitCause::Detached) => Exit::default(),
            (_, Some(warden)) => {
                // A hang-up ends a program that is not in tmux.
                let survivors = Vec::from_iter((self.plan.in_tmux && self.ending.is_some()).then_some(warden.program));
                let alone_on_screen = self.plan.fresh || self.address.shown().as_ref() == Some(&warden);
                self.address.set_lost(Some(Lost { warden, alone_on_screen }));
                Exit { cause: ExitCause::Disconnected, survivors, ..Exit::default() }
            }
            (_, None) if self.ending.is_some() => Exit::default(),
            (_, None) => {
                self.link.lobby.show(output);
                match local.code {
                    // The profile may have wanted a command that is not there yet.
                    Some(NOT_FOUND) => Exit { retry: self.retry(local.code), ..local },
                    _ if self.link.reached => Exit { cause: ExitCause::Disconnected, ..Exit::default() },
                    _ => {
                        let retry = ssh::retry_after(self.link.lobby.transcript());
                        Exit { cause: ExitCause::Unreachable, retry, ..Exit::default() }
                    }
                }
            }
        }
    }

    fn exit_of(&self, Ending { status, signal, signalled, survivors }: Ending) -> Exit {
        let signal = signal.filter(|name| signalled || self.signals_sent.contains(name));
        let code = status.filter(|_| signal.is_none());
        let retry = if self.plan.in_tmux { Retry::Never } else { self.retry(code) };
        Exit { code, signal, survivors, retry, cause: ExitCause::Exited }
    }

    fn retry(&self, code: Option<i64>) -> Retry {
        if code == Some(NOT_FOUND) { Retry::OnceAsBefore } else { Retry::ByPolicy }
    }
}

async fn end(route: Route, warden: Warden, grace: Duration) {
    if let Some(mut errand) = route.send(script::end(&warden, grace)).await {
        let working = async {
            errand.finish().await;
            sleep(route::PATIENCE).await;
        };
        let _ = tokio::time::timeout(2 * (grace + route::PATIENCE), working).await;
    }
}

impl Terminal for RemoteTerminal {
    /// Always of a process on this machine.
    fn pid(&self) -> Option<u32> {
        if self.plan.remote { self.link.terminal.pid() } else { self.link.warden.as_ref().map(|warden| warden.program) }
    }

    fn poll_read(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()> {
        let before = output.len();
        if !self.backlog.is_empty() {
            output.append(&mut mem::take(&mut self.backlog));
        } else if self.link.poll_read(cx, output).is_ready() {
            cx.waker().wake_by_ref();
        } else if self.link.poll_needs_user(cx).is_ready() {
            self.link.lobby.show(output);
        }
        if output.len() > before { Poll::Ready(()) } else { Poll::Pending }
    }

    fn poll_write(&mut self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        self.link.poll_write(cx, input)
    }

    fn poll_input_read(&mut self, cx: &mut Context) -> Poll<()> {
        self.link.poll_input_read(cx)
    }

    fn poll_exit(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<Exit> {
        self.poll_teardown(cx);
        ready!(self.link.poll_exit(cx, &mut self.backlog));
        (self.courier, self.teardown) = (None, None);
        output.append(&mut self.backlog);
        Poll::Ready(self.conclude(output))
    }

    fn resize(&mut self, size: Size) {
        self.link.terminal.resize(size);
    }

    fn signal(&mut self, signal: &SignalName) {
        let Some(warden) = &self.link.warden else { return self.link.terminal.signal(signal) };
        self.signals_sent.insert(signal.0.clone());
        self.courier.get_or_insert_with(|| Courier::new(self.link.route.clone())).send(script::signal(warden, signal));
    }

    fn end(&mut self, cause: ExitCause) {
        self.ending = Some(cause);
        self.signals_sent.extend(["SIGTERM", "SIGHUP", "SIGKILL"].map(String::from));
    }
}
