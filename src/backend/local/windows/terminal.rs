//! The session's side: the pipes, and the last output.

use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use std::{io, mem};

use futures_util::FutureExt;
use futures_util::future::Fuse;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::{Sleep, sleep};

use super::console::Console;
use super::job::Job;
use super::launch::{Launch, refusal};
use super::pipes::{self, FarEnds, Input, Output};
use super::process::Process;
use super::tree::{Request, Tree};
use crate::backend::Terminal;
use crate::backend::local::{Program, pty_size};
use crate::error::Failure;
use crate::event::{Exit, ExitCause};
use crate::spec::{SignalName, Size};

/// Far more than a console and its pipe hold. It bounds the last drain when a spared descendant keeps writing.
const DRAIN_LIMIT: usize = 2 * 1024 * 1024;
/// The output ends when the console does. But a spared descendant may hold the pipe, as may a stranger that the host
/// was starting just when the pipe could be inherited. Windows itself gives a closing console's processes this long.
const LONGEST_DRAIN: Duration = Duration::from_secs(5);
const CTRL_C: &[u8] = b"\x03";

pub async fn start(program: Program, _binaries: Arc<Path>) -> Result<Box<dyn Terminal>, Failure> {
    let (mut input, mut output, console_ends) = pipes::open().await.map_err(no_console)?;
    let (mut keyboard, mut standard) = (None, None);
    // A console always renders what it is given. So a protocol goes by pipes of its own, and the console stays for
    // Ctrl-C and for the polite end.
    if program.raw {
        let (raw_input, raw_output, ends) = pipes::open().await.map_err(no_console)?;
        (keyboard, standard) = (Some(mem::replace(&mut input, raw_input)), Some(ends));
        tokio::spawn(mem::replace(&mut output, raw_output).discard());
    }
    let tree = spawn_blocking(move || plant(&program, console_ends, standard));
    let tree = tree.await.map_err(|panic| no_console(panic.into()))??;

    let (pid, (requests, asked)) = (tree.leader.pid, mpsc::unbounded_channel());
    let (died, death) = oneshot::channel();
    let (death, stage) = (death.fuse(), Stage::Running(tokio::spawn(tree.keep(asked, died))));
    Ok(Box::new(ConsoleTerminal { pid, input, output, keyboard, owes_ctrl_c: false, requests, death, stage }))
}

fn plant(program: &Program, console_ends: FarEnds, standard: Option<FarEnds>) -> Result<Tree, Failure> {
    let launch = Launch::new(program)?;
    let job = Job::new(program.keep_descendants).map_err(|error| refusal("Cannot create a job object", &error))?;
    let console = Console::open(pty_size(program.size), console_ends).map_err(no_console)?;
    let leader = Process::start(&launch, &console, &job, standard).map_err(|error| launch.refusal(&error))?;
    Ok(Tree { leader, job, console, grace: program.grace })
}

fn no_console(error: io::Error) -> Failure {
    refusal("Cannot open a pseudoconsole", &error)
}

struct ConsoleTerminal {
    pid: u32,
    input: Input,
    output: Output,
    /// The console's input, when `input` is not.
    keyboard: Option<Input>,
    owes_ctrl_c: bool,
    requests: mpsc::UnboundedSender<Request>,
    death: Fuse<oneshot::Receiver<()>>,
    stage: Stage,
}

enum Stage {
    Running(JoinHandle<Exit>),
    /// The processes are gone, but the console may still be writing what they said.
    Draining {
        exit: Exit,
        rest: Vec<u8>,
        patience: Pin<Box<Sleep>>,
    },
}

impl ConsoleTerminal {
    fn ask(&self, request: Request) {
        let _ = self.requests.send(request);
    }

    fn poll_ctrl_c(&mut self, cx: &mut Context) {
        if self.owes_ctrl_c {
            self.owes_ctrl_c = self.keyboard.as_mut().unwrap_or(&mut self.input).poll_write(cx, CTRL_C).is_pending();
        }
    }
}

impl Terminal for ConsoleTerminal {
    fn pid(&self) -> Option<u32> {
        Some(self.pid)
    }

    fn poll_read(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()> {
        let more = matches!(self.stage, Stage::Running(_)) && ready!(self.output.poll_read(cx, output));
        if more { Poll::Ready(()) } else { Poll::Pending }
    }

    fn poll_write(&mut self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        self.poll_ctrl_c(cx);
        self.input.poll_write(cx, input)
    }

    fn poll_death(&mut self, cx: &mut Context) -> Poll<()> {
        if self.death.poll_unpin(cx) == Poll::Ready(Ok(())) { Poll::Ready(()) } else { Poll::Pending }
    }

    fn poll_exit(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<Exit> {
        self.poll_ctrl_c(cx);
        loop {
            match &mut self.stage {
                Stage::Running(tree) => {
                    let exit = ready!(tree.poll_unpin(cx)).unwrap_or_default();
                    self.stage = Stage::Draining { exit, rest: Vec::new(), patience: Box::pin(sleep(LONGEST_DRAIN)) };
                }
                Stage::Draining { exit, rest, patience } => match self.output.poll_read(cx, rest) {
                    Poll::Ready(true) if rest.len() < DRAIN_LIMIT => {}
                    Poll::Pending if patience.poll_unpin(cx).is_pending() => return Poll::Pending,
                    _ => {
                        output.append(rest);
                        return Poll::Ready(mem::take(exit));
                    }
                },
            }
        }
    }

    fn resize(&mut self, size: Size) {
        self.ask(Request::Resize(pty_size(size)));
    }

    fn signal(&mut self, signal: &SignalName) {
        match signal.0.as_str() {
            "SIGINT" => self.owes_ctrl_c = true,
            "SIGKILL" => self.ask(Request::Kill),
            _ => self.ask(Request::End),
        }
    }

    fn signal_leader(&mut self, _: &SignalName) {
        self.ask(Request::Kill);
    }

    fn end(&mut self, _: ExitCause) {
        self.ask(Request::End);
    }
}
