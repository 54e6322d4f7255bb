//! From a start to its exit, and the events along the way.

use std::mem;
use std::time::Instant;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use super::Session;
use crate::backend::{self, Terminal};
use crate::error::Failure;
use crate::event::{Event, Exit, ExitCause, StartCause};
use crate::lifecycle::Plan;
use crate::protocol::{Body, Inspection};
use crate::spec::{Launch, Mode, Size};
use crate::supervisor::audience::Target;
use crate::supervisor::display::Job;
use crate::supervisor::input::Input;
use crate::supervisor::mailbox::Inspector;
use crate::supervisor::process::Process;
use crate::supervisor::start::{Outcome, Start};

impl Session {
    pub(super) fn begin_start(&mut self, plan: Plan) {
        let patience = self.options.patience.map(|patience| patience.for_prepared);
        (self.start, self.may_be_left_running) = (Some(Start::new(plan, patience)), true);
        self.audience.tell_all(&Body::Status);
        match self.audience.peer(self.asker) {
            Some(_) => self.ask_to_prepare(),
            None if self.options.sessions_outlive_clients() => self.spawn_unprepared(),
            None => {}
        }
    }

    /// The answer comes in a later turn of the client's event loop. So every call of the turn that
    /// asked for the start, such as a `stop` or a `resize`, takes effect before a process exists.
    pub(super) fn ask_to_prepare(&mut self) {
        if let Some(question) = self.start.as_ref().and_then(Start::question).filter(|_| self.lifecycle.wants_start()) {
            self.audience.tell(self.asker, question);
        }
    }

    pub(super) fn cancel_start(&mut self) {
        if let Some(start) = &self.start {
            start.cancelled.cancel();
            self.audience.tell_all(&Body::Cancel { start: start.number });
        }
    }

    pub(super) fn spawn_unprepared(&mut self) {
        if let Some(start) = &self.start {
            self.spawn(start.number, Ok(Launch::default()));
        }
    }

    /// An answer to a start that is over or cancelled starts nothing.
    pub(super) fn spawn(&mut self, number: u64, answer: Result<Launch, Failure>) {
        let awaited = |start: &&Start| start.number == number && start.spawning.is_none();
        let Some(start) = self.start.as_ref().filter(awaited).filter(|_| self.lifecycle.wants_start()) else { return };
        match answer.map(|launch| self.backend_request(start.plan, launch, start.cancelled.clone())) {
            Ok(request) => self.relay = self.start.as_mut().and_then(|start| start.spawn(request)),
            Err(failure) => self.finish_start(Err(failure)),
        }
    }

    fn backend_request(&self, plan: Plan, launch: Launch, cancelled: CancellationToken) -> backend::Start {
        backend::Start {
            id: self.audience.id.clone(),
            spec: self.spec.clone(),
            launch: launch.over(self.spec.launch(plan.mode)),
            mode: plan.mode,
            cause: plan.cause,
            host: self.host.clone(),
            size: self.size,
            binaries: self.options.binaries.clone(),
            cancelled,
        }
    }

    /// A program in tmux may be running while no terminal is attached, and a stop must end it all the same.
    pub(super) fn plan_to_end_what_is_left(&mut self) {
        if mem::take(&mut self.may_be_left_running) && self.ending_what_is_left.is_none() {
            let plan = Plan { mode: Mode::Resume, cause: StartCause::Open };
            let request = self.backend_request(plan, Launch::default(), CancellationToken::new());
            self.ending_what_is_left = Some(backend::end_left_running(request).boxed());
        }
    }

    pub(super) fn finish_start(&mut self, outcome: Outcome) {
        let Some(Start { plan, spawning, inspector, .. }) = self.start.take() else { return };
        match outcome {
            Ok(terminal) => self.begin_epoch(terminal, plan, spawning.map_or(self.size, |(_, size)| size)),
            Err(error) if self.lifecycle.handle_start_failed() => {
                tracing::debug!(code = error.code, "start failed");
                self.drop_coming_input();
                self.publish(Event::PtyFailed { error });
            }
            Err(_) => {}
        }
        inspector.into_iter().for_each(|inspector| self.inspect(inspector));
    }

    pub(super) fn inspect(&mut self, inspector: Inspector) {
        if let Some(start) = &mut self.start {
            start.inspector = Some(inspector);
            return self.spawn_unprepared();
        }
        let _ = inspector.send(match &self.process {
            Some(Process { epoch, terminal, .. }) => {
                Ok(Inspection { epoch: *epoch, pid: terminal.pid(), ..terminal.inspect() })
            }
            None => self.history.failure.clone().map_or(Ok(Inspection::default()), Err),
        });
    }

    fn begin_epoch(&mut self, terminal: Box<dyn Terminal>, Plan { mode, cause }: Plan, size: Size) {
        let wanted = self.lifecycle.handle_started(Instant::now());
        let mut process =
            Process::new(terminal, if wanted { mem::take(&mut self.coming_input) } else { Input::default() });
        let (epoch, pid) = (process.epoch, process.terminal.pid());
        tracing::debug!(epoch = epoch.0, pid, "started");
        if wanted {
            self.audience.settle_targets(Target::Process(epoch));
        }
        if size != self.size {
            process.terminal.resize(self.size);
        }
        self.process = Some(process);

        self.audience.hold(self.asker, self.options.patience.map(|patience| patience.for_release));
        self.publish(Event::PtyStarted { epoch, pid, mode, cause, size: self.size });
    }

    pub(super) fn send_batch(&mut self) {
        let Some(Process { epoch, output, exit, .. }) = &mut self.process else { return };
        let (offset, bytes) = if exit.is_some() { output.take_all() } else { output.take_batch(Instant::now()) };
        if !bytes.is_empty() {
            self.audience.send_output(&Event::PtyData { epoch: *epoch, offset }, &bytes);
            self.show(Job::Output(bytes));
        }
    }

    pub(super) fn note_death(&mut self, at: Instant) {
        self.lifecycle.handle_death(at);
        // Usually the exit follows at once, and says it all.
        if self.process.as_ref().is_some_and(|process| process.exit.is_none()) {
            self.announce_status();
        }
    }

    pub(super) fn finish_epoch(&mut self) {
        let Some(Process { epoch, input, exit: Some(exit), .. }) = self.process.take() else { return };
        let (cause, next) = self.lifecycle.handle_exit(&exit, Instant::now());
        tracing::debug!(epoch = epoch.0, code = exit.code, signal = exit.signal, ?cause, ?next, "exited");
        self.drop_input(input);
        if exit.cause == ExitCause::Exited {
            (self.may_be_left_running, self.ending_what_is_left) = (self.lifecycle.is_live(), None);
        }
        let Exit { code: exit_code, signal, survivors, .. } = exit;
        self.publish(Event::PtyExit { epoch, exit_code, signal, cause, next, survivors });
    }

    /// Tells listeners and views of an event that the screen had no part in.
    pub(super) fn publish(&mut self, event: Event) {
        self.audience.flush_notices();
        self.refresh_status();
        match &event {
            Event::PtyStarted { .. } => {
                (self.history.last_start, self.history.failure) = (Some(event.clone()), None);
                self.history.title.clear();
            }
            Event::PtyExit { .. } => self.history.last_exit = Some(event.clone()),
            Event::PtyFailed { error } => self.history.failure = Some(error.clone()),
            _ => {}
        }
        self.audience.tell_all(&Body::Event { event: event.clone() });
        self.show(Job::Event(event));
        self.end_waits_if_over();
    }
}
