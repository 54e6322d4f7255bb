//! The daemon: one supervisor, a connection to it for each client, and an end once it is of no use.

use std::collections::HashSet;
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::frame::{ToClient, ToDaemon};
use super::platform::{self, Listener};
use super::window::Window;
use super::wire::{Reader, Stream, Writer};
use super::{Address, Limits};
use crate::error::Failure;
use crate::event::Event;
use crate::protocol::{Body, Command, Message, Request};
use crate::supervisor::{Options, Patience, Supervisor, runtime};

/// After this, a start goes ahead with the environment that its client last sent.
const LONGEST_PREPARATION: Duration = Duration::from_secs(5);
/// However soon it is to exit when idle, a new daemon waits this long for whoever started it.
const FIRST_CLIENT: Duration = Duration::from_secs(5);
/// How long the last messages get to reach their clients.
const FAREWELL: Duration = Duration::from_secs(1);
/// Out of descriptors, `accept` fails at once and for as long as the client waits.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Serves until it is idle or shut down. Returns false at once if another daemon has the address.
///
/// With `detach`, it leaves its parent first, and must be called before any thread is started.
pub fn run(address: &Address, binaries: &Path, limits: Limits, detach: bool) -> Result<bool, Failure> {
    let cannot_start = |error| address.io_failure("Cannot start a daemon at", &error);
    platform::prepare_process().map_err(cannot_start)?;
    #[cfg(target_os = "linux")]
    crate::executable::pin_keeper(binaries);
    let Some(claim) = platform::claim(address)? else { return Ok(false) };
    if detach {
        platform::leave_parent().map_err(cannot_start)?;
    }
    let runtime = runtime::io().map_err(cannot_start)?;
    let patience = Patience { for_prepared: LONGEST_PREPARATION, for_release: limits.stall };
    let options = Options { binaries: binaries.into(), patience: Some(patience) };
    let supervisor = Supervisor::new(options).map_err(cannot_start)?;
    let served = runtime.block_on(runtime.spawn(async move {
        serve(claim.listen()?, supervisor, limits).await;
        Ok(true)
    }));
    served.unwrap_or_else(|panic| Err(panic.into())).map_err(cannot_start)
}

async fn serve(mut listener: Listener, supervisor: Supervisor, limits: Limits) {
    let stopping = CancellationToken::new();
    let (mut clients, mut farewells) = (JoinSet::new(), JoinSet::new());
    let mut idle = limits.idle.max(FIRST_CLIENT);
    loop {
        tokio::select! {
            biased;
            () = stopping.cancelled() => break,
            accepted = listener.accept() => match accepted {
                Ok(stream) => {
                    idle = limits.idle;
                    clients.spawn(attend(stream, supervisor.clone(), limits, stopping.clone()));
                }
                Err(error) => {
                    tracing::warn!(%error, "accept failed");
                    sleep(ACCEPT_PAUSE).await;
                }
            },
            // One that was cut off is no client any more, but learns why if it ever reads again.
            Some(left) = clients.join_next() => if let Ok(Some(parting)) = left {
                farewells.spawn(parting.finish());
            },
            Some(_) = farewells.join_next() => {}
            () = stay_idle(&supervisor, idle), if clients.is_empty() => break,
        }
    }
    drop(listener);
    let last_words = async {
        for parting in clients.join_all().await.into_iter().flatten() {
            farewells.spawn(parting.finish());
        }
        farewells.join_all().await
    };
    let _ = timeout(FAREWELL, last_words).await;
}

/// Resolves once there has been no session for that long. With no client, none can appear.
async fn stay_idle(supervisor: &Supervisor, idle: Duration) {
    let (outbox, mut messages) = mpsc::unbounded_channel();
    let (connection, all_joined) = supervisor.connect(outbox);
    all_joined.await;
    let mut ids = HashSet::new();
    while !(ids.is_empty() && messages.is_empty())
        && let Some(Message { id, body, .. }) = messages.recv().await
    {
        match body {
            Body::Joined { .. } => drop(ids.insert(id)),
            Body::Event { event: Event::SessionClosed } | Body::Parted { .. } => drop(ids.remove(&id)),
            Body::Event { event: Event::PtyStarted { epoch, .. } } => {
                connection.send(Request {
                    id,
                    call: 0,
                    command: Command::Release { epoch },
                    bytes: Default::default(),
                });
            }
            _ => {}
        }
    }
    sleep(idle).await;
}

