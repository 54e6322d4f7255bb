//! A client's end: finding or starting the daemon, and then its requests and messages.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use futures_util::StreamExt;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::frame::{ToClient, ToDaemon, VERSION};
use super::wire::{Reader, Refusal, Writer};
use super::{Address, Limits, platform};
use crate::error::Failure;
use crate::protocol::{Message, Request};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_millis(10);
/// A daemon that is leaving may take a connection and drop it. The next one does not.
const ATTEMPTS: usize = 5;

/// How to start a daemon where none runs.
pub struct Launcher {
    executable: PathBuf,
    limits: Limits,
}

impl Launcher {
    pub fn new(binaries: &Path, limits: Limits) -> Self {
        Self { executable: binaries.join("ptyvisor").with_extension(std::env::consts::EXE_EXTENSION), limits }
    }

    /// On a thread of its own, for it may wait for another launcher, and the runtime's one helper starts sessions.
    async fn launch(&self, address: &Address) -> Result<(), Failure> {
        let cannot_run = |error: std::io::Error| {
            let path = self.executable.display();
            Failure::io(format_args!("Cannot start the daemon, {path}"), &error).at(path.to_string())
        };
        let (report, outcome) = oneshot::channel();
        let (file, socket, limits) = (self.executable.clone(), address.clone(), self.limits);
        let launch = move || drop(report.send(platform::launch(&file, &socket, limits)));
        thread::Builder::new().name("ptyvisor-launch".into()).spawn(launch).map_err(cannot_run)?;
        outcome.await.unwrap_or(Ok(())).map_err(cannot_run)
    }
}

pub async fn connect_or_start(address: Address, launcher: &Launcher) -> Result<(Requests, Replies), Failure> {
    for _ in 0..ATTEMPTS {
        match connect(&address).await? {
            Some(connection) => return Ok(connection),
            None => in_time(&address, launcher.launch(&address)).await?,
        }
    }
    Err(address.failure("ERR_DAEMON_LOST", "ends as soon as it has started"))
}

/// `None` if no daemon runs there.
pub async fn connect(address: &Address) -> Result<Option<(Requests, Replies)>, Failure> {
    Ok(in_time(address, reach(address)).await?.map(|(reader, writer)| {
        let backlog = writer.clone();
        let flusher = tokio::spawn(async move { backlog.keep_flushing().await });
        (Requests(writer.clone()), Replies { address: address.clone(), reader, writer, flusher })
    }))
}

async fn in_time<T>(address: &Address, step: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let too_slow = |_| address.failure("ETIMEDOUT", format_args!("did not answer within {CONNECT_TIMEOUT:?}"));
    timeout(CONNECT_TIMEOUT, step).await.map_err(too_slow)?
}

async fn reach(address: &Address) -> Result<Option<(Reader<ToClient>, Writer)>, Failure> {
    let mut hang_ups = 0;
    while let Some(stream) = platform::dial(address).await? {
        let process = stream.peer_pid.map_or_else(String::new, |pid| format!(" (pid {pid})"));
        match stream.greet().await {
            Ok(wire) => return Ok(Some(wire)),
            Err(Refusal::HungUp) if hang_ups < ATTEMPTS => hang_ups += 1,
            Err(Refusal::HungUp | Refusal::Stranger) => {
                let message = format!("What listens at {address}{process} does not answer as a ptyvisor daemon");
                return Err(Failure::new("EPROTO", message).at(address.to_string()));
            }
            Err(Refusal::Version(theirs)) => {
                let what = format_args!(
                    "speaks protocol {theirs}, and this version of ptyvisor speaks {VERSION}. Its sessions run on. \
                     Use the version that started it{process}, or another name"
                );
                return Err(address.failure("ERR_DAEMON_VERSION", what));
            }
        }
        sleep(RETRY_PAUSE).await;
    }
    Ok(None)
}

/// May be used from any thread, and never waits. Once the connection is lost, requests go nowhere.
pub struct Requests(Writer);

impl Requests {
    /// Fails, and sends nothing, if the request is too large.
    pub fn send(&self, request: Request) -> Result<(), Failure> {
        let too_large = |error| Failure::new("ERR_OUT_OF_RANGE", format!("Too much to send to a daemon: {error}"));
        self.0.send([ToDaemon::Request(request)]).map(drop).map_err(too_large)
    }

    /// Sessions that are still open are ended, but their clients get no proper exits.
    pub fn shut_down(&self) {
        self.0.signal(ToDaemon::Shutdown);
    }
}

#[allow(clippy::large_enum_variant, reason = "the large one is the common one")]
pub enum Incoming {
    Message(Message),
    /// Every session has sent `Joined`.
    Ready,
    Mark(Mark),
}

/// Dropping it tells the daemon that every message before it has been taken.
pub struct Mark(Writer);

impl Drop for Mark {
    fn drop(&mut self) {
        self.0.signal(ToDaemon::Taken);
    }
}

/// Dropping it ends the connection.
pub struct Replies {
    address: Address,
    reader: Reader<ToClient>,
    writer: Writer,
    flusher: JoinHandle<()>,
}

impl Replies {
    /// Fails with the reason why the connection has ended. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Result<Incoming, Failure> {
        match self.reader.next().await {
            Some(Ok(ToClient::Message(message))) => Ok(Incoming::Message(message)),
            Some(Ok(ToClient::Ready)) => Ok(Incoming::Ready),
            Some(Ok(ToClient::Mark)) => Ok(Incoming::Mark(Mark(self.writer.clone()))),
            Some(Ok(ToClient::Goodbye(Failure { code, message, .. }))) => Err(self.address.failure(&code, message)),
            Some(Err(error)) if error.kind() == ErrorKind::InvalidData => {
                Err(self.address.failure("EPROTO", format_args!("sent a malformed message: {error}")))
            }
            _ => Err(self.address.failure("ERR_DAEMON_LOST", "is gone")),
        }
    }
}

impl Drop for Replies {
    fn drop(&mut self) {
        self.flusher.abort();
        self.writer.close();
    }
}
