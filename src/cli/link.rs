//! The command's connection to a daemon, and what it has heard of each session.

use std::collections::HashMap;

use bytes::Bytes;
use ptyvisor::daemon::Address;
use ptyvisor::daemon::client::{self, Incoming, Launcher, Replies, Requests};
use ptyvisor::error::Failure;
use ptyvisor::event::{Event, State};
use ptyvisor::protocol::{Body, Call, Command, Message, Reply, Request};
use ptyvisor::spec::{SessionId, Size};

use super::outcome::Fault;

pub struct Summary {
    /// Our latest request that the rest takes into account.
    pub call: Call,
    pub state: State,
    pub size: Size,
    pub metadata: Option<String>,
    pub title: String,
    pub last_start: Option<Event>,
    /// The `pty-exit` or `pty-failed` that came after the last start.
    pub ending: Option<Event>,
}

pub struct Link {
    pub sessions: HashMap<SessionId, Summary>,
    pub requests: Requests,
    replies: Replies,
    calls: Call,
    last_open: Call,
}

impl Link {
    /// `None` if no daemon runs there.
    pub async fn connect(address: &Address) -> Result<Option<Self>, Fault> {
        match client::connect(address).await.map_err(Fault::unreachable)? {
            Some(connection) => Self::join(connection).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn connect_or_start(address: Address, launcher: &Launcher) -> Result<Self, Fault> {
        Self::join(client::connect_or_start(address, launcher).await.map_err(Fault::unreachable)?).await
    }

    pub async fn to_session(address: &Address, id: &SessionId) -> Result<Self, Fault> {
        match Self::connect(address).await? {
            Some(link) if link.sessions.contains_key(id) => Ok(link),
            Some(_) => Err(Fault::no_session(id, "")),
            None => Err(Fault::no_session(id, &format!(", for no daemon runs at {address}"))),
        }
    }

    async fn join((requests, replies): (Requests, Replies)) -> Result<Self, Fault> {
        let mut link = Self { sessions: HashMap::new(), requests, replies, calls: 0, last_open: 0 };
        while !matches!(link.receive().await?, Incoming::Ready) {}
        Ok(link)
    }

    pub fn send(&mut self, id: &SessionId, command: Command) -> Result<Call, Failure> {
        self.send_with(id, command, Bytes::new())
    }

    pub fn send_with(&mut self, id: &SessionId, command: Command, bytes: Bytes) -> Result<Call, Failure> {
        self.calls += 1;
        if matches!(command, Command::Open { .. }) {
            self.last_open = self.calls;
        }
        self.requests.send(Request { id: id.clone(), call: self.calls, command, bytes }).map(|()| self.calls)
    }

    /// The next message of any session. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Result<Message, Fault> {
        loop {
            if let Incoming::Message(message) = self.receive().await? {
                return Ok(message);
            }
        }
    }

    /// Sends a command that gets a reply, which the session's closing forestalls.
    pub async fn ask(&mut self, id: &SessionId, command: Command) -> Result<Result<Reply, Failure>, Fault> {
        let call = self.send(id, command)?;
        while self.sessions.contains_key(id) {
            match self.next().await?.body {
                Body::Reply { to, result } if to == call => return Ok(result),
                _ => {}
            }
        }
        Ok(Err(Failure::new("ERR_CLOSED", format!("The session \"{id}\" has been closed"))))
    }

    /// Waits until the session has seen that call and is in one of those states. `None` if it is closed first.
    pub async fn reach(&mut self, id: &SessionId, call: Call, states: &[State]) -> Result<Option<&Summary>, Fault> {
        while self.sessions.get(id).is_none_or(|known| known.call < call || !states.contains(&known.state)) {
            let message = self.next().await?;
            // An `Open` that came too late for this session makes the next one.
            if message.id == *id && is_last(&message.body) && message.call >= self.last_open {
                return Ok(None);
            }
        }
        Ok(self.sessions.get(id))
    }

    async fn receive(&mut self) -> Result<Incoming, Fault> {
        let incoming = self.replies.next().await.map_err(Fault::unreachable)?;
        if let Incoming::Message(message) = &incoming {
            self.note(message);
            self.answer(message)?;
        }
        Ok(incoming)
    }

    /// A start waits for these.
    fn answer(&mut self, Message { id, body, .. }: &Message) -> Result<(), Failure> {
        let answer = match *body {
            Body::Prepare { start, .. } => Command::Prepared { start, host: None, launch: None, failure: None },
            Body::Event { event: Event::PtyStarted { epoch, .. } } => Command::Release { epoch },
            _ => return Ok(()),
        };
        self.send(id, answer).map(drop)
    }

    fn note(&mut self, &Message { ref id, call, state, size, ref body, .. }: &Message) {
        if let Body::Joined { metadata, title, last_start, last_exit, failure, .. } = body.clone() {
            let [last_start, last_exit] = [last_start, last_exit].map(|event| event.map(|event| *event));
            let exit = last_exit.filter(|exit| epoch_of(exit) == last_start.as_ref().and_then(epoch_of));
            let ending = failure.map(|error| Event::PtyFailed { error }).or(exit);
            self.sessions.insert(id.clone(), Summary { call, state, size, metadata, title, last_start, ending });
        } else if is_last(body) {
            self.sessions.remove(id);
        } else if let Some(known) = self.sessions.get_mut(id) {
            (known.call, known.state, known.size) = (call, state, size);
            let Body::Event { event } = body else { return };
            match event {
                Event::PtyStarted { .. } => (known.last_start, known.ending) = (Some(event.clone()), None),
                Event::PtyExit { .. } | Event::PtyFailed { .. } => known.ending = Some(event.clone()),
                _ => {}
            }
        }
    }
}

pub fn is_last(body: &Body) -> bool {
    matches!(body, Body::Event { event: Event::SessionClosed } | Body::Parted { .. })
}

pub fn epoch_of(event: &Event) -> Option<u64> {
    if let Event::PtyStarted { epoch, .. } | Event::PtyExit { epoch, .. } = event { Some(epoch.0) } else { None }
}
