//! What a session does on each of its clients' commands.

use std::mem;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;

use super::Session;
use crate::error::Failure;
use crate::event::{Epoch, Event, ExitCause, State};
use crate::protocol::{Body, Call, Command, Reply, Request};
use crate::spec::{Host, Mode, Size, Spec};
use crate::supervisor::audience::{Peer, Target};
use crate::supervisor::display::Job;
use crate::supervisor::input::{Input, Progress, Receipt};
use crate::supervisor::mailbox::{ClientId, Letter, Mailbox};

impl Session {
    pub(super) fn read(&mut self, letter: Letter, mailbox: &mut Mailbox) {
        let closed = self.lifecycle.state() == State::Closed;
        match letter {
            Letter::Join(..) if closed => {}
            Letter::Join(client, _joining) => {
                let id = client.id;
                self.audience.add(client);
                self.audience.tell(id, self.introduction());
            }
            Letter::Inspect(_, inspector) => self.inspect(inspector),
            Letter::Leave(client) => self.part_with(client),
            _ if closed && letter.opens() => mailbox.hold(letter),
            Letter::Request(from, request) => {
                let Request { call, command, bytes, .. } = *request;
                if !matches!(command, Command::Write { .. }) {
                    self.write_what_fits();
                }
                // A client that has detached comes back by opening the id.
                let returning = self.audience.peer(from).is_none() && matches!(command, Command::Open { .. });
                if returning && let Some(client) = mailbox.clients.iter().find(|client| client.id == from) {
                    self.audience.add(client.clone());
                }
                if let Some(peer) = self.audience.peer(from) {
                    // These overtake the requests that wait for the id's next session.
                    if !command.names_a_process() {
                        peer.call = call;
                    }
                    self.obey(from, call, command, bytes);
                }
            }
        }
    }

    fn obey(&mut self, from: ClientId, call: Call, command: Command, bytes: Bytes) {
        match command {
            Command::Open { spec, options, host, found_stopping } => {
                if found_stopping {
                    self.lifecycle.withdraw_replacement();
                }
                self.open(from, *spec, options.mode, host);
            }
            Command::Restart { options, host } => {
                self.lifecycle.restart(options.mode.unwrap_or(Mode::Fresh));
                self.take_host(from, Some(host));
                self.asked_for_start(from);
            }
            Command::Expect => self.aim(from),
            Command::Stop => {
                self.lifecycle.stop();
                self.stops.push((from, call));
                self.plan_to_end_what_is_left();
                self.drop_coming_input();
                self.announce_status();
            }
            Command::Detach if self.options.sessions_outlive_clients() && self.lifecycle.state() != State::Closed => {
                self.audience.tell(from, Body::Parted { cause: ExitCause::Detached });
                self.part_with(from);
            }
            Command::Detach => self.close(ExitCause::Detached),
            Command::Close => self.close(ExitCause::Stopped),
            Command::Prepared { start, host, launch, failure } => {
                self.take_host(from, host);
                self.spawn(start, failure.map_or(Ok(launch.unwrap_or_default()), Err));
            }
            Command::Release { epoch } | Command::Listen { epoch: Some(epoch), .. } if !self.runs(epoch) => {}
            Command::Release { .. } => self.audience.peer(from).into_iter().for_each(Peer::release),
            Command::Listen { interest, .. } => {
                self.audience.peer(from).into_iter().for_each(|peer| peer.listen(interest))
            }
            Command::Backend { start, report } => {
                if let Some(relay) = self.relay.as_ref().filter(|relay| relay.start == start) {
                    let _ = relay.reports.send(report);
                }
            }

            Command::Write { epoch } => match self.input_for(from, epoch) {
                Some(input) => input.push(from, bytes),
                None => self.audience.report_consumed(from, bytes.len()),
            },
            Command::Paste { epoch, text, options } => {
                let receipt = Receipt { client: from, bytes: text.len(), reply: Some(call) };
                match self.input_for(from, epoch) {
                    Some(input) => input.push_paste(text, options.submit == Some(true), receipt),
                    None => self.acknowledge(receipt, false),
                }
            }
            Command::Resize { cols, rows } => self.resize(Size { cols: cols.0 as u16, rows: rows.0 as u16 }),
            Command::Signal { epoch, signal, leader } => {
                match self.process.as_mut().filter(|process| process.epoch == epoch) {
                    Some(process) if leader == Some(true) => process.terminal.signal_leader(&signal),
                    Some(process) => process.terminal.signal(&signal),
                    None => {}
                }
            }
            for_the_screen => self.ask_screen((from, call), for_the_screen),
        }
    }

    fn open(&mut self, from: ClientId, spec: Spec, mode: Option<Mode>, host: Host) {
        if !self.lifecycle.open(spec.policy(), mode) {
            self.aim(from);
            return self.audience.tell(from, self.introduction());
        }
        self.size = spec.size(self.size);
        (self.spec, self.opener, self.host) = (Arc::new(spec), from, Arc::new(host));
        self.refresh_status();
        self.configure_screen();
        self.audience.tell_all(&self.introduction());
        self.asked_for_start(from);
    }