/// A client's connection, and a goodbye that is not yet sent: after a shutdown the socket must be gone first.
struct Parting(Writer, Failure);

impl Parting {
    async fn finish(self) {
        self.0.signal(ToClient::Goodbye(self.1));
        self.0.flush().await;
    }
}

async fn attend(stream: Stream, supervisor: Supervisor, limits: Limits, stop: CancellationToken) -> Option<Parting> {
    let pid = stream.peer_pid;
    let (reader, writer) = timeout(limits.stall, stream.greet()).await.ok()?.ok()?;
    tracing::debug!(pid, "client joined");
    let mut attendant = Attendant { reader, writer, window: Window::default() };
    let reason = attendant.relay(&supervisor, limits.stall, &stop).await;
    tracing::debug!(pid, reason = reason.as_ref().map(|reason| &reason.code), "client left");
    Some(Parting(attendant.writer, reason?))
}

struct Attendant {
    reader: Reader<ToDaemon>,
    writer: Writer,
    window: Window,
}

impl Attendant {
    /// Returns what to tell the client, unless it has gone by itself. Each reason follows "The daemon at ...".
    async fn relay(&mut self, supervisor: &Supervisor, stall: Duration, stop: &CancellationToken) -> Option<Failure> {
        let (outbox, mut messages) = mpsc::unbounded_channel();
        let (connection, all_joined) = supervisor.connect(outbox);
        let writer = self.writer.clone();
        let (mut all_joined, mut flushing) = (pin!(all_joined.fuse()), pin!(writer.keep_flushing()));
        let mut stopped = pin!(stop.cancelled());
        loop {
            let silent_since = self.window.silent_since;
            let stalled = async { sleep_until(silent_since.unwrap_or_else(Instant::now) + stall).await };
            let sent = tokio::select! {
                frame = self.reader.next() => {
                    match frame? {
                        Ok(ToDaemon::Request(request)) => connection.send(request),
                        Ok(ToDaemon::Taken) => self.window.taken(Instant::now()),
                        Ok(ToDaemon::Shutdown) => stop.cancel(),
                        Err(error) => return Some(Failure::new("EPROTO", format!("refused a message: {error}"))),
                    }
                    continue;
                }
                Some(first) = messages.recv() => self.pass_on(Some(first), &mut messages),
                () = &mut all_joined => self.pass_on(None, &mut messages).map(|()| writer.signal(ToClient::Ready)),
                () = &mut stopped => {
                    let _ = self.pass_on(None, &mut messages);
                    return Some(Failure::new("ERR_DAEMON_SHUT_DOWN", "was shut down"));
                }
                () = stalled, if silent_since.is_some() => {
                    let reason = format!("cut this client off, because it read nothing for {stall:?}");
                    return Some(Failure::new("ERR_CUT_OFF", reason));
                }
                never = &mut flushing => never,
            };
            if let Err(error) = sent {
                return Some(Failure::new("EPROTO", format!("could not send a message: {error}")));
            }
        }
    }

    /// Sends all that waits, in one write.
    fn pass_on(&mut self, first: Option<Message>, rest: &mut UnboundedReceiver<Message>) -> std::io::Result<()> {
        let waiting = rest.len();
        let mut credits = Vec::new();
        let frames = first.into_iter().chain((0..waiting).map_while(|_| rest.try_recv().ok())).map(|mut message| {
            credits.extend(message.payload.credit.take());
            ToClient::Message(message)
        });
        let size = self.writer.send(frames)?;
        if self.window.sent(size, credits, Instant::now()) {
            self.writer.signal(ToClient::Mark);
        }
        Ok(())
    }
}
