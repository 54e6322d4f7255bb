//! Where a terminal comes from.

pub mod custom;
mod environment;
mod errand;
mod local;
mod login;
mod remote;

use std::path::Path;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};
use std::time::Duration;

use errand::Workplace;
use tokio_util::sync::CancellationToken;

use crate::error::Failure;
use crate::event::{Exit, ExitCause, StartCause};
use crate::protocol::Inspection;
use crate::spec::{BaseEnv, Descendants, Host, Launch, Mode, SessionId, SignalName, Size, Spec};

/// Programs that tell a paste by its timing take an Enter that follows at once for part of it.
pub const PAUSE_BEFORE_ENTER: Duration = Duration::from_millis(50);

/// A running process and its terminal. Dropping it ends the process. All calls come from the I/O thread.
pub trait Terminal: Send {
    fn pid(&self) -> Option<u32>;

    /// Appends some output: one read's worth. Pending for good once there can be no more.
    fn poll_read(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()>;

    /// Takes some of `input`, which is not empty. Input that can never arrive is taken and dropped.
    fn poll_write(&mut self, cx: &mut Context, input: &[u8]) -> Poll<usize>;

    fn keyboard(&self) -> Option<Weak<dyn Keyboard>> {
        None
    }

    /// Whether the keyboard has taken a key since the last call. It takes no other until then.
    fn take_key_press(&mut self) -> bool {
        false
    }

    /// Ready once a program that reads keys has read all that was written, as far as the backend can tell.
    fn poll_input_read(&mut self, _: &mut Context) -> Poll<()> {
        Poll::Ready(())
    }

    /// Ready, once only, if the program has ended and its exit has to wait for its descendants.
    fn poll_death(&mut self, _: &mut Context) -> Poll<()> {
        Poll::Pending
    }

    /// Ready, once only, when the process and its descendants are gone; it then appends all the output
    /// that is left. It must get there without `poll_read`, which is not called while a reader is behind.
    fn poll_exit(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<Exit>;

    fn resize(&mut self, size: Size);

    fn signal(&mut self, signal: &SignalName);

    fn signal_leader(&mut self, signal: &SignalName) {
        self.signal(signal);
    }

    /// Fills in what only the backend knows.
    fn inspect(&self) -> Inspection {
        Inspection::default()
    }

    /// Begins the teardown. With `Detached`, a program that can outlive this terminal is left running.
    fn end(&mut self, cause: ExitCause);
}

/// Input from any thread, for a terminal that has none waiting.
pub trait Keyboard: Send + Sync {
    /// Takes what it can without waiting, which may be nothing.
    fn press(&self, key: &[u8]) -> usize;
}

pub struct Start {
    pub id: SessionId,
    pub spec: Arc<Spec>,
    /// The spec's own, with `resume` and the launcher's answer laid over it.
    pub launch: Launch,
    pub mode: Mode,
    pub cause: StartCause,
    pub host: Arc<Host>,
    pub size: Size,
    /// The folder of our executables.
    pub binaries: Arc<Path>,
    /// A start that may take long gives up when this fires, with any failure.
    pub cancelled: CancellationToken,
}

impl Start {
    fn workplace(&self) -> Workplace {
        Workplace { host: self.host.clone(), binaries: self.binaries.clone() }
    }

    /// `ssh` and `tmux` get the login shell's variables too: its PATH, and its ssh agent.
    async fn with_base_env(mut self) -> Result<Self, Failure> {
        if matches!(self.spec.base_env, Some(BaseEnv::Login)) {
            let host = self.cancelled.run_until_cancelled(login::host(&self.workplace())).await;
            self.host = host.ok_or_else(Failure::aborted)??;
        }
        Ok(self)
    }
}

/// Ends a program that runs on although its session has no terminal: in tmux, or behind a lost link.
pub async fn end_left_running(start: Start) {
    if remote::may_be_running(&start)
        && let Ok(start) = start.with_base_env().await
    {
        remote::end_left_running(&start).await;
    }
}

/// A failure leaves no process behind.
pub async fn start(start: Start) -> Result<Box<dyn Terminal>, Failure> {
    let start = start.with_base_env().await?;
    if start.spec.ssh.is_some() || start.spec.tmux.is_some() {
        return remote::start(&start).await;
    }
    let Start { spec, launch, host, size, binaries, .. } = start;
    let program = local::Program {
        cwd: environment::working_directory(&launch, &host)?,
        env: environment::variables(&spec, &launch, &host),
        command: launch.command.map_or_else(|| local::default_shell(&host), |command| command.0),
        args: launch.args.into_iter().flatten().map(|arg| arg.0).collect(),
        size,
        raw: spec.raw == Some(true),
        grace: spec.grace(),
        keep_descendants: spec.descendants == Some(Descendants::Keep),
        node_pty: spec.node_pty.clone().unwrap_or_default(),
    };
    local::start(program, binaries).await
}
