//! When to start, replace and give up: a state machine with no I/O and no clock.
//!
//! Calls and `handle_*` feed it; [`Lifecycle::poll_action`] says what to do next, and
//! [`Lifecycle::deadline`] when to ask again. Every [`Action::Start`] must be answered by
//! `handle_started` or `handle_start_failed`, and every process by `handle_exit`.

#[cfg(test)]
mod model;
mod policy;
#[cfg(test)]
mod tests;

use std::mem;
use std::time::Instant;

use policy::{Streak, Verdict};

use crate::event::{Exit, ExitCause, Next, StartCause, State};
use crate::spec::{Mode, RestartPolicy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub mode: Mode,
    pub cause: StartCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Start(Plan),
    /// The start in flight is no longer wanted.
    CancelStart,
    /// End the running process, for this reason.
    End(ExitCause),
    /// A start that was asked for or announced will not happen.
    ReportAborted,
    /// Nothing runs and nothing will. The last action.
    ReportClosed,
}

/// A process on its way to running, or running.
struct Current {
    plan: Plan,
    /// Absent while it is starting.
    since: Option<Instant>,
    /// When the program ended by itself. Ending its descendants may take a while longer.
    died: Option<Instant>,
    /// Why it is no longer wanted.
    ending: Option<ExitCause>,
    /// Whether the action for `ending` has been handed out.
    told: bool,
}

/// The start that follows once nothing is [`Current`].
struct Coming {
    plan: Plan,
    not_before: Option<Instant>,
}

#[derive(Default)]
pub struct Lifecycle {
    policy: Option<RestartPolicy>,
    streak: Streak,
    current: Option<Current>,
    coming: Option<Coming>,
    /// Cancelled starts that are yet to be reported: no report may fall within an epoch.
    aborted: u32,
    has_run: bool,
    closed: bool,
}

impl Lifecycle {
    pub fn state(&self) -> State {
        match (&self.coming, &self.current) {
            _ if self.closed => State::Closed,
            (Some(Coming { not_before: Some(_), .. }), _) => State::Waiting,
            (Some(_), _) | (None, Some(Current { ending: None, since: None, .. })) => State::Starting,
            (None, Some(Current { ending: None, died: None, .. })) => State::Running,
            (None, None) if self.aborted == 0 => State::Ended,
            (None, _) => State::Stopping,
        }
    }

    pub fn is_live(&self) -> bool {
        self.state().is_live()
    }

    /// Whether a process is on its way.
    pub fn is_between_processes(&self) -> bool {
        matches!(self.state(), State::Starting | State::Waiting)
    }

    /// Whether a start is in flight and has not been cancelled.
    pub fn wants_start(&self) -> bool {
        matches!(self.current, Some(Current { since: None, ending: None, .. }))
    }

    /// Whether a cancelled start is yet to be reported.
    pub fn owes_report(&self) -> bool {
        self.aborted > 0
    }

    /// False, and nothing changes, unless the session is ended or stopping.
    pub fn open(&mut self, policy: Option<RestartPolicy>, mode: Option<Mode>) -> bool {
        if self.is_live() || self.closed {
            return false;
        }
        self.policy = policy;
        self.streak = Streak::default();
        let mode = mode.unwrap_or(if self.has_run { Mode::Resume } else { Mode::Fresh });
        self.coming = Some(Coming { plan: Plan { mode, cause: StartCause::Open }, not_before: None });
        true
    }

    /// Makes way for an `open`, which must follow: its start answers the one that was announced.
    pub fn withdraw_replacement(&mut self) {
        self.coming.take_if(|coming| coming.plan.cause == StartCause::Replace);
        if let Some(current @ Current { since: None, ending: None, .. }) = &mut self.current
            && current.plan.cause == StartCause::Replace
        {
            current.ending = Some(ExitCause::Restarted);
        }
    }

