//! The task that owns one session. It waits for the next [`Step`], takes it, and does what the lifecycle then says.

mod commands;
mod epochs;
mod screen;

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll};
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::{Sleep, sleep_until};
use tracing::Instrument;

use super::Options;
use super::audience::Audience;
use super::display::{Display, Shown};
use super::input::{Input, Progress};
use super::mailbox::{ClientId, Letter, Mailbox};
use super::process::Process;
use super::start::{Outcome, RelayEnd, Start};
use crate::error::Failure;
use crate::event::{Event, ExitCause};
use crate::lifecycle::{Action, Lifecycle};
use crate::protocol::{Body, Call, Payload};
use crate::spec::{Host, SessionId, Size, Spec};

/// Runs the sessions of one id, one after the other, and returns the id once none is left to run.
pub async fn serve(id: SessionId, mut mailbox: Mailbox, options: Arc<Options>) -> SessionId {
    while let Some(letter) = mailbox.take_waiting() {
        if !letter.opens() {
            continue;
        }
        let mut session = Session::new(id.clone(), &mailbox, options.clone());
        let run = session.run(letter, &mut mailbox).instrument(tracing::debug_span!("session", %id));
        if AssertUnwindSafe(run).catch_unwind().await.is_err() {
            session.audience.tell_all(&Body::Parted { cause: ExitCause::Disconnected });
        }
    }
    id
}

struct Session {
    rank: u64,
    options: Arc<Options>,
    audience: Audience,
    lifecycle: Lifecycle,
    spec: Arc<Spec>,
    size: Size,
    /// The client whose spec and surroundings are in use.
    opener: ClientId,
    host: Arc<Host>,
    /// The client that prepares starts: the last to have asked for one.
    asker: ClientId,
    start: Option<Start>,
    process: Option<Process>,
    /// To the latest terminal, if it is of the client's own making.
    relay: Option<RelayEnd>,
    may_be_left_running: bool,
    /// Runs once there is no start or process, and before anything else happens.
    ending_what_is_left: Option<BoxFuture<'static, ()>>,
    /// For the process that has been asked for and is not running yet.
    coming_input: Input,
    display: Option<Display>,
    history: History,
    /// The `Stop` requests to reply to once nothing is left of what they stopped.
    stops: Vec<(ClientId, Call)>,
    unviewed_at: Option<Instant>,
    timer: Option<Pin<Box<Sleep>>>,
    supervisor_gone: bool,
}

/// What a client that joins late is told.
#[derive(Default)]
struct History {
    last_start: Option<Event>,
    last_exit: Option<Event>,
    failure: Option<Failure>,
    title: String,
}

enum Step {
    Letter(Option<Letter>),
    Started(Outcome),
    Input(Progress),
    Output,
    Death(Instant),
    Exit,
    Shown(Vec<Shown>),
    Settled,
    Timer,
}

impl Session {
    fn new(id: SessionId, mailbox: &Mailbox, options: Arc<Options>) -> Self {
        static SESSIONS: AtomicU64 = AtomicU64::new(0);
        let mut audience = Audience::new(id);
        mailbox.clients.iter().for_each(|client| audience.add(client.clone()));
        Self {
            rank: SESSIONS.fetch_add(1, Ordering::Relaxed),
            options,
            audience,
            lifecycle: Lifecycle::default(),
            spec: Arc::default(),
            size: Size::default(),
            opener: 0,
            host: Arc::default(),
            asker: 0,
            start: None,
            process: None,
            relay: None,
            may_be_left_running: false,
            ending_what_is_left: None,
            coming_input: Input::default(),
            display: None,
            history: History::default(),
            stops: Vec::new(),
            unviewed_at: None,
            timer: None,
            supervisor_gone: false,
        }
    }

    async fn run(&mut self, opening: Letter, mailbox: &mut Mailbox) {
        self.read(opening, mailbox);
        while self.act() {
            match poll_fn(|cx| self.poll_step(cx, mailbox)).await {
                Step::Letter(Some(letter)) => self.read(letter, mailbox),
                Step::Letter(None) => {
                    (self.supervisor_gone, self.relay) = (true, None);
                    self.audience.clear();
                    self.close(ExitCause::Detached);
                }
                Step::Started(outcome) => self.finish_start(outcome),
                Step::Input(progress) => self.note_input(progress),
                Step::Output => self.send_batch(),
                Step::Death(at) => self.note_death(at),
                Step::Exit => self.finish_epoch(),
                Step::Shown(shown) => self.deliver(shown),
                Step::Settled => {}
                Step::Timer => self.note_time(),
            }
        }
    }

