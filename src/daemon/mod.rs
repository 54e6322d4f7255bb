//! A supervisor behind a socket, so that its sessions outlive their clients.
//!
//! The [`server`] gives each connection a place at one ordinary supervisor, and the [`client`] is the
//! other end of that connection. Requests and messages cross as they are, in [`frame`]s. The
//! [`window`] carries backpressure across. Each platform decides what a socket is, who may use it,
//! and how a process leaves its parent behind.

mod address;
pub mod client;
mod frame;
pub mod server;
#[cfg(test)]
mod tests;
mod window;
mod wire;

cfg_select! {
    unix => {
        mod unix;
        use unix as platform;
    }
    windows => {
        mod windows;
        use windows as platform;
    }
}

use std::time::Duration;

pub use address::{Address, Target};

use crate::error::Failure;
use crate::spec::Host;

/// A daemon's time limits. It takes them from the environment of whoever starts it.
#[derive(Clone, Copy)]
pub struct Limits {
    /// How long it stays with no session and no client.
    idle: Duration,
    /// How long a client may leave its messages untaken.
    stall: Duration,
}

impl Limits {
    const VARIABLES: [&str; 2] = ["PTYVISOR_DAEMON_IDLE_MS", "PTYVISOR_DAEMON_STALL_MS"];

    pub fn of(host: &Host) -> Result<Self, Failure> {
        let read = |name: &str, default: u32| {
            let millis = host.variable(name).map_or(Ok(default), str::parse).ok().filter(|&millis| millis > 0);
            let wrong = || Failure::new("EINVAL", format!("{name} must be a whole number of milliseconds, above 0"));
            millis.map(|millis| Duration::from_millis(millis.into())).ok_or_else(wrong)
        };
        let [idle, stall] = Self::VARIABLES;
        Ok(Self { idle: read(idle, 5_000)?, stall: read(stall, 30_000)? })
    }

    fn variables(self) -> impl Iterator<Item = (&'static str, String)> {
        Self::VARIABLES.into_iter().zip([self.idle, self.stall].map(|limit| limit.as_millis().to_string()))
    }
}
