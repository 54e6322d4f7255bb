//! The conversation with the scripts at the far end, over a local terminal that runs `ssh` or `sh`.

use std::mem;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::time::{Sleep, sleep};

use super::keys::Keys;
use super::lobby::{Held, Lobby};
use super::marks::{Ending, Mark, Scanner, Warden};
use super::route::Route;
use crate::backend::Terminal;
use crate::event::{Exit, ExitCause};

/// How long output that could be the start of a mark waits for the rest.
const PATIENCE_FOR_A_MARK: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    LoggingIn,
    /// The script is being sent, so a program may be running.
    Launching,
    /// Output is the program's, but tmux would discard input.
    Joining,
    /// tmux has the terminal once it draws.
    Attaching,
    Running,
    /// The far end has had its last word, or is being hung up on.
    Over,
}

/// The far end's last word.
pub enum Outcome {
    Ended(Ending),
    Refused(String),
    Again,
}

pub struct Link {
    pub terminal: Box<dyn Terminal>,
    pub route: Route,
    pub stage: Stage,
    pub lobby: Lobby,
    pub warden: Option<Warden>,
    pub outcome: Option<Outcome>,
    /// Of the local terminal.
    pub exit: Option<Exit>,
    /// Whether ssh ever got in.
    pub reached: bool,
    /// Only for a program in tmux.
    keys: Option<Keys>,
    nonce: String,
    script: String,
    /// For the scripts, ahead of any input.
    replies: Held,
    input: Held,
    scanner: Scanner,
    mark_overdue: Option<Pin<Box<Sleep>>>,
}

impl Link {
    pub fn new(terminal: Box<dyn Terminal>, route: Route, nonce: &str, script: String, in_tmux: bool) -> Self {
        Self {
            terminal,
            route,
            stage: Stage::LoggingIn,
            lobby: Lobby::new(),
            warden: None,
            outcome: None,
            exit: None,
            reached: false,
            keys: in_tmux.then(Keys::default),
            nonce: nonce.into(),
            script,
            replies: Held::default(),
            input: Held::default(),
            scanner: Scanner::new(nonce),
            mark_overdue: None,
        }
    }

