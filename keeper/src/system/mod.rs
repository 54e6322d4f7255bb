//! What the keeper needs of the operating system. All of its `unsafe` is here.

#[cfg(target_os = "linux")]
mod linux;
mod posix;

#[cfg(target_os = "linux")]
pub use linux::{Process, adopt_orphans};
pub use posix::{Signals, close_stray_descriptors, fork_and_exec, next_dead_child};

/// What a process does on receiving a signal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Default,
    Ignores,
    Handles,
}