    fn runs(&self, epoch: Epoch) -> bool {
        self.process.as_ref().is_some_and(|process| process.epoch == epoch)
    }

    fn introduction(&self) -> Body {
        Body::Joined {
            rank: self.rank,
            metadata: self.spec.metadata.clone(),
            has_screen: self.spec.screen().is_some(),
            title: self.history.title.clone(),
            last_start: self.history.last_start.clone().map(Box::new),
            last_exit: self.history.last_exit.clone().map(Box::new),
            failure: self.history.failure.clone(),
        }
    }

    /// Programs always get the surroundings of the client that opened the session.
    fn take_host(&mut self, from: ClientId, host: Option<Host>) {
        if let Some(host) = host.filter(|_| from == self.opener) {
            self.host = Arc::new(host);
        }
    }

    fn asked_for_start(&mut self, from: ClientId) {
        self.asker = from;
        self.aim(from);
        self.announce_status();
        self.ask_to_prepare();
    }

    /// Points a client's input at the process that is running or on its way.
    fn aim(&mut self, client: ClientId) {
        let target = match (self.lifecycle.state(), &self.process) {
            (State::Running, Some(process)) => Target::Process(process.epoch),
            (State::Starting | State::Waiting, _) => Target::Coming,
            _ => Target::Nothing,
        };
        self.audience.peer(client).into_iter().for_each(|peer| peer.target = target);
    }

    pub(super) fn close(&mut self, cause: ExitCause) {
        if cause == ExitCause::Stopped && self.lifecycle.state() != State::Closed {
            self.plan_to_end_what_is_left();
        }
        self.lifecycle.close(cause);
        self.drop_coming_input();
        self.announce_status();
    }

    fn part_with(&mut self, client: ClientId) {
        self.audience.remove(client);
        self.remove_views(client, None);
        // Where sessions do not outlive their client, it has just been its last, and the session is about to close.
        if client == self.asker && self.options.sessions_outlive_clients() {
            self.spawn_unprepared();
        }
    }

    pub(super) fn announce_status(&mut self) {
        self.refresh_status();
        self.audience.tell_all(&Body::Status);
    }

    pub(super) fn reply_to_stops(&mut self) {
        for (client, to) in mem::take(&mut self.stops) {
            self.audience.tell(client, Body::Reply { to, result: Ok(Reply::Done) });
        }
    }

    fn resize(&mut self, size: Size) {
        self.size = size;
        if !self.refresh_status() {
            return;
        }
        match self.process.as_mut().filter(|process| process.exit.is_none()) {
            Some(process) => {
                process.terminal.resize(size);
                let epoch = process.epoch;
                self.publish(Event::PtyResize { epoch, size });
            }
            None => self.audience.tell_all(&Body::Status),
        }
    }

    fn input_for(&mut self, client: ClientId, epoch: Option<Epoch>) -> Option<&mut Input> {
        match epoch.map_or(self.audience.peer(client)?.target, Target::Process) {
            Target::Nothing => None,
            Target::Coming => Some(&mut self.coming_input),
            Target::Process(epoch) => {
                self.process.as_mut().filter(|process| process.epoch == epoch).map(|p| &mut p.input)
            }
        }
    }

    /// Requests are read before input is written, so that small writes are joined. No other call may overtake them.
    fn write_what_fits(&mut self) {
        // The task polls again, with a real waker, before it sleeps.
        let mut cx = Context::from_waker(Waker::noop());
        while let Some(Poll::Ready(progress)) = self.process.as_mut().map(|process| process.poll_input(&mut cx)) {
            self.note_input(progress);
        }
    }

    pub(super) fn note_input(&mut self, progress: Progress) {
        match progress {
            Progress::Written(None) => {}
            Progress::Written(Some(receipt)) => {
                self.acknowledge(receipt, true);
                if let Some(process) = self.process.as_ref().filter(|process| process.input.is_empty())
                    && let Some((peer, keyboard)) = self.audience.peer(receipt.client).zip(process.terminal.keyboard())
                {
                    peer.open_shortcut(process.epoch, keyboard);
                }
            }
            Progress::NeedsPasteMode if self.display.is_some() => self.show(Job::PasteMode),
            Progress::NeedsPasteMode => self.process.iter_mut().for_each(|process| process.input.set_paste_mode(false)),
        }
    }

    pub(super) fn drop_coming_input(&mut self) {
        self.audience.settle_targets(Target::Nothing);
        let input = mem::take(&mut self.coming_input);
        self.drop_input(input);
    }

    pub(super) fn drop_input(&mut self, input: Input) {
        input.into_receipts().for_each(|receipt| self.acknowledge(receipt, false));
    }

    fn acknowledge(&mut self, Receipt { client, bytes, reply }: Receipt, written: bool) {
        self.audience.report_consumed(client, bytes);
        if let Some(to) = reply {
            let lost = || Failure::new("ERR_NOT_RUNNING", "The process ended before it could take the paste");
            self.audience.tell(client, Body::Reply { to, result: written.then_some(Reply::Done).ok_or_else(lost) });
        }
    }
}
