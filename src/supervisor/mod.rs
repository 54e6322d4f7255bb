//! Ids and their sessions. [`Supervisor`] and [`Connection`] are cheap handles in front of tasks that own all state.

mod audience;
mod display;
mod input;
mod mailbox;
mod notices;
mod output;
mod process;
pub mod runtime;
mod session;
mod shortcut;
mod start;
mod views;

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use mailbox::{Client, Letter, Mailbox};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender, error::SendError};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::error::Failure;
use crate::protocol::{Inspection, Message, Request};
use crate::spec::SessionId;

pub struct Options {
    /// The folder of our executables.
    pub binaries: Arc<Path>,
    /// Set where sessions outlive their clients.
    pub patience: Option<Patience>,
}

impl Options {
    fn sessions_outlive_clients(&self) -> bool {
        self.patience.is_some()
    }
}

/// How long a start waits for the client that asked for it, which may be busy or frozen.
#[derive(Clone, Copy)]
pub struct Patience {
    pub for_prepared: Duration,
    pub for_release: Duration,
}

/// Every session is closed once it and all of its connections have been dropped.
#[derive(Clone)]
pub struct Supervisor(UnboundedSender<Letter>);

impl Supervisor {
    pub fn new(options: Options) -> io::Result<Self> {
        let (sender, letters) = mpsc::unbounded_channel();
        runtime::io()?.spawn(route(letters, Arc::new(options)));
        Ok(Self(sender))
    }

    /// Adds a client, which hears of every session. The future resolves once each has sent it `Joined`.
    pub fn connect(&self, outbox: UnboundedSender<Message>) -> (Connection, impl Future<Output = ()> + use<>) {
        static CLIENTS: AtomicU64 = AtomicU64::new(0);
        let client = Client { id: CLIENTS.fetch_add(1, Ordering::Relaxed), outbox, shortcut: Default::default() };
        let (joining, mut all_joined) = mpsc::channel(1);
        let _ = self.0.send(Letter::Join(client.clone(), joining));
        (Connection { supervisor: self.clone(), client }, async move { all_joined.recv().await.unwrap_or_default() })
    }
}

pub struct Connection {
    supervisor: Supervisor,
    client: Client,
}

impl Connection {
    pub fn send(&self, request: Request) {
        let _ = self.supervisor.0.send(Letter::Request(self.client.id, Box::new(request)));
    }

    /// As `send`, for a client on a thread of its own, which sends nothing any other way. Returns how many
    /// bytes of input were written on the spot: no `Consumed` counts those.
    pub fn send_or_write(&self, request: Request) -> usize {
        let length = request.bytes.len();
        let Some(rest) = self.client.shortcut.pass(request) else { return length };
        let written = length - rest.bytes.len();
        self.send(rest);
        written
    }

    /// Blocks until the start in flight, if any, has had its outcome. That start goes ahead unprepared.
    pub fn inspect(&self, id: SessionId) -> Result<Inspection, Failure> {
        let (inspector, answer) = oneshot::channel();
        let _ = self.supervisor.0.send(Letter::Inspect(id, inspector));
        answer.blocking_recv().unwrap_or_else(|_| Ok(Inspection::default()))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.supervisor.0.send(Letter::Leave(self.client.id));
    }
}

/// Gives each id one task, so that a reopened id waits for its predecessor by simply queueing behind it.
async fn route(mut letters: UnboundedReceiver<Letter>, options: Arc<Options>) {
    let mut clients: Vec<Client> = Vec::new();
    let mut ids: HashMap<SessionId, UnboundedSender<Letter>> = HashMap::new();
    let mut tasks = JoinSet::new();
    loop {
        let letter = tokio::select! {
            biased;
            letter = letters.recv() => letter,
            Some(Ok(id)) = tasks.join_next() => {
                if ids.get(&id).is_some_and(UnboundedSender::is_closed) {
                    ids.remove(&id);
                }
                continue;
            }
        };
        match letter {
            None => return tasks.detach_all(),
            Some(Letter::Join(client, joining)) => {
                ids.values().for_each(|task| drop(task.send(Letter::Join(client.clone(), joining.clone()))));
                clients.push(client);
            }
            Some(Letter::Leave(left)) => {
                ids.values().for_each(|task| drop(task.send(Letter::Leave(left))));
                clients.retain(|client| client.id != left);
            }
            Some(Letter::Inspect(id, inspector)) => {
                drop(ids.get(&id).map(|task| task.send(Letter::Inspect(id.clone(), inspector))))
            }
            Some(Letter::Request(from, request)) => {
                let id = request.id.clone();
                let letter = Letter::Request(from, request);
                let undelivered = match ids.get(&id) {
                    Some(task) => task.send(letter).err().map(|SendError(letter)| letter),
                    None => Some(letter),
                };
                if let Some(letter) = undelivered.filter(Letter::opens) {
                    let (task, mailbox) = Mailbox::new(clients.clone(), letter);
                    ids.insert(id.clone(), task);
                    tasks.spawn(session::serve(id, mailbox, options.clone()));
                }
            }
        }
    }
}
