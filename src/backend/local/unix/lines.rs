//! Getting long lines whole through a terminal in line mode, which drops whatever overflows its line buffer.
//!
//! The EOF character hands the reader what is buffered so far, and is not itself delivered. But a
//! program that leaves line mode before reading finds it as a stray byte. So it is used only when the
//! buffer is about to overflow, and for one part at a time.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use rustix::termios::SpecialCodeIndex;
use tokio::time::{Instant, Sleep, sleep};

use super::master::Master;

/// What is let into the line buffer unchecked. The rest of it is for the byte and the EOF that hand it over.
const PART: usize = if cfg!(target_os = "linux") { 4093 } else { 1021 };
/// How long a new process gets to leave line mode, as shells and full-screen programs do once they are up.
const START_UP: Duration = Duration::from_secs(1);
const START_UP_CHECKS: Duration = Duration::from_millis(20);

pub struct LineGuard {
    /// At least as many bytes as are in the line buffer.
    length: usize,
    owed_eof: Option<u8>,
    settled_at: Instant,
    pause: Option<Pin<Box<Sleep>>>,
}

impl LineGuard {
    pub fn new() -> Self {
        Self { length: 0, owed_eof: None, settled_at: Instant::now() + START_UP, pause: None }
    }

    pub fn poll_write(&mut self, cx: &mut Context, master: &Master, input: &[u8]) -> Poll<usize> {
        if let Some(eof) = self.owed_eof {
            ready!(master.poll_write(cx, &[eof]));
            (self.owed_eof, self.length) = (None, 0);
        }
        let mut allowed = self.fitting(input);
        if allowed == 0 {
            let eof = ready!(self.poll_eof_if_needed(cx, master));
            // After one more byte the buffer cannot be empty, where EOF would mean the end of input.
            ready!(master.poll_write(cx, &input[..1]));
            (self.owed_eof, self.length) = (eof, 1);
            return Poll::Ready(1);
        }
        allowed = ready!(master.poll_write(cx, &input[..allowed]));
        self.length = match input[..allowed].iter().rposition(|&byte| ends_line(byte)) {
            Some(end) => allowed - end - 1,
            None => self.length + allowed,
        };
        Poll::Ready(allowed)
    }

    /// Whether writing it is no more than that.
    pub fn lets_through(&self, input: &[u8]) -> bool {
        self.owed_eof.is_none() && self.fitting(input) == input.len()
    }

    /// How much of `input` leaves no line longer than [`PART`].
    fn fitting(&self, input: &[u8]) -> usize {
        let mut length = self.length;
        let overflow = input.iter().take(4 * PART).position(|&byte| {
            length = if ends_line(byte) { 0 } else { length + 1 };
            length > PART && !erases(byte)
        });
        overflow.unwrap_or(input.len().min(4 * PART))
    }

    fn poll_eof_if_needed(&mut self, cx: &mut Context, master: &Master) -> Poll<Option<u8>> {
        loop {
            if let Some(pause) = &mut self.pause {
                ready!(pause.as_mut().poll(cx));
                self.pause = None;
            }
            // Until the program has read what came before, the mode that will apply to this line is unknown.
            ready!(master.poll_input_read(cx));
            match master.line_mode() {
                Some(_) if Instant::now() < self.settled_at => self.pause = Some(Box::pin(sleep(START_UP_CHECKS))),
                settings => {
                    return Poll::Ready(settings.map(|settings| settings.special_codes[SpecialCodeIndex::VEOF]));
                }
            }
        }
    }
}

/// Enter, and the keys that hand over or discard the line: Ctrl-C, Ctrl-D and Ctrl-U.
fn ends_line(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r' | 0x03 | 0x04 | 0x15)
}

/// Backspace and Ctrl-W.
fn erases(byte: u8) -> bool {
    matches!(byte, 0x7f | 0x17)
}
