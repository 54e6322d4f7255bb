//! What happens to a session, as its listeners and views see it.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::error::Failure;
use crate::spec::{Mode, Size};

/// One process under a session's id. 0 stands for "none yet".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Epoch(pub u64);

impl Epoch {
    /// Higher than every epoch that this process has had, in any session of any supervisor.
    pub fn next() -> Self {
        static LATEST: AtomicU64 = AtomicU64::new(0);
        Self(LATEST.fetch_add(1, Ordering::Relaxed) + 1)
    }
}

/// The bytes of `PtyData` and `PtySnapshot` travel beside the event, in its message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Event {
    PtyStarted {
        epoch: Epoch,
        pid: Option<u32>,
        mode: Mode,
        cause: StartCause,
        #[serde(flatten)]
        size: Size,
    },
    PtyData {
        epoch: Epoch,
        offset: u64,
    },
    PtyExit {
        epoch: Epoch,
        exit_code: Option<i64>,
        signal: Option<String>,
        cause: ExitCause,
        next: Next,
        survivors: Vec<u32>,
    },
    PtyFailed {
        error: Failure,
    },
    PtyResize {
        epoch: Epoch,
        #[serde(flatten)]
        size: Size,
    },
    PtyTitle {
        epoch: Epoch,
        title: String,
    },
    PtyCwd {
        epoch: Epoch,
        cwd: String,
    },
    PtyBell {
        epoch: Epoch,
    },
    PtySnapshot {
        epoch: Epoch,
        offset: u64,
        #[serde(flatten)]
        size: Size,
        ending: Option<Box<Event>>,
    },
    SessionClosed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Starting,
    Running,
    Stopping,
    Waiting,
    Ended,
    Closed,
}

impl State {
    /// Whether a process is running or on its way.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Starting | Self::Running | Self::Waiting)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StartCause {
    Open,
    Restart,
    Replace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExitCause {
    #[default]
    Exited,
    Stopped,
    Restarted,
    Detached,
    Disconnected,
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Next {
    Start,
    None,
    GaveUp,
}

/// How a process ended, as its backend saw it. The default is an exit of unknown fate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    pub code: Option<i64>,
    pub signal: Option<String>,
    /// `Exited`, `Disconnected` or `Unreachable`. The lifecycle knows when the end was asked for.
    pub cause: ExitCause,
    pub retry: Retry,
    pub survivors: Vec<u32>,
}

/// What a backend knows about whether another start could help. None follows without a restart policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Retry {
    #[default]
    ByPolicy,
    Never,
    /// Only while recovering a lost link.
    WhileReconnecting,
    /// Once, in the mode of the start that failed.
    OnceAsBefore,
}
