//! Drives the lifecycle with random calls, late starts, exits and timers, beside a model of what is promised.
//!
//! `PTYVISOR_MODEL_SECONDS` makes it run for that long, and `PTYVISOR_TEST_SEED` picks the first seed.

use std::assert_matches;
use std::time::{Duration, Instant};
use std::{env, panic};

use fastrand::Rng;

use super::{Action, Lifecycle, Plan};
use crate::event::{Exit, ExitCause, Next, StartCause, State};
use crate::spec::{Count, Millis, Mode, RestartPolicy, When};

const STEPS: u64 = 200;
const QUICK_RUNS: u64 = 2000;

/// The start in flight, or the process that it became.
struct Child {
    plan: Plan,
    started: Option<Instant>,
    /// When it ended by itself, ahead of its descendants.
    died: Option<Instant>,
    wanted: bool,
    told_to_end: bool,
    /// A stop has cancelled this start, so that if it yields no process a report is owed.
    cancelled: bool,
}

struct Model {
    lifecycle: Lifecycle,
    random: Rng,
    now: Instant,
    policy: Option<RestartPolicy>,
    child: Option<Child>,
    /// The start that has been asked for or announced, and the end of its delay.
    promised: Option<(Plan, Option<Instant>)>,
    reports_owed: u32,
    replacements: u32,
    fell_back: bool,
    has_run: bool,
    closed: bool,
    finished: bool,
    epochs: u64,
}