    pub fn restart(&mut self, mode: Mode) {
        if self.closed {
            return;
        }
        self.streak = Streak::default();
        if let Some(current) = self.current.as_mut().filter(|current| current.ending.is_none()) {
            if current.since.is_none() && current.plan.mode == mode {
                return;
            }
            current.ending = Some(ExitCause::Restarted);
        }
        self.coming = Some(Coming { plan: Plan { mode, cause: StartCause::Restart }, not_before: None });
    }

    pub fn stop(&mut self) {
        self.end(ExitCause::Stopped);
    }

    /// `cause` is `Stopped`, or `Detached` to leave running what can outlive the session.
    pub fn close(&mut self, cause: ExitCause) {
        self.end(cause);
        self.closed = true;
    }

    fn end(&mut self, cause: ExitCause) {
        self.aborted += u32::from(self.coming.take().is_some());
        match &mut self.current {
            Some(current @ Current { ending: None, .. }) => {
                self.aborted += u32::from(current.since.is_none());
                current.ending = Some(cause);
            }
            Some(current @ Current { ending: Some(ExitCause::Restarted), .. }) => {
                current.ending = Some(ExitCause::Stopped)
            }
            _ => {}
        }
    }

    /// False if the start was cancelled too late to prevent the process, which is then ended like any other.
    pub fn handle_started(&mut self, now: Instant) -> bool {
        let Some(current) = &mut self.current else { return false };
        self.has_run = true;
        current.since = Some(now);
        current.told = false;
        // This start ends in a process after all, and not in a report of its cancellation.
        if current.ending.is_some_and(|cause| cause != ExitCause::Restarted) {
            self.aborted -= 1;
        }
        current.ending.is_none()
    }

    /// Whether to report the failure. That of a start that is no longer wanted is of no interest.
    pub fn handle_start_failed(&mut self) -> bool {
        self.current.take().is_some_and(|current| current.ending.is_none())
    }

    /// May come before `handle_exit`. The session is `stopping` in between.
    pub fn handle_death(&mut self, at: Instant) {
        if let Some(current) = self.current.as_mut().filter(|current| current.ending.is_none()) {
            current.died = Some(at);
        }
    }

    pub fn handle_exit(&mut self, exit: &Exit, now: Instant) -> (ExitCause, Next) {
        let Some(Current { plan, since: Some(since), died, ending, .. }) = self.current.take() else {
            return (exit.cause, Next::None);
        };
        if ending.is_some() || self.coming.is_some() {
            let cause = ending.filter(|_| died.is_none()).unwrap_or(exit.cause);
            return (cause, if self.coming.is_some() { Next::Start } else { Next::None });
        }
        let verdict = self.policy.map(|policy| {
            self.streak.judge(&policy, exit, plan.mode, died.unwrap_or(now).saturating_duration_since(since))
        });
        let next = match verdict {
            None | Some(Verdict::Leave) => Next::None,
            Some(Verdict::GiveUp) => Next::GaveUp,
            Some(Verdict::Replace { mode, after }) => {
                self.coming =
                    Some(Coming { plan: Plan { mode, cause: StartCause::Replace }, not_before: Some(now + after) });
                Next::Start
            }
        };
        (exit.cause, next)
    }

    pub fn poll_action(&mut self, now: Instant) -> Option<Action> {
        if let Some(current) = &mut self.current {
            let cause = current.ending?;
            let action = if current.since.is_some() { Action::End(cause) } else { Action::CancelStart };
            return (!mem::replace(&mut current.told, true)).then_some(action);
        }
        if self.aborted > 0 {
            self.aborted -= 1;
            return Some(Action::ReportAborted);
        }
        if self.closed {
            return Some(Action::ReportClosed);
        }
        let Coming { plan, .. } = self.coming.take_if(|coming| coming.not_before.is_none_or(|at| at <= now))?;
        self.current = Some(Current { plan, since: None, died: None, ending: None, told: false });
        Some(Action::Start(plan))
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.coming.as_ref()?.not_before
    }
}
