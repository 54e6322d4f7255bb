//! The time before the program runs, when the terminal belongs to ssh and the login shell.
//!
//! What they print is dropped, unless it needs the user: a prompt, or the reason for a failure. Input is kept for
//! the program, except for one line after each prompt.

use std::collections::VecDeque;
use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use memchr::memchr3;
use tokio::time::{Instant, Sleep, sleep, sleep_until};

use crate::backend::{PAUSE_BEFORE_ENTER, Terminal};

const TRANSCRIPT_LIMIT: usize = 64 * 1024;
const HELD_LIMIT: usize = 64 * 1024 * 1024;
/// An unfinished line that stays for this long is a prompt.
const SETTLE: Duration = Duration::from_millis(50);
/// A prompt is shown only after input has paused for this long, so that none already on its way is taken for the answer.
const INPUT_PAUSE: Duration = Duration::from_millis(200);
/// Finished lines may also need the user: "touch your key", "visit this address".
const STUCK_LOGGING_IN: Duration = Duration::from_secs(1);
const STUCK_IN_PROFILE: Duration = Duration::from_secs(10);

pub struct Lobby {
    transcript: Vec<u8>,
    /// How much of the transcript has been shown.
    shown: usize,
    last_output: Instant,
    last_input: Instant,
    /// Whether input goes to a prompt.
    answering: bool,
    timer: Pin<Box<Sleep>>,
}

impl Lobby {
    pub fn new() -> Self {
        let now = Instant::now();
        let timer = Box::pin(sleep_until(now));
        Self { transcript: Vec::new(), shown: 0, last_output: now, last_input: now, answering: false, timer }
    }

    pub fn transcript(&self) -> &[u8] {
        &self.transcript
    }

    pub fn hear(&mut self, output: &[u8]) {
        self.transcript.extend_from_slice(output);
        self.last_output = Instant::now();
        if self.transcript.len() > 2 * TRANSCRIPT_LIMIT {
            let excess = self.transcript.len() - TRANSCRIPT_LIMIT;
            self.transcript.drain(..excess);
            self.shown = self.shown.saturating_sub(excess);
        }
    }

    pub fn note_input(&mut self) {
        self.last_input = Instant::now();
    }

    /// Ready when what has not been shown has waited long enough to be meant for the user.
    pub fn poll_needs_user(&mut self, cx: &mut Context, logged_in: bool) -> Poll<()> {
        if self.shown == self.transcript.len() {
            return Poll::Pending;
        }
        let wait = match () {
            _ if self.answering => return Poll::Ready(()),
            _ if logged_in => STUCK_IN_PROFILE,
            _ if self.ends_in_prompt() => SETTLE,
            _ => STUCK_LOGGING_IN,
        };
        let input_paused = (self.last_input + INPUT_PAUSE).min(self.last_output + STUCK_LOGGING_IN);
        let due = input_paused.max(self.last_output + wait);
        if due <= Instant::now() {
            return Poll::Ready(());
        }
        self.timer.as_mut().reset(due);
        self.timer.as_mut().poll(cx)
    }

    fn ends_in_prompt(&self) -> bool {
        self.transcript.last().is_some_and(|last| !b"\r\n".contains(last))
    }

    pub fn show(&mut self, output: &mut Vec<u8>) {
        output.extend_from_slice(&self.transcript[mem::replace(&mut self.shown, self.transcript.len())..]);
        self.answering = self.ends_in_prompt();
    }

    pub fn dismiss_prompt(&mut self) {
        self.answering = false;
    }

    /// Forgets what has not been shown, but ends the line of a prompt that has.
    pub fn leave(&mut self, output: &mut Vec<u8>) {
        self.transcript.truncate(self.shown);
        if self.ends_in_prompt() {
            output.extend_from_slice(b"\r\n");
        }
        (self.transcript, self.shown, self.answering) = (Vec::new(), 0, false);
    }

    /// Passes input to the prompt on show, up to the key that answers it. `None` if there is no such prompt.
    pub fn poll_answer(&mut self, cx: &mut Context, terminal: &mut dyn Terminal, input: &[u8]) -> Option<Poll<usize>> {
        let end = self.answering.then(|| memchr3(b'\r', b'\n', 0x03, input))?;
        let line = end.map_or(input, |end| &input[..=end]);
        Some(terminal.poll_write(cx, line).map(|written| {
            self.answering = end.is_none() || written < line.len();
            // The line feed of a CRLF is no input for the program.
            written + usize::from(!self.answering && input[written - 1..].starts_with(b"\r\n"))
        }))
    }
}

/// Input that waits for the program, with the pauses that keep a paste's Enter a key of its own.
#[derive(Default)]
pub struct Held {
    runs: VecDeque<VecDeque<u8>>,
    length: usize,
    pause: Option<Pin<Box<Sleep>>>,
}

impl Held {
    pub fn push(&mut self, input: &[u8]) -> Poll<usize> {
        if self.length >= HELD_LIMIT {
            return Poll::Pending;
        }
        match self.runs.back_mut() {
            Some(run) => run.extend(input),
            None => self.runs.push_back(input.to_vec().into()),
        }
        self.length += input.len();
        Poll::Ready(input.len())
    }

    pub fn push_pause(&mut self) {
        if self.runs.back().is_some_and(|run| !run.is_empty()) {
            self.runs.push_back(VecDeque::new());
        }
    }

    /// Ready once all of it has been written.
    pub fn poll_flush(
        &mut self,
        cx: &mut Context,
        mut write: impl FnMut(&mut Context, &[u8]) -> Poll<usize>,
    ) -> Poll<()> {
        while let Some(run) = self.runs.front_mut() {
            if let Some(pause) = &mut self.pause {
                ready!(pause.as_mut().poll(cx));
                self.pause = None;
            }
            while !run.is_empty() {
                let written = ready!(write(cx, run.as_slices().0));
                run.drain(..written);
                self.length -= written;
            }
            self.runs.pop_front();
            self.pause = (!self.runs.is_empty()).then(|| Box::pin(sleep(PAUSE_BEFORE_ENTER)));
        }
        Poll::Ready(())
    }
}
