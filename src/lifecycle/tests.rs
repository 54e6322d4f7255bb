use std::time::Duration;

use super::*;
use crate::event::Retry;
use crate::spec::{Count, When};

/// A lifecycle on virtual time, whose starts all succeed.
struct Run {
    lifecycle: Lifecycle,
    now: Instant,
}

impl Run {
    fn new(policy: impl Into<Option<RestartPolicy>>) -> Self {
        let mut run = Self { lifecycle: Lifecycle::default(), now: Instant::now() };
        assert!(run.lifecycle.open(policy.into(), None));
        assert_eq!(run.start(), (0, Mode::Fresh));
        run
    }

    fn action(&mut self) -> Option<Action> {
        self.lifecycle.poll_action(self.now)
    }

    /// Waits for the next start. Returns the wait in milliseconds, and the mode.
    fn start(&mut self) -> (u128, Mode) {
        let delay = self.lifecycle.deadline().map_or(Duration::ZERO, |deadline| deadline - self.now);
        if !delay.is_zero() {
            assert_eq!(self.lifecycle.poll_action(self.now + delay - Duration::from_nanos(1)), None);
        }
        self.now += delay;
        let Some(Action::Start(plan)) = self.action() else { panic!("no start is due") };
        assert!(self.lifecycle.handle_started(self.now));
        (delay.as_millis(), plan.mode)
    }

    fn exit(&mut self, after_ms: u64, exit: Exit) -> Next {
        self.now += Duration::from_millis(after_ms);
        self.lifecycle.handle_exit(&exit, self.now).1
    }
}

fn code(code: i64) -> Exit {
    Exit { code: Some(code), ..Exit::default() }
}

fn always() -> RestartPolicy {
    When::Always.into()
}

fn persistent() -> RestartPolicy {
    RestartPolicy { attempts: Some(Count(100)), ..always() }
}

#[test]
fn without_a_policy_an_ended_session_stays_ended() {
    let mut run = Run::new(None);
    assert_eq!(run.exit(0, code(1)), Next::None);
    assert_eq!((run.action(), run.lifecycle.deadline(), run.lifecycle.state()), (None, None, State::Ended));
}

#[test]
fn one_replacement_follows_then_a_quick_exit_gives_up() {
    let mut run = Run::new(always());
    assert_eq!(run.exit(10, code(0)), Next::Start);
    assert_eq!(run.lifecycle.state(), State::Waiting);
    assert_eq!(run.start(), (500, Mode::Resume));
    assert_eq!(run.exit(4999, code(0)), Next::GaveUp);
}

#[test]
fn five_stable_seconds_earn_the_replacement_back() {
    let mut run = Run::new(always());
    for _ in 0..3 {
        assert_eq!(run.exit(5000, code(1)), Next::Start);
        assert_eq!(run.start(), (500, Mode::Resume));
    }
}

#[test]
fn time_spent_ending_descendants_earns_nothing_back() {
    let mut run = Run::new(always());
    run.exit(0, code(1));
    run.start();
    run.lifecycle.handle_death(run.now);
    assert_eq!(run.lifecycle.state(), State::Stopping);
    assert_eq!(run.exit(6000, code(1)), Next::GaveUp);
}

#[test]
fn on_failure_replaces_after_a_signal_but_not_after_success() {
    let mut run = Run::new(RestartPolicy::from(When::OnFailure));
    assert_eq!(run.exit(0, Exit { signal: Some("SIGKILL".into()), ..Exit::default() }), Next::Start);
    run.start();
    assert_eq!(run.exit(0, code(0)), Next::None);
}

#[test]
fn the_delay_doubles_up_to_thirty_seconds() {
    let mut run = Run::new(persistent());
    for expected in [500, 1000, 2000, 4000, 8000, 16_000].into_iter().chain([30_000; 60]) {
        run.exit(0, code(1));
        assert_eq!(run.start().0, expected);
    }
}

#[test]
fn a_failed_resume_falls_back_to_one_fresh_start() {
    let mut run = Run::new(RestartPolicy { fresh_fallback: Some(true), ..always() });
    for mode in [Mode::Resume, Mode::Fresh] {
        assert_eq!(run.exit(0, code(1)), Next::Start);
        assert_eq!(run.start().1, mode);
    }
    assert_eq!(run.exit(0, code(1)), Next::GaveUp);
}

#[test]
fn stop_during_the_delay_cancels_the_replacement() {
    let mut run = Run::new(always());
    run.exit(0, code(1));
    run.lifecycle.stop();
    assert_eq!([run.action(), run.action()], [Some(Action::ReportAborted), None]);
    assert_eq!((run.lifecycle.deadline(), run.lifecycle.state()), (None, State::Ended));
}

#[test]
fn restarts_share_one_start_and_reset_the_count() {
    let mut run = Run::new(always());
    run.exit(0, code(1));
    run.start();
    (0..25).for_each(|_| run.lifecycle.restart(Mode::Fresh));
    assert_eq!([run.action(), run.action()], [Some(Action::End(ExitCause::Restarted)), None]);
    assert_eq!(run.exit(0, code(1)), Next::Start);
    assert_eq!(run.start(), (0, Mode::Fresh));
    assert_eq!(run.action(), None);
    assert_eq!(run.exit(0, code(1)), Next::Start);
}

#[test]
fn a_cancelled_restart_is_reported_after_the_exit() {
    let mut run = Run::new(None);
    run.lifecycle.restart(Mode::Fresh);
    run.lifecycle.close(ExitCause::Stopped);
    assert_eq!([run.action(), run.action()], [Some(Action::End(ExitCause::Stopped)), None]);
    assert_eq!(run.exit(0, code(0)), Next::None);
    assert_eq!([run.action(), run.action()], [Some(Action::ReportAborted), Some(Action::ReportClosed)]);
}

#[test]
fn an_unreachable_host_is_retried_only_while_recovering_a_lost_link() {
    let unreachable = Exit { cause: ExitCause::Unreachable, retry: Retry::WhileReconnecting, ..Exit::default() };
    assert_eq!(Run::new(persistent()).exit(0, unreachable.clone()), Next::None);

    let mut run = Run::new(persistent());
    run.exit(0, Exit { cause: ExitCause::Disconnected, ..Exit::default() });
    for delay in [500, 1000, 2000] {
        assert_eq!(run.start().0, delay);
        assert_eq!(run.exit(10_000, unreachable.clone()), Next::Start);
    }
}

#[test]
fn a_missing_remote_command_is_retried_once_in_the_same_mode() {
    let not_found = Exit { retry: Retry::OnceAsBefore, ..code(127) };
    let mut run = Run::new(persistent());
    assert_eq!(run.exit(0, not_found.clone()), Next::Start);
    assert_eq!(run.start(), (500, Mode::Fresh));
    assert_eq!(run.exit(0, not_found), Next::GaveUp);
}
