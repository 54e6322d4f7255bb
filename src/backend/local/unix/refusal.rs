//! Saying why a start gave no process, in words that name the culprit.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use ptyvisor_keeper::protocol::{self, Culprit, Plan};
use rustix::io::Errno;

use crate::error::Failure;

pub fn no_terminal(error: &io::Error) -> Failure {
    // The first is Linux's way to say it, the second that of macOS.
    match Errno::from_io_error(error) {
        Some(Errno::NOSPC | Errno::NXIO) => Failure::io("The system has no ptys left", error),
        _ => Failure::io("Cannot open a pty", error),
    }
}

pub fn no_keeper(file: &Path, error: &io::Error) -> Failure {
    let file = file.display().to_string();
    let failure = Failure::io(format_args!("Cannot run ptyvisor's keeper, {file}"), error);
    let advice = match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
            "Reinstall ptyvisor, or have your packager ship this file beside ptyvisor.node, outside any archive"
        }
        io::ErrorKind::PermissionDenied => "Make it executable (chmod +x), on a file system not mounted noexec",
        _ => return failure,
    };
    Failure { message: format!("{failure}. {advice}"), ..failure }.at(file)
}

pub fn no_program(failure: protocol::Failure, Plan { command, cwd, .. }: &Plan) -> Failure {
    let error = io::Error::from_raw_os_error(failure.errno);
    match failure.culprit {
        Culprit::Cwd => Failure::io(format_args!("Cannot use {cwd} as the cwd"), &error).at(cwd),
        Culprit::Lookup => Failure::io(format_args!("Cannot find the command {command} in PATH"), &error).at(command),
        Culprit::System => Failure::io(format_args!("Cannot create a process for {command}"), &error),
        Culprit::File(file) => {
            let detail = match interpreter(&Path::new(cwd).join(&file)) {
                Some(name) if name.ends_with('\r') => {
                    format!(" with the interpreter {name:?} (it has CRLF line endings)")
                }
                Some(name) => format!(" with the interpreter {name:?}"),
                None => String::new(),
            };
            Failure::io(format_args!("Cannot run {file}{detail}"), &error).at(file)
        }
    }
}

/// The system reports a script's missing interpreter as if the script itself were missing.
fn interpreter(script: &Path) -> Option<String> {
    let mut line = String::new();
    let file = script.is_file().then(|| File::open(script))?.ok()?;
    BufReader::new(file.take(256)).read_line(&mut line).ok()?;
    line.strip_prefix("#!")?.split([' ', '\t', '\n']).find(|word| !word.is_empty()).map(String::from)
}