impl Model {
    fn new(seed: u64) -> Self {
        Self {
            lifecycle: Lifecycle::default(),
            random: Rng::with_seed(seed),
            now: Instant::now(),
            policy: None,
            child: None,
            promised: None,
            reports_owed: 0,
            replacements: 0,
            fell_back: false,
            has_run: false,
            closed: false,
            finished: false,
            epochs: 0,
        }
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.random.usize(..N)]
    }

    fn state(&self) -> State {
        match (&self.promised, &self.child) {
            _ if self.closed => State::Closed,
            (Some((_, Some(_))), _) => State::Waiting,
            (Some(_), _) => State::Starting,
            (_, Some(Child { died: Some(_), .. })) => State::Stopping,
            (_, Some(child)) if child.wanted && child.started.is_some() => State::Running,
            (_, Some(child)) if child.wanted => State::Starting,
            (_, None) if self.reports_owed == 0 => State::Ended,
            _ => State::Stopping,
        }
    }

    fn step(&mut self) {
        // Some runs are mostly calls; in others the crash loops get long.
        let calls_are_rare = self.policy.is_some_and(|policy| matches!(policy.attempts, Some(Count(9))));
        match self.random.u32(if calls_are_rare { 9..200 } else { 0..60 }) {
            0..3 => self.stop(),
            3..6 => self.restart(),
            6..10 => self.open(),
            choice if choice % 4 == 0 => self.pass_time(),
            choice if choice % 4 == 1 => self.answer_for_child(),
            _ => self.act(),
        }
        assert_eq!(self.lifecycle.state(), self.state());
        assert_eq!(self.lifecycle.deadline(), self.promised.and_then(|(_, due)| due));
    }

    fn open(&mut self) {
        let policy = RestartPolicy {
            when: self.pick([When::Always, When::OnFailure]),
            delay_ms: self.pick([None, Some(Millis(0)), Some(Millis(700))]),
            stable_ms: self.pick([None, Some(Millis(100)), Some(Millis(1_000_000))]),
            attempts: self.pick([None, None, Some(0), Some(3), Some(9)]).map(Count),
            fresh_fallback: self.pick([None, Some(true)]),
        };
        let policy = self.pick([None, Some(policy), Some(policy)]);
        let mode = self.pick([None, None, Some(Mode::Fresh), Some(Mode::Resume)]);
        if self.random.bool() {
            self.withdraw_replacement();
        }
        let starts = matches!(self.state(), State::Ended | State::Stopping);
        assert_eq!(self.lifecycle.open(policy, mode), starts, "only an ended or stopping session is opened anew");
        if starts {
            self.policy = policy;
            self.ask(mode.unwrap_or(if self.has_run { Mode::Resume } else { Mode::Fresh }), StartCause::Open);
        }
    }

    fn withdraw_replacement(&mut self) {
        self.lifecycle.withdraw_replacement();
        self.promised.take_if(|(plan, _)| plan.cause == StartCause::Replace);
        if let Some(child) = &mut self.child {
            child.wanted &= child.started.is_some() || child.plan.cause != StartCause::Replace;
        }
    }

    fn restart(&mut self) {
        let mode = self.pick([Mode::Fresh, Mode::Resume]);
        self.lifecycle.restart(mode);
        match &mut self.child {
            _ if self.closed => {}
            Some(child) if child.wanted && child.started.is_none() && child.plan.mode == mode => self.reset_count(),
            child => {
                child.iter_mut().for_each(|child| child.wanted = false);
                self.ask(mode, StartCause::Restart);
            }
        }
    }

    fn ask(&mut self, mode: Mode, cause: StartCause) {
        self.promised = Some((Plan { mode, cause }, None));
        self.reset_count();
    }

    fn reset_count(&mut self) {
        (self.replacements, self.fell_back) = (0, false);
    }

    fn stop(&mut self) {
        self.lifecycle.stop();
        self.want_nothing();
    }

    fn close(&mut self) {
        self.lifecycle.close(ExitCause::Stopped);
        self.want_nothing();
        self.closed = true;
    }

    fn want_nothing(&mut self) {
        let promised = self.promised.take().is_some();
        match &mut self.child {
            // A restart shares the start in flight, so one event answers both.
            Some(child) if child.started.is_none() && !child.cancelled => child.cancelled = true,
            _ => self.reports_owed += u32::from(promised),
        }
        self.child.iter_mut().for_each(|child| child.wanted = false);
    }

    /// Often to the very end of a delay or of the default stable time, or to just before it.
    fn pass_time(&mut self) {
        let left = self.lifecycle.deadline().map_or(Duration::from_secs(5), |due| due - self.now.min(due));
        let little = Duration::from_millis(self.random.u64(..60));
        let passed = self.pick([left, left.saturating_sub(Duration::from_nanos(1)), little, little]);
        self.now += passed;
    }

    /// The start in flight succeeds or fails, cancelled or not; or the process exits, asked to or not.
    fn answer_for_child(&mut self) {
        let Some(child) = self.child.take() else { return };
        match child.started {
            Some(_) if child.died.is_none() && self.random.bool() => {
                self.lifecycle.handle_death(self.now);
                self.child = Some(Child { died: child.wanted.then_some(self.now), ..child });
            }
            Some(started) => self.exit(&child, child.died.unwrap_or(self.now) - started),
            None if self.random.u32(..12) == 0 || (!child.wanted && self.random.bool()) => {
                assert_eq!(self.lifecycle.handle_start_failed(), child.wanted, "only a wanted start's failure counts");
                self.reports_owed += u32::from(child.cancelled);
            }
            None => {
                assert_eq!(self.lifecycle.handle_started(self.now), child.wanted);
                self.child = Some(Child { started: Some(self.now), told_to_end: false, ..child });
                self.has_run = true;
                self.epochs += 1;
            }
        }
    }

    fn exit(&mut self, child: &Child, lived: Duration) {
        let code = self.pick([Some(0), Some(1), Some(1), None]);
        let exit = Exit { code, signal: code.is_none().then(|| "SIGKILL".into()), ..Exit::default() };
        let (cause, next) = self.lifecycle.handle_exit(&exit, self.now);
        assert_eq!(
            cause == ExitCause::Exited,
            child.wanted || child.died.is_some(),
            "only an unasked exit is `exited`"
        );
        assert!(cause != ExitCause::Restarted || next == Next::Start, "a restart's exit announces its start");
        let gave_up =
            child.wanted && self.promised.is_none() && self.apply_policy(code != Some(0), child.plan.mode, lived);
        let expected = if self.promised.is_some() { Next::Start } else { Next::None };
        assert_eq!(next, if gave_up { Next::GaveUp } else { expected });
    }

    /// True if the session gives up.
    fn apply_policy(&mut self, failed: bool, mode: Mode, lived: Duration) -> bool {
        let Some(policy) = self.policy.filter(|policy| failed || policy.when == When::Always) else { return false };
        let millis = |field: Option<Millis>, default| field.map_or(default, |millis| u64::from(millis.0));
        if lived >= Duration::from_millis(millis(policy.stable_ms, 5000)) {
            self.reset_count();
        }
        let exhausted = self.replacements >= policy.attempts.map_or(1, |count| count.0);
        let may_fall_back = policy.fresh_fallback == Some(true) && failed && mode == Mode::Resume && !self.fell_back;
        if exhausted && !may_fall_back {
            return true;
        }
        let delay = Duration::from_millis((millis(policy.delay_ms, 500) << self.replacements).min(30_000));
        let plan = Plan { mode: if exhausted { Mode::Fresh } else { Mode::Resume }, cause: StartCause::Replace };
        self.promised = Some((plan, Some(self.now + delay)));
        self.replacements += 1;
        self.fell_back |= exhausted;
        false
    }

    /// Takes one action, which must be the one that is due.
    fn act(&mut self) {
        let action = self.lifecycle.poll_action(self.now);
        let due = self.promised.filter(|(_, due)| due.is_none_or(|due| due <= self.now));
        match &mut self.child {
            Some(child) if child.wanted || child.told_to_end => assert_eq!(action, None, "never two processes"),
            Some(child) => {
                child.told_to_end = true;
                match child.started {
                    Some(_) => assert_matches!(action, Some(Action::End(_))),
                    None => assert_eq!(action, Some(Action::CancelStart)),
                }
            }
            None if self.reports_owed > 0 => {
                assert_eq!(action, Some(Action::ReportAborted), "a cancelled start is reported before all else");
                self.reports_owed -= 1;
            }
            None if self.closed => {
                assert_eq!(action, Some(Action::ReportClosed));
                self.finished = true;
            }
            None => {
                assert_eq!(action, due.map(|(plan, _)| Action::Start(plan)));
                if let Some((plan, _)) = due {
                    self.promised = None;
                    self.child = Some(Child {
                        plan,
                        started: None,
                        died: None,
                        wanted: true,
                        told_to_end: false,
                        cancelled: false,
                    });
                }
            }
        }
    }

    /// Closes at a random step; calls go on after that. Returns the counts of steps and of epochs.
    fn run(mut self) -> (u64, u64) {
        let mut steps = self.random.u64(..2 * STEPS);
        (0..steps).for_each(|_| self.step());
        self.close();
        while !self.finished {
            assert!(steps < 100 * STEPS, "a closed session never finishes");
            self.step();
            steps += 1;
        }
        (steps, self.epochs)
    }
}

#[test]
fn random_calls_exits_and_timers_keep_every_promise() {
    let number = |name| env::var(name).map_or(0, |text| text.parse::<u64>().expect("a whole number"));
    let until = Instant::now() + Duration::from_secs(number("PTYVISOR_MODEL_SECONDS"));
    let first_seed = number("PTYVISOR_TEST_SEED");
    let (mut runs, mut steps, mut epochs) = (0, 0, 0);
    while runs < QUICK_RUNS || Instant::now() < until {
        let seed = first_seed + runs;
        let counts = panic::catch_unwind(|| Model::new(seed).run());
        let counts = counts.unwrap_or_else(|_| panic!("PTYVISOR_TEST_SEED={seed} failed"));
        (runs, steps, epochs) = (runs + 1, steps + counts.0, epochs + counts.1);
    }
    assert!(epochs > runs, "the runs hardly start a process");
    println!("{runs} runs, {steps} steps, {epochs} epochs");
}
