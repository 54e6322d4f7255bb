//! A pty whose program runs under a keeper.

mod keeper;
mod last_words;
mod lines;
mod master;
mod refusal;
mod writer;

use std::path::Path;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};

use keeper::Keeper;
use last_words::LastWords;
use master::Master;
use nix::unistd::{Uid, User};
use portable_pty::MasterPty;
use ptyvisor_keeper::Process;
use ptyvisor_keeper::protocol::{Plan, Request};
use rustix::fs::{Access, access};
use rustix::termios::InputModes;
use writer::Writer;

use super::{Program, pty_size};
use crate::backend::{Keyboard, Terminal};
use crate::error::Failure;
use crate::event::{Exit, ExitCause};
use crate::executable;
use crate::protocol::Inspection;
use crate::spec::{Host, SignalName, Size};

pub fn default_shell(host: &Host) -> String {
    let runs = |shell: &String| access(shell, Access::EXEC_OK).is_ok();
    let of_account = || User::from_uid(Uid::current()).ok()??.shell.into_string().ok();
    let of_environment = host.variable("SHELL").map(String::from).filter(runs);
    of_environment.or_else(|| of_account().filter(runs)).unwrap_or_else(|| "/bin/sh".into())
}

pub async fn start(program: Program, binaries: Arc<Path>) -> Result<Box<dyn Terminal>, Failure> {
    let Program { command, args, env, cwd, size, raw, grace, keep_descendants, node_pty } = program;
    let mut input = InputModes::empty();
    input.set(InputModes::IUTF8, node_pty.utf8 != Some(false));
    // With node-pty, any key undoes a Ctrl-S.
    input.set(InputModes::IXANY, node_pty.is_used());
    let [uid, gid] = [node_pty.uid, node_pty.gid].map(|id| id.map(|id| id.0));
    let (master, ends) = Master::open(pty_size(size), raw, input).map_err(|error| refusal::no_terminal(&error))?;
    let plan = Plan { command, args, env, cwd, grace_ms: grace.as_millis() as u32, keep_descendants, uid, gid };
    let keeper = Keeper::start(executable::keeper(&binaries), plan, ends).await?;
    let (master, last_words) = (Arc::new(master), cfg!(target_os = "macos").then(LastWords::new));
    Ok(Box::new(LocalTerminal { writer: Arc::new(Writer::new(master.clone(), raw)), master, keeper, last_words }))
}

struct LocalTerminal {
    master: Arc<Master>,
    writer: Arc<Writer>,
    keeper: Keeper,
    last_words: Option<LastWords>,
}

impl Terminal for LocalTerminal {
    fn pid(&self) -> Option<u32> {
        Some(self.keeper.leader)
    }

    fn poll_read(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()> {
        match &mut self.last_words {
            Some(last_words) => last_words.poll_read(cx, &self.master, output),
            None => self.master.poll_read(cx, output),
        }
    }

    fn poll_write(&mut self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        // A signal goes the long way round, and input that was meant to follow it would get there first.
        ready!(self.keeper.poll_signalled(cx));
        self.writer.poll_write(cx, input)
    }

    fn keyboard(&self) -> Option<Weak<dyn Keyboard>> {
        Some(Arc::<Writer>::downgrade(&self.writer))
    }

    fn take_key_press(&mut self) -> bool {
        self.writer.take_key_press()
    }

    fn poll_input_read(&mut self, cx: &mut Context) -> Poll<()> {
        if self.master.line_mode().is_some() { Poll::Ready(()) } else { self.master.poll_input_read(cx) }
    }

    fn poll_death(&mut self, cx: &mut Context) -> Poll<()> {
        self.keeper.poll_death(cx)
    }

    fn poll_exit(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<Exit> {
        if let Some(last_words) = &mut self.last_words {
            last_words.collect(cx, &self.master, self.keeper.leader);
        }
        let exit = ready!(self.keeper.poll_exit(cx));
        output.extend(self.last_words.take().map_or_default(|last_words| last_words.held));
        self.master.drain(output);
        Poll::Ready(exit)
    }

    fn resize(&mut self, size: Size) {
        if let Err(error) = self.master.resize(pty_size(size)) {
            tracing::debug!(%error, "resize failed");
        }
    }

    fn signal(&mut self, signal: &SignalName) {
        self.keeper.signal(signal, Request::SignalForeground);
    }

    fn signal_leader(&mut self, signal: &SignalName) {
        self.keeper.signal(signal, Request::SignalLeader);
    }

    fn inspect(&self) -> Inspection {
        let tty = self.master.tty_name().map(|name| name.to_string_lossy().into_owned());
        let foreground = self.master.process_group_leader().and_then(Process::name);
        Inspection { tty, fd: self.master.as_raw_fd(), foreground, ..Inspection::default() }
    }

    fn end(&mut self, _: ExitCause) {
        self.keeper.ask(Request::End);
    }
}
