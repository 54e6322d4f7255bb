//! One epoch: a terminal, the input that waits for it and the output gathered from it.

use std::task::{Context, Poll, ready};
use std::time::Instant;

use super::input::{Input, Progress};
use super::output::Output;
use crate::backend::Terminal;
use crate::event::{Epoch, Exit, ExitCause};

pub struct Process {
    pub epoch: Epoch,
    pub terminal: Box<dyn Terminal>,
    pub input: Input,
    pub output: Output,
    /// Set once the process is gone and all of its output is gathered.
    pub exit: Option<Exit>,
    /// When the program itself ended, until the session takes note of that.
    pub unreported_death: Option<Instant>,
    died: bool,
    ending: bool,
}

impl Process {
    pub fn new(terminal: Box<dyn Terminal>, input: Input) -> Self {
        Self {
            epoch: Epoch::next(),
            terminal,
            input,
            output: Output::new(),
            exit: None,
            unreported_death: None,
            died: false,
            ending: false,
        }
    }

    pub fn end(&mut self, cause: ExitCause) {
        self.ending = true;
        self.terminal.end(cause);
    }

    pub fn poll_input(&mut self, cx: &mut Context) -> Poll<Progress> {
        if self.exit.is_some() {
            return Poll::Pending;
        }
        let progress = ready!(self.input.poll(cx, self.terminal.as_mut()));
        if self.input.is_empty() {
            self.output.note_input();
        }
        Poll::Ready(progress)
    }

    /// Reads once, then lets the other sessions have their turn. Reading until the terminal is
    /// empty is unfair, and slower too: the last read waits for the kernel to refill it.
    pub fn gather(&mut self, cx: &mut Context, now: Instant) {
        if self.exit.is_some() {
            return;
        }
        let before = self.output.gathered.len();
        if let Poll::Ready(exit) = self.terminal.poll_exit(cx, &mut self.output.gathered) {
            self.exit = Some(exit);
        } else if self.output.has_room(self.ending) && self.terminal.poll_read(cx, &mut self.output.gathered).is_ready()
        {
            if self.terminal.take_key_press() {
                self.output.note_input();
            }
            self.output.note_read(self.output.gathered.len() - before, now);
            cx.waker().wake_by_ref();
        }
        if !self.died && (self.exit.is_some() || self.terminal.poll_death(cx).is_ready()) {
            (self.died, self.ending, self.unreported_death) = (true, true, Some(now));
        }
    }
}
