//! Finding the program and starting it.

use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::path::Path;

use rustix::fs::{Access, access};
use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, chdir, waitpid};

use crate::protocol::{Culprit, Failure, Plan};
use crate::system;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Returns once the program runs, so that a failed `exec` is never mistaken for an exit.
pub fn start(plan: &Plan, terminal: BorrowedFd) -> Result<Pid, Failure> {
    chdir(&plan.cwd).map_err(|errno| failure(errno, Culprit::Cwd))?;
    let file = look_up(plan)?;
    let out_of_resources = |error: io::Error| failure(error, Culprit::System);

    // The pipe closes on a successful exec, and carries the errno of a failed one.
    let (mut outcome, child_end) = io::pipe().map_err(out_of_resources)?;
    let pid = system::fork_and_exec(&file, plan, terminal, child_end).map_err(out_of_resources)?;
    // Staying in the directory would keep its file system from being unmounted.
    let _ = chdir("/");

    let mut errno = [0; size_of::<i32>()];
    if outcome.read_exact(&mut errno).is_err() {
        return Ok(pid);
    }
    let _ = waitpid(Some(pid), WaitOptions::empty());
    Err(Failure { errno: i32::from_ne_bytes(errno), culprit: Culprit::File(file) })
}

fn look_up(plan: &Plan) -> Result<String, Failure> {
    if plan.command.contains('/') {
        return Ok(plan.command.clone());
    }
    let path = plan.env.iter().find(|(name, _)| name == "PATH").map_or(DEFAULT_PATH, |(_, value)| value);
    let mut refusal = None;
    for directory in path.split(':') {
        let file = format!("{}/{}", if directory.is_empty() { "." } else { directory }, plan.command);
        if !Path::new(&file).is_file() {
            continue;
        }
        match access(&file, Access::EXEC_OK) {
            Ok(()) => return Ok(file),
            Err(errno) => refusal.get_or_insert(failure(errno, Culprit::File(file))),
        };
    }
    Err(refusal.unwrap_or(failure(Errno::NOENT, Culprit::Lookup)))
}

fn failure(error: impl Into<io::Error>, culprit: Culprit) -> Failure {
    Failure { errno: error.into().raw_os_error().unwrap_or(libc::EINVAL), culprit }
}