    /// Reads once, and appends what is the program's, which may be nothing.
    pub fn poll_read(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()> {
        let from = output.len();
        if self.exit.is_none() && self.terminal.poll_read(cx, output).is_ready() {
            self.mark_overdue = None;
            self.digest(output, from);
            return Poll::Ready(());
        }
        if !self.scanner.is_holding() || !self.is_program_speaking() {
            return Poll::Pending;
        }
        ready!(self.mark_overdue.get_or_insert_with(|| Box::pin(sleep(PATIENCE_FOR_A_MARK))).as_mut().poll(cx));
        self.scanner.release(output);
        Poll::Ready(())
    }

    /// Sends what waits to be sent, and is ready once the local terminal has ended and its output is appended.
    pub fn poll_exit(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()> {
        if self.exit.is_none() {
            let _ = self.poll_flush(cx);
            let from = output.len();
            self.exit = Some(ready!(self.terminal.poll_exit(cx, output)));
            self.digest(output, from);
            if self.is_program_speaking() {
                self.scanner.release(output);
            }
        }
        Poll::Ready(())
    }

    pub fn poll_needs_user(&mut self, cx: &mut Context) -> Poll<()> {
        if self.stage != Stage::LoggingIn {
            return Poll::Pending;
        }
        self.notice_login();
        self.lobby.poll_needs_user(cx, self.reached)
    }

    /// What looked like a prompt of ssh's, such as a banner with no line feed, is over once ssh is in.
    fn notice_login(&mut self) {
        if !self.reached && self.route.ssh.as_ref().is_none_or(|client| client.is_logged_in()) {
            self.reached = true;
            self.lobby.dismiss_prompt();
        }
    }

    pub fn poll_write(&mut self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        self.notice_login();
        match self.stage {
            Stage::Running => {
                ready!(self.poll_flush(cx));
                poll_type(&mut self.keys, cx, self.terminal.as_mut(), input)
            }
            Stage::Over => Poll::Ready(input.len()),
            _ => self.lobby.poll_answer(cx, self.terminal.as_mut(), input).unwrap_or_else(|| {
                self.lobby.note_input();
                self.input.push(input)
            }),
        }
    }

    pub fn poll_input_read(&mut self, cx: &mut Context) -> Poll<()> {
        if self.stage < Stage::Running {
            self.lobby.note_input();
            self.input.push_pause();
            return Poll::Ready(());
        }
        ready!(self.poll_flush(cx));
        self.terminal.poll_input_read(cx)
    }

    /// Ends the local terminal. What it prints on its way out is not the program's.
    pub fn hang_up(&mut self) {
        if mem::replace(&mut self.stage, Stage::Over) != Stage::Over && self.exit.is_none() {
            self.terminal.end(ExitCause::Stopped);
        }
    }

    fn is_program_speaking(&self) -> bool {
        (Stage::Joining..=Stage::Running).contains(&self.stage)
    }

    fn poll_flush(&mut self, cx: &mut Context) -> Poll<()> {
        let terminal = self.terminal.as_mut();
        ready!(self.replies.poll_flush(cx, |cx, reply| terminal.poll_write(cx, reply)));
        if self.stage != Stage::Running {
            return Poll::Ready(());
        }
        ready!(self.input.poll_flush(cx, |cx, input| poll_type(&mut self.keys, cx, terminal, input)));
        self.keys.as_mut().map_or(Poll::Ready(()), |keys| keys.poll_flush(cx, terminal))
    }

    fn digest(&mut self, output: &mut Vec<u8>, mut from: usize) {
        loop {
            let found = self.scanner.scan(output, from);
            match self.stage {
                Stage::LoggingIn | Stage::Launching => self.lobby.hear(&output.split_off(from)),
                Stage::Attaching if output.len() > from => self.stage = Stage::Running,
                Stage::Over => return output.truncate(from),
                _ => {}
            }
            let Some((mark, rest)) = found else { return };
            mark.into_iter().for_each(|mark| self.obey(mark, output));
            from = output.len();
            output.extend_from_slice(&rest);
        }
    }

    fn obey(&mut self, mark: Mark, output: &mut Vec<u8>) {
        let outcome = match (mark, self.stage) {
            (Mark::Ready, Stage::LoggingIn) => {
                self.lobby.leave(output);
                let _ = self.replies.push(format!("\n{}\n", self.nonce).as_bytes());
                (self.stage, self.reached) = (Stage::Launching, true);
                return;
            }
            (Mark::Listening, Stage::Launching) => {
                let _ = self.replies.push(mem::take(&mut self.script).as_bytes());
                return;
            }
            (Mark::Running(warden), Stage::Launching) => {
                self.lobby.leave(output);
                self.warden = Some(warden);
                self.stage = if self.keys.is_some() { Stage::Joining } else { Stage::Running };
                return;
            }
            (Mark::Attaching { escape_is_bound }, Stage::Joining) => {
                self.keys.iter_mut().for_each(|keys| keys.escape_is_bound = escape_is_bound);
                let _ = self.replies.push(b"\n");
                self.stage = Stage::Attaching;
                return;
            }
            (Mark::Ended(ending), _) => Outcome::Ended(ending),
            (Mark::Refused(what), _) => Outcome::Refused(what),
            (Mark::Again, _) => Outcome::Again,
            _ => return,
        };
        self.outcome = Some(outcome);
        self.hang_up();
    }
}

fn poll_type(keys: &mut Option<Keys>, cx: &mut Context, terminal: &mut dyn Terminal, input: &[u8]) -> Poll<usize> {
    match keys {
        Some(keys) => keys.poll_write(cx, terminal, input),
        None => terminal.poll_write(cx, input),
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.route.ssh.iter().for_each(|client| client.clean_up());
    }
}
