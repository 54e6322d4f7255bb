//! A session's clients: what each is told, and how much output each has room for.

use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::PollSemaphore;

use super::mailbox::{Client, ClientId};
use super::notices::Notices;
use crate::backend::Keyboard;
use crate::event::{Epoch, Event, State};
use crate::protocol::{Body, Call, Interest, Message, Payload, UNREPORTED_INPUT};
use crate::spec::{SessionId, Size};

/// Batches that a client may have waiting. Further output gathers in the session, and then in the process.
const BATCHES_IN_FLIGHT: usize = 2;
/// A client whose turn lasts longer is blocked, which must not stall a process that nobody listens to.
const LONGEST_INDECISION: Duration = Duration::from_millis(500);

/// The process that a client's input is for, when it names none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Nothing,
    Coming,
    Process(Epoch),
}

pub struct Peer {
    client: Client,
    pub call: Call,
    interest: Interest,
    /// When `Undecided` turns into `None`.
    decides_by: Option<Instant>,
    pub target: Target,
    /// It has been sent `pty-started` and has not yet answered.
    holding: bool,
    /// When it is no longer waited for.
    releases_by: Option<Instant>,
    room: PollSemaphore,
    credit: Option<OwnedSemaphorePermit>,
    notices: Notices,
    consumed: usize,
}

impl Peer {
    pub fn listen(&mut self, interest: Interest) {
        self.interest = interest;
        self.decides_by = (interest == Interest::Undecided).then(|| Instant::now() + LONGEST_INDECISION);
    }

    pub fn open_shortcut(&self, epoch: Epoch, keyboard: Weak<dyn Keyboard>) {
        self.client.shortcut.open(self.call, epoch, keyboard);
    }

    pub fn release(&mut self) {
        (self.holding, self.releases_by) = (false, None);
    }

    fn takes_output(&self) -> bool {
        matches!(self.interest, Interest::Flowing | Interest::Paused)
    }
}

pub struct Audience {
    pub id: SessionId,
    /// Stamped on every message.
    pub status: (State, Size),
    peers: Vec<Peer>,
}

impl Audience {
    pub fn new(id: SessionId) -> Self {
        Self { id, status: (State::Ended, Size::default()), peers: Vec::new() }
    }

    pub fn add(&mut self, client: Client) {
        self.peers.push(Peer {
            client,
            call: 0,
            interest: Interest::None,
            target: Target::Nothing,
            decides_by: None,
            holding: false,
            releases_by: None,
            room: PollSemaphore::new(Arc::new(Semaphore::new(BATCHES_IN_FLIGHT))),
            credit: None,
            notices: Notices::new(),
            consumed: 0,
        });
    }

    pub fn remove(&mut self, id: ClientId) {
        self.peers.retain(|peer| peer.client.id != id);
    }

    pub fn clear(&mut self) {
        self.peers.clear();
    }

    pub fn peer(&mut self, id: ClientId) -> Option<&mut Peer> {
        self.peers.iter_mut().find(|peer| peer.client.id == id)
    }

    /// Holds a new epoch's output until every client has released it. Where there is a limit, a frozen
    /// client that had no part in the start is hardly waited for.
    pub fn hold(&mut self, asker: ClientId, limit: Option<Duration>) {
        for peer in &mut self.peers {
            let has_part = peer.client.id == asker || peer.target != Target::Nothing;
            let limit = limit.map(|limit| if has_part { limit } else { LONGEST_INDECISION });
            (peer.holding, peer.releases_by) = (true, limit.map(|limit| Instant::now() + limit));
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.peers.iter().flat_map(|peer| [peer.decides_by, peer.releases_by]).flatten().min()
    }

    pub fn note_time(&mut self, now: Instant) {
        for peer in &mut self.peers {
            if peer.decides_by.is_some_and(|at| at <= now) {
                peer.listen(Interest::None);
            }
            if peer.releases_by.is_some_and(|at| at <= now) {
                peer.release();
            }
        }
    }

    pub fn is_holding(&self) -> bool {
        self.peers.iter().any(|peer| peer.holding || peer.interest == Interest::Undecided)
    }

    pub fn takes_output(&self) -> bool {
        self.peers.iter().any(Peer::takes_output)
    }

    /// Decides which process the input for the coming one was for.
    pub fn settle_targets(&mut self, target: Target) {
        self.peers.iter_mut().filter(|peer| peer.target == Target::Coming).for_each(|peer| peer.target = target);
    }

    pub fn tell(&self, id: ClientId, body: Body) {
        self.tell_with(id, body, Payload::default());
    }

    pub fn tell_with(&self, id: ClientId, body: Body, payload: Payload) {
        if let Some(peer) = self.peers.iter().find(|peer| peer.client.id == id) {
            self.send(peer, body, payload);
        }
    }

    pub fn tell_all(&self, body: &Body) {
        self.peers.iter().for_each(|peer| self.send(peer, body.clone(), Payload::default()));
    }

    pub fn report_consumed(&mut self, id: ClientId, bytes: usize) {
        let Some(peer) = self.peer(id) else { return };
        peer.consumed += bytes;
        if peer.consumed >= UNREPORTED_INPUT {
            let bytes = std::mem::take(&mut peer.consumed);
            self.tell(id, Body::Consumed { bytes });
        }
    }

    /// Ready when everyone who takes output has room for a batch.
    pub fn poll_room(&mut self, cx: &mut Context) -> Poll<()> {
        for peer in &mut self.peers {
            match peer.interest {
                Interest::Paused => return Poll::Pending,
                Interest::Flowing if peer.credit.is_none() => peer.credit = ready!(peer.room.poll_acquire(cx)),
                _ => {}
            }
        }
        Poll::Ready(())
    }

    pub fn send_output(&mut self, event: &Event, bytes: &Bytes) {
        for index in 0..self.peers.len() {
            if self.peers[index].takes_output() {
                let payload = Payload { bytes: bytes.clone(), credit: self.peers[index].credit.take() };
                self.send(&self.peers[index], Body::Event { event: event.clone() }, payload);
            }
        }
    }

    pub fn send_notice(&mut self, notice: &Event) {
        for index in 0..self.peers.len() {
            if let Some(credit) = self.peers[index].notices.admit(notice) {
                self.send_event(index, notice.clone(), Some(credit));
            }
        }
    }

    /// Sends the notices that have waited, as their clients catch up.
    pub fn poll_notices(&mut self, cx: &mut Context) {
        for index in 0..self.peers.len() {
            while let Poll::Ready((notice, credit)) = self.peers[index].notices.poll_next(cx) {
                self.send_event(index, notice, credit);
            }
        }
    }

    /// Before an event that they must not follow.
    pub fn flush_notices(&mut self) {
        for index in 0..self.peers.len() {
            for notice in self.peers[index].notices.take_waiting() {
                self.send_event(index, notice, None);
            }
        }
    }

    fn send_event(&self, peer: usize, event: Event, credit: Option<OwnedSemaphorePermit>) {
        self.send(&self.peers[peer], Body::Event { event }, Payload { bytes: Bytes::new(), credit });
    }

    fn send(&self, peer: &Peer, body: Body, payload: Payload) {
        let (state, size) = self.status;
        // A client that is gone has a `Leave` on its way.
        let _ = peer.client.outbox.send(Message { id: self.id.clone(), call: peer.call, state, size, body, payload });
    }
}
