//! What a client and a supervisor say to each other, within one process or across a socket.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedSemaphorePermit;

use crate::error::Failure;
use crate::event::{Epoch, Event, ExitCause, StartCause, State};
use crate::spec::{Cells, Colors, Host, Launch, Mode, SessionId, SignalName, Size, Spec};

/// A client numbers its requests, rising from 1. A reply, a view and a wait go by the number of their request.
pub type Call = u64;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub id: SessionId,
    pub call: Call,
    pub command: Command,
    /// The input of `Write`.
    #[serde(skip)]
    pub bytes: Bytes,
}

/// A command for an id that has no session is dropped, unless it is `Open`.
///
/// Where input names no `epoch`, it is for the process that this client last asked for.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Command {
    Open {
        spec: Box<Spec>,
        options: StartOptions,
        host: Host,
        /// The caller found the session stopping, so the call comes before a replacement that has been planned since.
        found_stopping: bool,
    },
    Restart {
        options: StartOptions,
        host: Host,
    },
    /// Asks for the process that is running or on its way, as `Open` does on a live session.
    Expect,
    /// Replied to once the process is gone.
    Stop,
    Close,
    Detach,
    /// The answer to [`Body::Prepare`].
    Prepared {
        start: u64,
        host: Option<Host>,
        launch: Option<Launch>,
        failure: Option<Failure>,
    },
    /// The answer to `pty-started`: listeners are in place, so the epoch's output and exit may follow.
    Release {
        epoch: Epoch,
    },
    /// With an `epoch` it is for the session that runs that epoch, which may be closing.
    Listen {
        interest: Interest,
        epoch: Option<Epoch>,
    },
    Backend {
        start: u64,
        report: BackendReport,
    },

    Write {
        epoch: Option<Epoch>,
    },
    /// Replied to once written.
    Paste {
        epoch: Option<Epoch>,
        text: String,
        options: PasteOptions,
    },
    Resize {
        cols: Cells,
        rows: Cells,
    },
    Signal {
        epoch: Epoch,
        signal: SignalName,
        /// For the process alone, and not for the foreground group.
        leader: Option<bool>,
    },

    /// Adds a view. One that is not `fed` only counts as a view.
    Attach {
        fed: bool,
    },
    /// The answer to [`Body::Lagging`].
    CatchUp {
        view: Call,
    },
    RemoveView {
        view: Call,
    },
    Snapshot,
    Text {
        options: TextOptions,
    },
    /// `flags` makes `pattern` a regular expression. `coming` rules out the epoch on show, if another is on its way.
    WaitFor {
        pattern: String,
        flags: Option<String>,
        options: WaitOptions,
        coming: bool,
    },
    /// Makes that wait fail, showing the last lines.
    GiveUp {
        wait: Call,
        failure: Failure,
    },
    SetColors {
        colors: Colors,
    },
}

impl Command {
    /// Whether it concerns one process. Such a command reaches a closing session even after the id has been reopened.
    pub fn names_a_process(&self) -> bool {
        matches!(self, Self::Backend { .. } | Self::Release { .. } | Self::Listen { epoch: Some(_), .. })
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StartOptions {
    pub mode: Option<Mode>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PasteOptions {
    pub submit: Option<bool>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextOptions {
    pub scrollback: Option<bool>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WaitOptions {
    pub from: Option<WaitFrom>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WaitFrom {
    Start,
    Now,
}

/// From a terminal that the client has made.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum BackendReport {
    Opened {
        pid: Option<u32>,
    },
    Failed {
        failure: Failure,
    },
    Output {
        bytes: Bytes,
    },
    /// The last `Write` is done with, and the next may follow.
    Written,
    Exited {
        code: Option<i64>,
        signal: Option<String>,
    },
    Lost,
}

/// For a terminal that the client makes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum BackendOrder {
    Open { launch: Box<Launch>, grace_ms: u32 },
    Write,
    Resize(Size),
    Signal { signal: SignalName },
    Taken { bytes: usize },
    Kill,
}

/// Whether a client takes `pty-data`.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Interest {
    None,
    /// It does not, but may by the end of its current turn. Output is held briefly, rather than dropped.
    Undecided,
    Flowing,
    Paused,
}

/// The running process, for a caller that cannot wait for events.
#[derive(Default, Serialize)]
pub struct Inspection {
    pub epoch: Epoch,
    pub pid: Option<u32>,
    pub tty: Option<String>,
    pub fd: Option<i32>,
    /// The name of the program in the foreground.
    pub foreground: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub id: SessionId,
    /// The client's latest request that `state` and `size` take into account.
    pub call: Call,
    pub state: State,
    pub size: Size,
    #[serde(flatten)]
    pub body: Body,
    #[serde(skip)]
    pub payload: Payload,
}

/// The bytes of a `pty-data` or `pty-snapshot` event, or of a backend's `Write`.
#[derive(Default)]
pub struct Payload {
    pub bytes: Bytes,
    /// Dropping it tells the session that the client has room for more.
    pub credit: Option<OwnedSemaphorePermit>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Body {
    /// The first message of a session, and the first after it takes a new spec.
    Joined {
        /// Higher for a session that was opened later.
        rank: u64,
        metadata: Option<String>,
        has_screen: bool,
        title: String,
        last_start: Option<Box<Event>>,
        last_exit: Option<Box<Event>>,
        /// Of the latest start, if it gave no process.
        failure: Option<Failure>,
    },
    /// Only the state or the size has changed.
    Status,
    Event {
        event: Event,
    },
    /// A process is about to start: asks for the environment as it is now, and the launcher's answer.
    /// It is repeated after each later call that leaves the start wanted.
    Prepare {
        start: u64,
        mode: Mode,
        cause: StartCause,
    },
    Backend {
        start: u64,
        order: BackendOrder,
    },
    /// That start is no longer wanted.
    Cancel {
        start: u64,
    },
    /// So many of this client's input bytes have left the queue. Sent once [`UNREPORTED_INPUT`] have.
    Consumed {
        bytes: usize,
    },
    Reply {
        to: Call,
        result: Result<Reply, Failure>,
    },
    View {
        view: Call,
        event: Event,
    },
    /// That view has missed output, and gets no more until it catches up.
    Lagging {
        view: Call,
    },
    /// This client hears no more of the session, which did not close in the usual way.
    Parted {
        cause: ExitCause,
    },
}

pub const UNREPORTED_INPUT: usize = 64 * 1024;

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Reply {
    Done,
    Text(String),
    Snapshot(Event),
}

impl Body {
    pub fn has_bytes(&self) -> bool {
        let (Self::Event { event } | Self::View { event, .. } | Self::Reply { result: Ok(Reply::Snapshot(event)), .. }) =
            self
        else {
            return matches!(self, Self::Backend { order: BackendOrder::Write, .. });
        };
        matches!(event, Event::PtyData { .. } | Event::PtySnapshot { .. })
    }
}
