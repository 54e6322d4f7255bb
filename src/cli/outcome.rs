//! What the command prints, and the code that it exits with.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use ptyvisor::error::Failure;
use ptyvisor::event::Event;
use ptyvisor::spec::SessionId;

pub type Outcome = Result<ExitCode, Fault>;

/// Its codes are listed in the help.
pub struct Fault {
    pub code: u8,
    pub message: String,
}

impl Fault {
    pub fn failed(reason: impl ToString) -> Self {
        Self { code: 1, message: reason.to_string() }
    }

    pub fn usage(reason: impl ToString) -> Self {
        Self { code: 2, message: reason.to_string() }
    }

    pub fn no_session(id: &SessionId, why: &str) -> Self {
        Self { code: 3, message: format!("There is no session \"{id}\"{why}") }
    }

    pub fn unreachable(Failure { message, .. }: Failure) -> Self {
        Self { code: 4, message }
    }

    /// As a shell has it.
    pub fn not_started(Failure { code, message, .. }: Failure) -> Self {
        let code = match code.as_str() {
            "ENOENT" => 127,
            "EACCES" | "ENOEXEC" => 126,
            _ => 1,
        };
        Self { code, message }
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::failed(failure)
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::failed(error)
    }
}

/// What a shell would make of a `pty-exit` or a `pty-failed`.
pub fn of_ending(ending: Option<&Event>) -> Outcome {
    match ending {
        Some(Event::PtyFailed { error }) => Err(Fault::not_started(error.clone())),
        Some(Event::PtyExit { exit_code: Some(code), .. }) => Ok(u8::try_from(*code).unwrap_or(u8::MAX).into()),
        #[cfg(unix)]
        Some(Event::PtyExit { signal: Some(name), .. }) => {
            Ok(name.parse::<nix::sys::signal::Signal>().map_or(1, |signal| 128 + signal as u8).into())
        }
        _ => Ok(ExitCode::FAILURE),
    }
}

/// Such as "exit 3" or "SIGKILL".
pub fn describe_ending(ending: &Event) -> String {
    match ending {
        Event::PtyFailed { error } => error.code.clone(),
        Event::PtyExit { exit_code: Some(code), .. } => format!("exit {code}"),
        Event::PtyExit { signal: Some(name), .. } => name.clone(),
        _ => "fate unknown".into(),
    }
}

/// A reader that has seen enough, such as `head`, is no fault.
pub fn print(text: &str) -> Outcome {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// An id or a title may hold anything, and must not drive the terminal that shows it.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.into() }).collect()
}
