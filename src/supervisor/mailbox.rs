//! What reaches the task of one id, in order.

use std::task::{Context, Poll};

use tokio::sync::mpsc::{self, Sender, UnboundedReceiver, UnboundedSender};

use crate::protocol::{Command, Message, Request};

pub type ClientId = u64;

#[derive(Clone)]
pub struct Client {
    pub id: ClientId,
    pub outbox: UnboundedSender<Message>,
}

pub enum Letter {
    /// The sender is only there to be dropped, once the client has been told of the session.
    Join(Client, Sender<()>),
    Leave(ClientId),
    Request(ClientId, Box<Request>),
}

impl Letter {
    pub fn opens(&self) -> bool {
        matches!(self, Self::Request(_, request) if matches!(request.command, Command::Open { .. }))
    }
}

pub struct Mailbox {
    letters: UnboundedReceiver<Letter>,
    /// The `Open` that the id's next session begins with. Later letters wait behind it.
    pub reopening: Option<Letter>,
    /// Connected as of the last letter taken.
    pub clients: Vec<Client>,
}

impl Mailbox {
    pub fn new(clients: Vec<Client>, opening: Letter) -> (UnboundedSender<Letter>, Self) {
        let (sender, letters) = mpsc::unbounded_channel();
        (sender, Self { letters, reopening: Some(opening), clients })
    }

    /// `None` once the supervisor is gone.
    pub fn poll_next(&mut self, cx: &mut Context) -> Poll<Option<Letter>> {
        if self.reopening.is_some() {
            return Poll::Pending;
        }
        self.letters.poll_recv(cx).map(|letter| Some(self.note(letter?)))
    }

    /// The router runs on this same thread, so nothing can arrive between a `None` and the mailbox being dropped.
    pub fn take_waiting(&mut self) -> Option<Letter> {
        let letter = self.reopening.take().or_else(|| self.letters.try_recv().ok())?;
        Some(self.note(letter))
    }

    fn note(&mut self, letter: Letter) -> Letter {
        match &letter {
            Letter::Join(client, _) => self.clients.push(client.clone()),
            Letter::Leave(left) => self.clients.retain(|client| client.id != *left),
            Letter::Request(..) => {}
        }
        letter
    }
}
