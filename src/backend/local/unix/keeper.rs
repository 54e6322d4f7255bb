//! The host's side of a keeper: starting it, talking to it, and standing in if it dies.

use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use std::{future, io};

use futures_util::FutureExt;
use futures_util::future::Fuse;
use ptyvisor_keeper::protocol::{Plan, Report, Request, decode, encode};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::sleep;

use super::master::Ends;
use super::refusal;
use crate::error::Failure;
use crate::event::Exit;
use crate::executable;
use crate::spec::SignalName;

/// How often a keeper that has work to do is woken, in case someone has stopped it.
const WAKING_INTERVAL: Duration = Duration::from_millis(250);

/// Dropping it looks to the keeper like the host's death. The keeper is still reaped.
pub struct Keeper {
    pub leader: u32,
    requests: mpsc::UnboundedSender<Request>,
    signals_owed: usize,
    signalled: mpsc::UnboundedReceiver<()>,
    death: Fuse<oneshot::Receiver<()>>,
    exit: JoinHandle<Exit>,
}

impl Keeper {
    pub async fn start(file: PathBuf, plan: Plan, ends: Ends) -> Result<Self, Failure> {
        let mut link = Link::spawn(&file, ends).await.map_err(|error| refusal::no_keeper(&file, &error))?;
        // A keeper that has died shows as the end of its reports.
        let _ = link.socket.write_all(&encode(&plan)).await;
        let failure = match link.next_report().await {
            Some(Report::Started { pid, born }) => {
                let (requests, asked) = mpsc::unbounded_channel();
                let (died, death) = oneshot::channel();
                let (signal_sent, signalled) = mpsc::unbounded_channel();
                let exit = tokio::spawn(link.watch(pid, born, asked, signal_sent, died));
                return Ok(Self {
                    leader: pid as u32,
                    requests,
                    signals_owed: 0,
                    signalled,
                    death: death.fuse(),
                    exit,
                });
            }
            Some(Report::Failed(failure)) => refusal::no_program(failure, &plan),
            _ => refusal::no_keeper(&file, &io::Error::other("it ended before it started the program")),
        };
        link.reap().await;
        Err(failure)
    }

    pub fn ask(&self, request: Request) {
        let _ = self.requests.send(request);
    }

    pub fn signal(&mut self, name: &SignalName, request: fn(i32) -> Request) {
        if let Ok(signal) = name.0.parse::<nix::sys::signal::Signal>() {
            self.ask(request(signal as i32));
            self.signals_owed += 1;
        }
    }

    /// Ready once every signal that was asked for has been sent.
    pub fn poll_signalled(&mut self, cx: &mut Context) -> Poll<()> {
        while self.signals_owed > 0 {
            ready!(self.signalled.poll_recv(cx));
            self.signals_owed -= 1;
        }
        Poll::Ready(())
    }

    pub fn poll_death(&mut self, cx: &mut Context) -> Poll<()> {
        if self.death.poll_unpin(cx) == Poll::Ready(Ok(())) { Poll::Ready(()) } else { Poll::Pending }
    }

    pub fn poll_exit(&mut self, cx: &mut Context) -> Poll<Exit> {
        self.exit.poll_unpin(cx).map(Result::unwrap_or_default)
    }
}

struct Link {
    process: Child,
    socket: UnixStream,
    received: Vec<u8>,
}

impl Link {
    async fn spawn(file: &Path, ends: Ends) -> io::Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let socket = UnixStream::from_std(ours)?;
        // With no `pre_exec` this is `posix_spawn`: the host's memory is not copied, and none of its code runs.
        let mut command = Command::new(file);
        command.env_clear().stdin(OwnedFd::from(theirs)).stdout(ends.master).stderr(ends.slave);
        let process = spawn_blocking(move || executable::spawn(&mut command)).await??;
        Ok(Self { process, socket, received: Vec::new() })
    }

    async fn next_report(&mut self) -> Option<Report> {
        loop {
            if let Some(report) = decode(&mut self.received) {
                return Some(report);
            }
            self.socket.read_buf(&mut self.received).await.ok().filter(|&count| count > 0)?;
        }
    }

    async fn watch(
        mut self,
        leader: i32,
        born: u64,
        mut requests: mpsc::UnboundedReceiver<Request>,
        signal_sent: mpsc::UnboundedSender<()>,
        died: oneshot::Sender<()>,
    ) -> Exit {
        let mut leader_died = std::pin::pin!(death_of(leader).fuse());
        let (mut died, mut wanted, mut ending) = (Some(died), true, false);
        let last_report = loop {
            tokio::select! {
                biased;
                report = self.next_report() => match report {
                    Some(Report::LeaderDied) => {
                        ending = true;
                        let _ = died.take().map(|died| died.send(()));
                    }
                    Some(Report::Signalled) => drop(signal_sent.send(())),
                    report => break report,
                },
                request = requests.recv(), if wanted => {
                    wanted = request.is_some();
                    ending |= matches!(request, None | Some(Request::End));
                    let _ = match request {
                        Some(request) => self.socket.write_all(&encode(&request)).await,
                        None => self.socket.shutdown().await,
                    };
                }
                () = &mut leader_died => ending = true,
                () = sleep(WAKING_INTERVAL), if ending => {}
            }
            self.wake();
        };
        self.reap().await;

        let (status, survivors) = match last_report {
            Some(Report::Gone { wait_status, survivors }) => (wait_status.map(ExitStatus::from_raw), survivors),
            _ => {
                tracing::warn!(leader, "the keeper died, so its process tree is killed");
                (None, spawn_blocking(move || ptyvisor_keeper::kill_abandoned(leader, born)).await.unwrap_or_default())
            }
        };
        Exit {
            code: status.and_then(|status| status.code()).map(i64::from),
            signal: status.and_then(|status| status.signal()).map(signal_name),
            survivors: survivors.into_iter().map(|pid| pid as u32).collect(),
            ..Exit::default()
        }
    }

    /// Undoes a SIGSTOP. The keeper is our child and unreaped, so its pid is still its own.
    fn wake(&mut self) {
        if matches!(self.process.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.process), Signal::CONT);
        }
    }

    async fn reap(mut self) {
        // The socket closes a moment before the keeper can be waited for.
        while self.next_report().await.is_some() {}
        if matches!(self.process.try_wait(), Ok(None)) {
            let _ = spawn_blocking(move || self.process.wait()).await;
        }
    }
}

/// Lets the host notice an exit that a stopped keeper cannot report. Never resolves where the system cannot tell.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
async fn death_of(pid: i32) {
    #[cfg(target_os = "linux")]
    if let Some(pid) = Pid::from_raw(pid) {
        use rustix::process::{PidfdFlags, pidfd_open};
        let handle = pidfd_open(pid, PidfdFlags::empty()).map_err(io::Error::from);
        if let Ok(handle) = handle.and_then(super::master::watch) {
            let _ = handle.readable().await;
            return;
        }
    }
    future::pending().await
}

fn signal_name(number: i32) -> String {
    nix::sys::signal::Signal::try_from(number).map_or_else(|_| format!("SIG{number}"), |signal| signal.as_str().into())
}
