//! Becoming a daemon: a process that keeps nothing of the client that happened to start it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::unistd::fork;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit, setsid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use crate::daemon::{Address, Limits};

/// Returns once a daemon listens at the address, this one or another.
pub fn launch(executable: &Path, address: &Address, limits: Limits) -> io::Result<()> {
    let mut command = Command::new(executable);
    command.args(["daemon", "--detach", "--socket"]).arg(&address.0).env_clear().envs(limits.variables());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = crate::executable::spawn(&mut command)?;
    let mut complaint = String::new();
    child.stderr.take().map(|mut stderr| stderr.read_to_string(&mut complaint));
    // A host that ignores SIGCHLD gets no status. The next attempt to connect tells as much.
    match child.wait() {
        Ok(status) if !status.success() => Err(io::Error::other(format!("{} ({status})", complaint.trim()))),
        _ => Ok(()),
    }
}

/// Call it before anything is opened.
pub fn prepare_process() -> io::Result<()> {
    ptyvisor_keeper::close_stray_descriptors()?;
    // Blocked and ignored signals outlive `exec`. With SIGCHLD ignored, no keeper could be waited for.
    SigSet::empty().thread_set_mask()?;
    for inherited in [Signal::SIGCHLD, Signal::SIGTERM] {
        // SAFETY: restores the default, which runs none of our code.
        unsafe { signal(inherited, SigHandler::SigDfl) }?;
    }
    // As Node does, so that a daemon holds as many sessions whoever starts it. macOS refuses more than its own cap.
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = [1 << 20, 10_240].map(|cap| maximum.map_or(cap, |maximum| maximum.min(cap)));
    let _ = wanted
        .into_iter()
        .filter(|&limit| current.is_some_and(|current| current < limit))
        .any(|limit| setrlimit(Resource::Nofile, Rlimit { current: Some(limit), maximum }).is_ok());
    Ok(())
}

/// Returns in a child with no parent, terminal or working directory. The parent's exit says that it listens.
pub fn leave_parent() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    std::env::set_current_dir("/")?;
    // First, so that the daemon is never in the client's group, and does not lead a session that could gain a terminal.
    let leads_session = setsid().is_ok();
    // SAFETY: no thread has been started, so the child may do anything that the parent may.
    if unsafe { fork() }?.is_parent() {
        std::process::exit(0);
    }
    if !leads_session {
        setsid()?;
    }
    Ok(dup2_stdin(&null).and(dup2_stdout(&null)).and(dup2_stderr(&null))?)
}