    /// Does what the lifecycle says. False once the session is closed.
    fn act(&mut self) -> bool {
        while !self.is_between_terminals() || self.is_settled() {
            if self.is_between_terminals() && !self.lifecycle.owes_report() {
                self.reply_to_stops();
            }
            let Some(action) = self.lifecycle.poll_action(Instant::now()) else { break };
            tracing::debug!(?action);
            self.refresh_status();
            match action {
                Action::Start(plan) => self.begin_start(plan),
                Action::CancelStart => self.cancel_start(),
                Action::End(cause) => self.process.iter_mut().for_each(|process| process.end(cause)),
                Action::ReportAborted => self.publish(Event::PtyFailed { error: Failure::aborted() }),
                Action::ReportClosed => {
                    self.audience.tell_all(&Body::Event { event: Event::SessionClosed });
                    return false;
                }
            }
        }
        true
    }

    fn is_between_terminals(&self) -> bool {
        self.start.is_none() && self.process.is_none()
    }

    /// Views hear of each turn of the lifecycle when listeners do, so between epochs the screen catches up first.
    fn is_settled(&self) -> bool {
        self.screen_is_idle() && self.ending_what_is_left.is_none()
    }

    fn poll_step(&mut self, cx: &mut Context, mailbox: &mut Mailbox) -> Poll<Step> {
        if !self.supervisor_gone
            && let Poll::Ready(letter) = mailbox.poll_next(cx)
        {
            return Poll::Ready(Step::Letter(letter));
        }
        if let Some(Poll::Ready(shown)) = self.display.as_mut().map(|display| display.poll(cx)) {
            return Poll::Ready(Step::Shown(shown));
        }
        if let Some(Poll::Ready(outcome)) = self.start.as_mut().map(|start| start.poll(cx)) {
            return Poll::Ready(Step::Started(outcome));
        }
        if self.is_between_terminals()
            && self.ending_what_is_left.take_if(|ending| ending.poll_unpin(cx).is_ready()).is_some()
        {
            return Poll::Ready(Step::Settled);
        }
        while let Some(RelayEnd { start, orders, .. }) = &mut self.relay
            && let Poll::Ready(Some((order, bytes))) = orders.poll_recv(cx)
        {
            self.audience.tell_with(
                self.opener,
                Body::Backend { start: *start, order },
                Payload { bytes, credit: None },
            );
        }
        self.audience.poll_notices(cx);
        let now = Instant::now();
        if let Poll::Ready(step) = self.poll_process(cx, now) {
            return Poll::Ready(step);
        }
        self.poll_timer(cx, now).map(|()| Step::Timer)
    }

    fn poll_process(&mut self, cx: &mut Context, now: Instant) -> Poll<Step> {
        let screen_is_idle = self.screen_is_idle();
        let Some(process) = &mut self.process else { return Poll::Pending };
        if let Poll::Ready(progress) = process.poll_input(cx) {
            return Poll::Ready(Step::Input(progress));
        }
        process.gather(cx, now);
        if self.audience.is_holding() {
            return Poll::Pending;
        }
        if process.exit.is_some() && !process.output.gathered.is_empty() {
            // The last output does not wait for room, because teardown never waits for a reader.
            return Poll::Ready(Step::Output);
        }
        let is_over = process.exit.is_some();
        if is_over && !screen_is_idle {
            return Poll::Pending;
        }
        if let Some(at) = process.unreported_death.take() {
            return Poll::Ready(Step::Death(at));
        }
        if is_over {
            return Poll::Ready(Step::Exit);
        }
        if process.output.due().is_some_and(|due| due <= now) && self.display.as_ref().is_none_or(Display::has_room) {
            return self.audience.poll_room(cx).map(|()| Step::Output);
        }
        Poll::Pending
    }

    fn poll_timer(&mut self, cx: &mut Context, now: Instant) -> Poll<()> {
        // What is overdue and still here waits for something other than time.
        let batch = self.process.as_ref().and_then(|process| process.output.due()).filter(|&due| due > now);
        let replacement = self.lifecycle.deadline().filter(|_| self.is_settled());
        let preparation = self.start.as_ref().and_then(|start| start.prepared_by);
        let deadlines = [batch, replacement, preparation, self.audience.deadline(), self.unviewed_at];
        let Some(deadline) = deadlines.into_iter().flatten().min() else {
            self.timer = None;
            return Poll::Pending;
        };
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep_until(deadline.into())));
        if timer.deadline() != deadline.into() {
            timer.as_mut().reset(deadline.into());
        }
        timer.poll_unpin(cx)
    }

    fn note_time(&mut self) {
        let now = Instant::now();
        self.audience.note_time(now);
        if self.start.as_mut().and_then(|start| start.prepared_by.take_if(|at| *at <= now)).is_some() {
            self.spawn_unprepared();
        }
        if self.unviewed_at.take_if(|at| *at <= now).is_some() {
            self.close(ExitCause::Stopped);
        }
    }

    /// Call it after anything that may have changed the state or the size. True if it did.
    fn refresh_status(&mut self) -> bool {
        let status = (self.lifecycle.state(), self.size);
        std::mem::replace(&mut self.audience.status, status) != status
    }
}
