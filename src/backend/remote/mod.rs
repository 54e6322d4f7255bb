//! Programs that are not our descendants: on an ssh host, inside tmux, or both.
//!
//! A local terminal runs `ssh` or `sh`, and at its far end sh scripts (in `sh/`) do the keeper's work. They tell of
//! the program's start and end with [`marks`] in the output. Signals and the request to end travel as errands beside
//! the terminal, so the program's input stays its own.

mod keys;
mod link;
mod lobby;
mod lost;
mod marks;
#[cfg(target_os = "linux")]
mod piped;
mod route;
mod script;
mod ssh;
mod terminal;

use std::future::poll_fn;
use std::time::Duration;

use link::Link;
use lost::Address;
use route::Route;
use script::{Purpose, TmuxSession};
use terminal::RemoteTerminal;
use tokio::time::timeout;

use super::errand::last_words;
use super::{Start, Terminal, environment, local};
use crate::error::Failure;
use crate::event::StartCause;
use crate::spec::{Descendants, Mode};

pub async fn start(start: &Start) -> Result<Box<dyn Terminal>, Failure> {
    let purpose = match start.cause {
        StartCause::Restart => Purpose::Replace,
        // It looks for the program that it lost. Starting that again would repeat its work.
        StartCause::Replace if Address::of(start).lost().is_some() => Purpose::Rejoin,
        _ => Purpose::Open,
    };
    let program = program(start)?;
    let mut terminal = connect(start, &program, purpose).await?;
    let arrival = terminal.arrive(&start.cancelled).await;
    if !terminal.wants_another_terminal() {
        return arrival.map(|()| Box::new(terminal) as _);
    }
    // The program is running by now, so a cancellation needs a terminal to end it through.
    let mut terminal = connect(start, &program, Purpose::Attach).await?;
    terminal.arrive(&Default::default()).await?;
    Ok(Box::new(terminal))
}

/// Whether a program may be running under this id although no terminal is attached to it.
pub fn may_be_running(start: &Start) -> bool {
    start.spec.tmux.is_some() || (start.spec.ssh.is_some() && Address::of(start).lost().is_some())
}

/// Ends such a program, if it can be reached without a prompt.
pub async fn end_left_running(start: &Start) {
    let errand = async {
        let nothing = script::Program { grace: start.spec.grace(), ..Default::default() };
        let mut terminal = connect(start, &nothing, Purpose::End).await.ok()?;
        poll_fn(|cx| {
            let _ = terminal.poll_read(cx, &mut Vec::new());
            terminal.poll_exit(cx, &mut Vec::new())
        })
        .await;
        Some(())
    };
    let _ = timeout(start.spec.grace() + 2 * route::PATIENCE, errand).await;
}

async fn connect(start: &Start, program: &script::Program, purpose: Purpose) -> Result<RemoteTerminal, Failure> {
    let Start { spec, id, size, .. } = start;
    if cfg!(windows) && spec.ssh.is_none() {
        return Err(Failure::new("ENOTSUP", "tmux does not run on Windows: use it with ssh").at("tmux"));
    }
    let (nonce, address, place) = (marks::nonce(), Address::of(start), start.workplace());
    let client = match &spec.ssh {
        Some(ssh) => {
            let configured = start.cancelled.run_until_cancelled(ssh::Client::configure(ssh, &nonce, &place)).await;
            Some(configured.ok_or_else(Failure::aborted)??)
        }
        None => None,
    };
    let plan = Plan {
        remote: client.is_some(),
        in_tmux: spec.tmux.is_some(),
        fresh: start.mode == Mode::Fresh,
        grace: spec.grace(),
        machine: spec.ssh.as_ref().map_or_default(|ssh| format!(" on {}", ssh.host.0)),
        command: program.command.clone().unwrap_or_else(|| "$SHELL".into()),
        cwd: program.cwd.clone().unwrap_or_default(),
    };
    let script = match &spec.tmux {
        Some(tmux) => {
            let shown = address.shown();
            let session = TmuxSession {
                server: &tmux.socket_name.0,
                id,
                size: *size,
                remote: plan.remote,
                scrollback: spec.screen().unwrap_or_default().scrollback(),
                fresh: plan.fresh,
                shown: shown.as_ref(),
            };
            script::tmux(program, &session, purpose)
        }
        None => script::direct(program, address.lost().map(|lost| lost.warden).as_ref(), purpose),
    };
    let route = Route { place, ssh: client };
    let terminal = route.terminal(&nonce, script.len(), *size, purpose != Purpose::End).await?;
    Ok(RemoteTerminal::new(Link::new(terminal, route, &nonce, script, plan.in_tmux), plan, address))
}

fn program(Start { spec, launch, host, .. }: &Start) -> Result<script::Program, Failure> {
    let command = launch.command.as_ref().map(|command| command.0.clone());
    let (command, cwd, env) = match spec.ssh {
        Some(_) => (command, launch.cwd.as_ref().map(|cwd| cwd.0.clone()), environment::changes(launch)),
        None => (
            command.or_else(|| Some(local::default_shell(host))),
            Some(environment::working_directory(launch, host)?),
            environment::variables(spec, launch, host).into_iter().map(|(name, value)| (name, Some(value))).collect(),
        ),
    };
    Ok(script::Program {
        command,
        args: launch.args.iter().flatten().map(|arg| arg.0.clone()).collect(),
        cwd,
        env,
        raw: spec.raw == Some(true),
        grace: spec.grace(),
        keep_descendants: spec.descendants == Some(Descendants::Keep),
    })
}

/// What a terminal needs to know of the start that it came from.
struct Plan {
    remote: bool,
    in_tmux: bool,
    fresh: bool,
    grace: Duration,
    /// Such as " on example.com".
    machine: String,
    command: String,
    cwd: String,
}

impl Plan {
    /// `what` is the word that a script gave to `pv_refuse`.
    fn refusal(&self, what: &str, said: &[u8]) -> Failure {
        let Self { machine, command, cwd, .. } = self;
        match what {
            "cwd" => Failure::new("ENOENT", format!("Cannot use {cwd} as the cwd{machine}")).at(cwd),
            "command" => Failure::new("ENOENT", format!("Cannot find the command {command}{machine}")).at(command),
            "mode" => {
                Failure::new("EACCES", format!("Cannot run {command}{machine}: it is not executable")).at(command)
            }
            "interpreter" => {
                let reason = "the interpreter on its first line is missing, or it has CRLF line endings";
                Failure::new("ENOENT", format!("Cannot run {command}{machine}: {reason}")).at(command)
            }
            "login" => {
                let message = format!("The login shell{machine} ended before it ran {command}{}", last_words(said));
                Failure::new("ERR_LOGIN_SHELL", message)
            }
            "tmux" => Failure::new("ENOENT", format!("Cannot find the command tmux in PATH{machine}")).at("tmux"),
            _ => Failure::new("ERR_TMUX", format!("tmux could not start the program{machine}{}", last_words(said))),
        }
    }
}
