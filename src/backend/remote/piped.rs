//! Taking ssh's output through a pipe, while its prompts, size and input stay on the terminal.
//!
//! A second terminal in its way slows a flood. ssh also blocks on a full terminal, and then carries no key, signal or
//! keepalive until the reader has caught up.

use std::path::PathBuf;
use std::task::{Context, Poll, ready};

use rustix::buffer::spare_capacity;
use rustix::fs::{CWD, Mode, mkfifoat};
use tokio::net::unix::pipe::{OpenOptions, Receiver};

use crate::backend::Terminal;
use crate::event::{Exit, ExitCause};
use crate::spec::{SignalName, Size};

/// A pipe holds 16 pages, of 4 to 64 KiB.
const READ_SIZE: usize = 64 * 1024;
const READS_TO_DRAIN: usize = 16;

pub struct Pipe {
    receiver: Receiver,
    /// Until the other end is open.
    path: Option<PathBuf>,
}

impl Pipe {
    pub fn new(path: PathBuf) -> Option<Self> {
        mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR).ok()?;
        let opened = OpenOptions::new().read_write(true).open_receiver(&path);
        let receiver = opened.inspect_err(|_| drop(std::fs::remove_file(&path))).ok()?;
        Some(Self { receiver, path: Some(path) })
    }

    /// What goes before a command to send its output here.
    pub fn redirection(&self) -> Vec<String> {
        let script = ["/bin/sh", "-c", r#"exec >"$0" && exec "$@""#].map(String::from);
        script.into_iter().chain(self.path.iter().map(|path| path.to_string_lossy().into_owned())).collect()
    }

    pub fn beside(self, terminal: Box<dyn Terminal>) -> Box<dyn Terminal> {
        Box::new(Piped { terminal, pipe: self })
    }

    fn poll_read(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()> {
        while ready!(self.receiver.poll_read_ready(cx)).is_ok() {
            output.reserve(READ_SIZE);
            if self.receiver.try_read_buf(output).is_ok() {
                self.unlink();
                return Poll::Ready(());
            }
        }
        Poll::Pending
    }

    /// Whether or not the reactor has heard of it yet.
    fn drain(&self, output: &mut Vec<u8>) {
        for _ in 0..READS_TO_DRAIN {
            output.reserve(READ_SIZE);
            if rustix::io::read(&self.receiver, spare_capacity(output)).is_err() {
                return;
            }
        }
    }

    fn unlink(&mut self) {
        if let Some(path) = self.path.take() {
            let _ = std::fs::remove_file(path);
        }
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.unlink();
    }
}

struct Piped {
    terminal: Box<dyn Terminal>,
    pipe: Pipe,
}

impl Terminal for Piped {
    fn pid(&self) -> Option<u32> {
        self.terminal.pid()
    }

    fn poll_read(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()> {
        // ssh's own words come before the far end's first, and after its last.
        if self.pipe.path.is_some() && self.terminal.poll_read(cx, output).is_ready() {
            return Poll::Ready(());
        }
        if self.pipe.poll_read(cx, output).is_ready() {
            return Poll::Ready(());
        }
        let mut words = Vec::new();
        ready!(self.terminal.poll_read(cx, &mut words));
        self.pipe.drain(output);
        output.append(&mut words);
        Poll::Ready(())
    }

    fn poll_write(&mut self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        self.terminal.poll_write(cx, input)
    }

    fn poll_input_read(&mut self, cx: &mut Context) -> Poll<()> {
        self.terminal.poll_input_read(cx)
    }

    fn poll_exit(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<Exit> {
        let mut words = Vec::new();
        let exit = ready!(self.terminal.poll_exit(cx, &mut words));
        self.pipe.drain(output);
        output.append(&mut words);
        Poll::Ready(exit)
    }

    fn resize(&mut self, size: Size) {
        self.terminal.resize(size);
    }

    fn signal(&mut self, signal: &SignalName) {
        self.terminal.signal(signal);
    }

    fn end(&mut self, cause: ExitCause) {
        self.terminal.end(cause);
    }
}
