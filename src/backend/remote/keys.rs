//! Input for tmux, which reads it as keys, and drops a character whose bytes come more than its `escape-time` apart.
//!
//! A slow link needs that time to be long, but the Escape key waits it out too. So a server that we start waits long,
//! and the short wait is kept here, after which Escape goes as a sequence that this server has bound to it.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::time::{Sleep, sleep};

use crate::backend::Terminal;
use crate::utf8::unfinished_character;

/// No terminal sends this.
pub const BOUND_ESCAPE: &str = "\x1b[7770~";
const ESCAPE: u8 = 0x1b;
const PATIENCE_FOR_A_SEQUENCE: Duration = Duration::from_millis(5);
/// Escapes in a row that may still begin one key, as with Alt and an arrow.
const MOST_ESCAPES: usize = 2;
const MOST_TAKEN: usize = 16 * 1024;

#[derive(Default)]
pub struct Keys {
    /// Whether the server knows [`BOUND_ESCAPE`].
    pub escape_is_bound: bool,
    waiting: Vec<u8>,
    overdue: Option<Pin<Box<Sleep>>>,
}

impl Keys {
    pub fn poll_write(&mut self, cx: &mut Context, terminal: &mut dyn Terminal, input: &[u8]) -> Poll<usize> {
        ready!(self.poll_flush(cx, terminal));
        let taken = input.len().min(MOST_TAKEN);
        self.waiting.extend_from_slice(&input[..taken]);
        self.overdue = None;
        let _ = self.poll_flush(cx, terminal);
        Poll::Ready(taken)
    }

    /// Ready once all but an unfinished key has been written.
    pub fn poll_flush(&mut self, cx: &mut Context, terminal: &mut dyn Terminal) -> Poll<()> {
        loop {
            let (escapes, rest) = if self.escape_is_bound { unfinished_sequence(&self.waiting) } else { (0, 0) };
            let whole = self.waiting.len() - (escapes + rest).max(unfinished_character(&self.waiting));
            if whole > 0 {
                let written = ready!(terminal.poll_write(cx, &self.waiting[..whole]));
                self.waiting.drain(..written);
            } else if escapes > MOST_ESCAPES || escapes > 0 && self.poll_overdue(cx).is_ready() {
                self.waiting.splice(..escapes, BOUND_ESCAPE.repeat(escapes).into_bytes());
            } else {
                return Poll::Ready(());
            }
        }
    }

    fn poll_overdue(&mut self, cx: &mut Context) -> Poll<()> {
        self.overdue.get_or_insert_with(|| Box::pin(sleep(PATIENCE_FOR_A_SEQUENCE))).as_mut().poll(cx)
    }
}

/// How many escapes at the end may be keys or the start of a sequence, and how many bytes follow them.
fn unfinished_sequence(bytes: &[u8]) -> (usize, usize) {
    let rest = usize::from(matches!(bytes, [.., ESCAPE, b'[' | b']' | b'O' | b'P']));
    (bytes[..bytes.len() - rest].iter().rev().take_while(|&&byte| byte == ESCAPE).count(), rest)
}
