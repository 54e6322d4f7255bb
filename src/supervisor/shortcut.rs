//! A keystroke's way past the I/O thread, whose waking is a good part of an echo's time.
//!
//! It is open only while all that the client has sent is done with, so it changes no order.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bytes::Buf;

use crate::backend::Keyboard;
use crate::event::Epoch;
use crate::protocol::{Call, Command, Request};

/// The longest escape sequence that a key or the mouse sends fits in this.
const KEYSTROKE: usize = 32;

#[derive(Clone, Default)]
pub struct Shortcut(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    last_sent: Call,
    open_to: Option<(Epoch, Weak<dyn Keyboard>)>,
}

impl Shortcut {
    /// Sees each request before it is sent, and writes what it can of a keystroke. Returns what is left to send.
    pub fn pass(&self, mut request: Request) -> Option<Request> {
        let mut state = self.lock();
        if let (Some((open, keyboard)), Command::Write { epoch: Some(epoch) }) = (&state.open_to, &request.command)
            && open == epoch
            && (1..=KEYSTROKE).contains(&request.bytes.len())
            && let Some(keyboard) = keyboard.upgrade()
        {
            request.bytes.advance(keyboard.press(&request.bytes));
            if request.bytes.is_empty() {
                return None;
            }
        }
        *state = State { last_sent: request.call, open_to: None };
        Some(request)
    }

    /// For a process whose input queue is empty, now that the session has seen the request `seen`.
    pub fn open(&self, seen: Call, epoch: Epoch, keyboard: Weak<dyn Keyboard>) {
        let mut state = self.lock();
        if state.last_sent == seen {
            state.open_to = Some((epoch, keyboard));
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
