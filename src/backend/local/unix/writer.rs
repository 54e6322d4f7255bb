//! The one way into a terminal, which the session's task shares with a keystroke from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

use super::lines::LineGuard;
use super::master::Master;
use crate::backend::Keyboard;

pub struct Writer {
    state: Mutex<State>,
    pressed: AtomicBool,
}

struct State {
    master: Arc<Master>,
    lines: Option<LineGuard>,
    /// The rest of the last input is still to come, and nothing may get in between.
    unfinished: bool,
}

impl Writer {
    pub fn new(master: Arc<Master>, raw: bool) -> Self {
        let state = Mutex::new(State { master, lines: (!raw).then(LineGuard::new), unfinished: false });
        Self { state, pressed: AtomicBool::new(false) }
    }

    pub fn poll_write(&self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).poll_write(cx, input)
    }

    pub fn take_key_press(&self) -> bool {
        self.pressed.swap(false, Ordering::AcqRel)
    }
}

impl Keyboard for Writer {
    fn press(&self, key: &[u8]) -> usize {
        let Ok(mut state) = self.state.try_lock() else { return 0 };
        let is_plain = !state.unfinished && state.lines.as_ref().is_none_or(|lines| lines.lets_through(key));
        // Writes that do not wait for an echo are cheaper queued, and joined.
        if !is_plain || self.pressed.swap(true, Ordering::AcqRel) {
            return 0;
        }
        match state.poll_write(&mut Context::from_waker(Waker::noop()), key) {
            Poll::Ready(written) => written,
            Poll::Pending => 0,
        }
    }
}

impl State {
    fn poll_write(&mut self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        let written = match &mut self.lines {
            Some(lines) => lines.poll_write(cx, &self.master, input),
            None => self.master.poll_write(cx, input),
        };
        self.unfinished = written != Poll::Ready(input.len());
        written
    }
}
