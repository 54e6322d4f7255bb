//! What reaches the task of one id, in order.

use std::collections::VecDeque;
use std::task::{Context, Poll, ready};

use tokio::sync::mpsc::{self, Sender, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;

use super::shortcut::Shortcut;
use crate::error::Failure;
use crate::protocol::{Command, Inspection, Message, Request};
use crate::spec::SessionId;

pub type ClientId = u64;
pub type Inspector = oneshot::Sender<Result<Inspection, Failure>>;

#[derive(Clone)]
pub struct Client {
    pub id: ClientId,
    pub outbox: UnboundedSender<Message>,
    pub shortcut: Shortcut,
}

pub enum Letter {
    /// The sender is only there to be dropped, once the client has been told of the session.
    Join(Client, Sender<()>),
    Leave(ClientId),
    Inspect(SessionId, Inspector),
    Request(ClientId, Box<Request>),
}

impl Letter {
    pub fn opens(&self) -> bool {
        matches!(self, Self::Request(_, request) if matches!(request.command, Command::Open { .. }))
    }

    fn names_a_process(&self) -> bool {
        matches!(self, Self::Request(_, request) if request.command.names_a_process())
    }
}

pub struct Mailbox {
    letters: UnboundedReceiver<Letter>,
    /// The `Open` that the id's next session begins with, and the letters since.
    held: VecDeque<Letter>,
    holding: bool,
    /// Connected as of the last letter taken.
    pub clients: Vec<Client>,
}

impl Mailbox {
    pub fn new(clients: Vec<Client>, opening: Letter) -> (UnboundedSender<Letter>, Self) {
        let (sender, letters) = mpsc::unbounded_channel();
        (sender, Self { letters, held: [opening].into(), holding: false, clients })
    }

    /// Keeps this letter, and those that follow it, for the id's next session.
    pub fn hold(&mut self, opening: Letter) {
        self.held.push_front(opening);
        self.holding = true;
    }

    /// `None` once the supervisor is gone.
    pub fn poll_next(&mut self, cx: &mut Context) -> Poll<Option<Letter>> {
        if !self.holding
            && let Some(letter) = self.held.pop_front()
        {
            return Poll::Ready(Some(self.note(letter)));
        }
        loop {
            match ready!(self.letters.poll_recv(cx)) {
                Some(letter) if self.holding && !letter.names_a_process() => self.held.push_back(letter),
                letter => return Poll::Ready(letter.map(|letter| self.note(letter))),
            }
        }
    }

    /// The router runs on this same thread, so nothing can arrive between a `None` and the mailbox being dropped.
    pub fn take_waiting(&mut self) -> Option<Letter> {
        self.holding = false;
        let letter = self.held.pop_front().or_else(|| self.letters.try_recv().ok())?;
        Some(self.note(letter))
    }

    fn note(&mut self, letter: Letter) -> Letter {
        match &letter {
            Letter::Join(client, _) => self.clients.push(client.clone()),
            Letter::Leave(left) => self.clients.retain(|client| client.id != *left),
            Letter::Request(..) | Letter::Inspect(..) => {}
        }
        letter
    }
}
