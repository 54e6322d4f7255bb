//! A Unix terminal tells of itself by signals.

use std::borrow::Cow;
use std::{io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::iterator::Signals;
use tokio::sync::mpsc::Sender;

use super::terminal::Happening;

/// Whether this terminal is the one that the process leads.
pub fn runs_under(leader: u32) -> bool {
    rustix::process::getsid(None).is_ok_and(|session| session.as_raw_pid() as u32 == leader)
}

pub struct Console;

impl Console {
    pub fn watch(happened: Sender<Happening>) -> io::Result<Self> {
        let mut signals = Signals::new([SIGWINCH, SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let meaning =
            |signal| if signal == SIGWINCH { Happening::Resized } else { Happening::Interrupted(128 + signal as u8) };
        thread::Builder::new()
            .spawn(move || signals.forever().all(|signal| happened.blocking_send(meaning(signal)).is_ok()))?;
        Ok(Self)
    }

    pub fn displayable<'a>(&mut self, output: &'a [u8]) -> Cow<'a, [u8]> {
        output.into()
    }
}
