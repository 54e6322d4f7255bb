//! The actions that do one thing to a session, and wait until it is done.

use std::io::{self, Read};
use std::process::ExitCode;

use ptyvisor::error::bad_argument;
use ptyvisor::event::{Event, State};
use ptyvisor::protocol::{Call, Command, PasteOptions, Reply, StartOptions, TextOptions};
use ptyvisor::spec::{Host, Mode, SessionId};
use serde_json::json;

use super::arguments::Run;
use super::attach;
use super::link::{Link, Summary};
use super::outcome::{self, Fault, Outcome, printable};

/// What may wait for a process.
const INPUT_LIMIT: usize = 64 << 20;

/// A link, and the id of a session that it has heard of.
pub type Found = (Link, SessionId);

/// Connects only once the arguments have been checked, so that wrong ones start no daemon.
pub async fn run(run: Run, host: Host, connecting: impl Future<Output = Result<Link, Fault>>) -> Outcome {
    let Run { session, command, cwd, restart, mut cols, mut rows, wait, attach, keys } = run;
    if attach {
        attach::require_terminal()?;
        (cols, rows) = attach::terminal_size().map(|size| (size.cols.into(), size.rows.into())).unzip();
    }
    let (command, args) = command.split_first().unzip();
    let spec = json!({ "command": command, "args": args, "cwd": cwd, "restart": restart, "cols": cols, "rows": rows });
    let spec = serde_path_to_error::deserialize(spec)
        .map_err(|error| Fault::usage(bad_argument(&error.path().to_string(), &error.inner().to_string())))?;

    let (mut link, id) = (connecting.await?, session.id);
    if link.sessions.get(&id).is_some_and(|known| known.state.is_live()) {
        eprintln!("ptyvisor: \"{}\" is already running, so nothing is started", printable(&id.to_string()));
    }
    let call = link.send(&id, Command::Open { spec, options: StartOptions::default(), host, found_stopping: false })?;
    started(&mut link, &id, call).await?;
    if attach {
        attach::attach((link, id), keys.detach_key).await
    } else if wait {
        // Closed, a session goes without being ended. Its exit comes first.
        let mut ending = None;
        while let Some(known) = link.sessions.get(&id) {
            ending.clone_from(&known.ending);
            if known.state == State::Ended {
                break;
            }
            link.next().await?;
        }
        outcome::of_ending(ending.as_ref())
    } else {
        Ok(ExitCode::SUCCESS)
    }
}

async fn started(link: &mut Link, id: &SessionId, call: Call) -> Result<(), Fault> {
    match link.reach(id, call, &[State::Running, State::Ended]).await? {
        Some(Summary { state: State::Running, .. }) => Ok(()),
        Some(Summary { ending: Some(Event::PtyFailed { error }), .. }) => Err(Fault::not_started(error.clone())),
        _ => Err(Fault::failed("The start was cancelled")),
    }
}

pub async fn restart((mut link, id): Found, resume: bool, host: Host) -> Outcome {
    let options = StartOptions { mode: resume.then_some(Mode::Resume) };
    let call = link.send(&id, Command::Restart { options, host })?;
    started(&mut link, &id, call).await.map(|()| ExitCode::SUCCESS)
}

pub async fn text((mut link, id): Found, scrollback: bool) -> Outcome {
    match link.ask(&id, Command::Text { options: TextOptions { scrollback: Some(scrollback) } }).await?? {
        Reply::Text(text) if !text.is_empty() => outcome::print(&(text + "\n")),
        _ => Ok(ExitCode::SUCCESS),
    }
}

pub fn standard_input() -> Result<Vec<u8>, Fault> {
    let mut input = Vec::new();
    io::stdin().take(INPUT_LIMIT as u64 + 1).read_to_end(&mut input)?;
    if input.len() > INPUT_LIMIT {
        Err(Fault::usage("At most 64 MiB of input may wait for a process"))
    } else {
        Ok(input)
    }
}

pub async fn send((mut link, id): Found, input: Vec<u8>, submit: bool) -> Outcome {
    if !link.sessions.get(&id).is_some_and(|known| matches!(known.state, State::Running | State::Starting)) {
        return Err(Fault::failed(format!("No process is running in \"{id}\" to take the text")));
    }
    link.send(&id, Command::Expect)?;
    if submit {
        let text = String::from_utf8(input).map_err(|_| Fault::usage("A paste must be UTF-8"))?;
        link.ask(&id, Command::Paste { epoch: None, text, options: PasteOptions { submit: Some(true) } }).await??;
    } else {
        link.send_with(&id, Command::Write { epoch: None }, input.into())?;
        // Any reply shows that the input is queued, ahead of whatever the next command sends.
        let _ = link.ask(&id, Command::Text { options: TextOptions::default() }).await?;
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn stop((mut link, id): Found) -> Outcome {
    // It can only fail by the session's closing, and then the process is gone too.
    link.ask(&id, Command::Stop).await.map(|_| ExitCode::SUCCESS)
}

pub async fn close((mut link, id): Found) -> Outcome {
    let call = link.send(&id, Command::Close)?;
    link.reach(&id, call, &[]).await.map(|_| ExitCode::SUCCESS)
}

pub async fn shut_down(link: Option<Link>) -> Outcome {
    let Some(mut link) = link else { return Ok(ExitCode::SUCCESS) };
    let mut closing: Vec<SessionId> = link.sessions.keys().cloned().collect();
    for id in &closing {
        link.send(id, Command::Close)?;
    }
    while !closing.is_empty() {
        link.next().await?;
        closing.retain(|id| link.sessions.contains_key(id));
    }
    link.requests.shut_down();
    while link.next().await.is_ok() {}
    Ok(ExitCode::SUCCESS)
}
