//! The keeper owns one process tree. The host starts one for each process, with a socket as its
//! standard input and the terminal's master and slave as its standard output and error.
//!
//! It starts the program as leader of the terminal's session and keeps track of all below it. A
//! request, the leader's exit and the host's death all run the one [`teardown`], so the tree ends
//! even when the host was killed and could run no code.
#![cfg(unix)]

mod program;
pub mod protocol;
mod serve;
mod system;
mod teardown;

pub use serve::serve;
pub use system::{Process, close_stray_descriptors};
pub use teardown::kill_abandoned;
