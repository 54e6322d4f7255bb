//! The command: each action is one more client of a daemon.

mod actions;
mod arguments;
mod attach;
mod link;
mod list;
mod outcome;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use arguments::{Action, Arguments, Session};
use clap::Parser;
use link::Link;
use outcome::{Fault, Outcome, printable};
use ptyvisor::daemon::client::Launcher;
use ptyvisor::daemon::{Address, Limits, Target, server};
use ptyvisor::error::Failure;
use ptyvisor::spec::{Host, Name};
use ptyvisor::supervisor::runtime;

pub fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|Fault { code, message }| {
        eprintln!("ptyvisor: {}", printable(&message));
        code.into()
    })
}

fn run(Arguments { name, socket, action }: Arguments) -> Outcome {
    let host = surroundings();
    let target = match (name, socket, host.variable("PTYVISOR_SOCKET").filter(|socket| !socket.is_empty())) {
        (None, None, Some(socket)) => Target { name: None, socket: Some(Name(socket.into())) },
        (None, None, None) => Target { name: Some(Name("default".into())), socket: None },
        (name, socket, _) => Target { name, socket },
    };
    let address = Address::resolve(target, &host).map_err(Fault::usage)?;
    match action {
        // It forks, so it comes before the first thread.
        Action::Daemon { detach } => be_daemon(&address, &host, detach),
        action => runtime::io()?.block_on(act(action, address, host)),
    }
}

fn be_daemon(address: &Address, host: &Host, detach: bool) -> Outcome {
    let served = server::run(address, &binaries()?, Limits::of(host).map_err(Fault::usage)?, detach)?;
    if served || detach { Ok(ExitCode::SUCCESS) } else { Err(Fault::failed(format!("A daemon runs at {address}"))) }
}

async fn act(action: Action, address: Address, host: Host) -> Outcome {
    let find = async |Session { id }| Link::to_session(&address, &id).await.map(|link| (link, id));
    match action {
        Action::Ls { json } => list::print(Link::connect(&address).await?.as_ref(), json),
        Action::Run(run) => {
            let launcher = Launcher::new(&binaries()?, Limits::of(&host).map_err(Fault::usage)?);
            actions::run(run, host, Link::connect_or_start(address, &launcher)).await
        }
        Action::Attach { session, keys } => {
            attach::require_terminal()?;
            attach::attach(find(session).await?, keys.detach_key).await
        }
        Action::Text { session, scrollback } => actions::text(find(session).await?, scrollback).await,
        Action::Send { session, text, submit } => {
            // Before connecting: a client that waits for its input answers nothing, and holds up every start.
            let input = text.map_or_else(actions::standard_input, |text| Ok(text.into_bytes()))?;
            actions::send(find(session).await?, input, submit).await
        }
        Action::Restart { session, resume } => actions::restart(find(session).await?, resume, host).await,
        Action::Stop(session) => actions::stop(find(session).await?).await,
        Action::Close(session) => actions::close(find(session).await?).await,
        Action::Shutdown => actions::shut_down(Link::connect(&address).await?).await,
        Action::Daemon { .. } => unreachable!("a daemon is no client"),
    }
}

fn surroundings() -> Host {
    let entry =
        |(name, value): (std::ffi::OsString, std::ffi::OsString)| format!("{}={}\0", name.display(), value.display());
    Host {
        cwd: env::current_dir().ok().map(|cwd| cwd.to_string_lossy().into_owned()),
        env: env::vars_os().map(entry).collect(),
    }
}

/// The folder of this executable, where the keeper is too.
fn binaries() -> Result<PathBuf, Failure> {
    let executable = env::current_exe().and_then(|file| if cfg!(unix) { file.canonicalize() } else { Ok(file) });
    let mut folder = executable.map_err(|error| Failure::io("Cannot find this executable", &error))?;
    folder.pop();
    Ok(folder)
}
