//! `attach`: this terminal as one more view of a session.

mod key;
mod terminal;

cfg_select! {
    unix => {
        mod unix;
        use unix as platform;
    }
    windows => {
        mod windows;
        use windows as platform;
    }
}

use std::process::ExitCode;

pub use key::DetachKey;
use ptyvisor::event::{Event, Next, State};
use ptyvisor::protocol::{Body, Command, Message};
use ptyvisor::spec::{Integer, SessionId};
use terminal::{Happening, Terminal};
pub use terminal::{require_terminal, terminal_size};

use super::actions::Found;
use super::link::{Link, Summary, is_last};
use super::outcome::{self, Fault, Outcome, describe_ending, printable};

enum Leaving {
    Detached,
    /// By a signal, or because the terminal is gone.
    Interrupted(u8),
    Ended(Event),
    Closed,
}

pub async fn attach((mut link, id): Found, key: DetachKey) -> Outcome {
    refuse_own_terminal(&link, &id)?;
    // The terminal is restored before anything is said.
    let leaving = show(&mut link, &id, key, Terminal::take_over()?).await?;
    let id = printable(&id.to_string());
    match leaving {
        Leaving::Interrupted(code) => Ok(code.into()),
        Leaving::Detached => outcome::print(&format!("[detached from {id}]\n")),
        Leaving::Closed => outcome::print(&format!("[{id} was closed]\n")).map(|_| ExitCode::FAILURE),
        Leaving::Ended(ending) => outcome::print(&format!("[{id} ended: {}]\n", describe_ending(&ending)))
            .and(outcome::of_ending(Some(&ending))),
    }
}

fn refuse_own_terminal(link: &Link, id: &SessionId) -> Result<(), Fault> {
    if let Some(Summary { last_start: Some(Event::PtyStarted { pid: Some(pid), .. }), ending: None, .. }) =
        link.sessions.get(id)
        && platform::runs_under(*pid)
    {
        return Err(Fault::failed(format!(
            "This terminal is \"{id}\" itself, and would show its own output without end"
        )));
    }
    Ok(())
}

async fn show(link: &mut Link, id: &SessionId, key: DetachKey, mut terminal: Terminal) -> Result<Leaving, Fault> {
    fit(link, id)?;
    let view = link.send(id, Command::Attach { fed: true })?;
    loop {
        tokio::select! {
            biased;
            happening = terminal.next() => match happening {
                Happening::Interrupted(code) => return Ok(Leaving::Interrupted(code)),
                Happening::Resized => fit(link, id)?,
                Happening::Keys(mut keys) => {
                    let detaching = key.find(&keys).inspect(|&at| keys.truncate(at)).is_some();
                    type_in(link, id, keys)?;
                    if detaching {
                        return Ok(Leaving::Detached);
                    }
                }
            },
            message = link.next() => match message? {
                message if message.id != *id => {}
                Message { body: Body::View { event, .. }, state, payload, .. } => {
                    match event {
                        Event::PtySnapshot { .. } => terminal.redraw(&payload.bytes)?,
                        _ => terminal.write(&payload.bytes)?,
                    }
                    if let Some(ending) = final_ending(event, state) {
                        return Ok(Leaving::Ended(ending));
                    }
                }
                // A program can get here before the daemon has told of its start.
                Message { body: Body::Event { event: Event::PtyStarted { .. } }, .. } => refuse_own_terminal(link, id)?,
                Message { body: Body::Lagging { .. }, .. } => drop(link.send(id, Command::CatchUp { view })?),
                Message { body: Body::Reply { result: Err(failure), .. }, .. } => return Err(failure.into()),
                Message { body, .. } if is_last(&body) => return Ok(Leaving::Closed),
                _ => {}
            },
        }
    }
}

/// The `pty-exit` or `pty-failed` after which no other process comes.
fn final_ending(event: Event, state: State) -> Option<Event> {
    let is_over = matches!(state, State::Ended | State::Closed);
    match event {
        Event::PtySnapshot { ending, .. } => final_ending(*ending.filter(|_| is_over)?, state),
        Event::PtyExit { next: Next::None | Next::GaveUp, .. } => Some(event),
        Event::PtyFailed { .. } if is_over => Some(event),
        _ => None,
    }
}

/// Keys are for the process on show. Those typed between two processes are dropped.
fn type_in(link: &mut Link, id: &SessionId, keys: Vec<u8>) -> Result<(), Fault> {
    let running = link.sessions.get(id).filter(|known| known.state == State::Running && !keys.is_empty());
    if let Some(&Event::PtyStarted { epoch, .. }) = running.and_then(|known| known.last_start.as_ref()) {
        // Of several views, the one that is typed in decides the size.
        fit(link, id)?;
        link.send_with(id, Command::Write { epoch: Some(epoch) }, keys.into())?;
    }
    Ok(())
}

fn fit(link: &mut Link, id: &SessionId) -> Result<(), Fault> {
    let Some(size) = terminal_size() else { return Ok(()) };
    link.send(id, Command::Resize { cols: Integer(size.cols.into()), rows: Integer(size.rows.into()) })?;
    Ok(())
}
