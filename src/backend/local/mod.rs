//! A terminal on this machine. Each platform provides `start` and `default_shell`.

#[cfg(unix)]
mod unix;
#[cfg(any(windows, test))]
#[cfg_attr(not(windows), allow(dead_code))]
mod windows;

use std::time::Duration;

use portable_pty::PtySize;
#[cfg(unix)]
pub use unix::{default_shell, start};
#[cfg(windows)]
pub use windows::{default_shell, start};

use crate::spec::{NodePty, Size};

pub struct Program {
    pub command: String,
    pub args: Vec<String>,
    /// The whole environment.
    pub env: Vec<(String, String)>,
    pub cwd: String,
    pub size: Size,
    pub raw: bool,
    pub grace: Duration,
    pub keep_descendants: bool,
    pub node_pty: NodePty,
}

fn pty_size(Size { cols, rows }: Size) -> PtySize {
    PtySize { cols, rows, ..PtySize::default() }
}
