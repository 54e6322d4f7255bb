//! The one thing that the standard library lacks: terminals.

use std::ffi::{c_char, c_int, c_void};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr::{null, null_mut};

type Unused = *const c_void;

#[link(name = "util")]
unsafe extern "C" {
    fn openpty(master: *mut c_int, slave: *mut c_int, name: *mut c_char, mode: Unused, size: Unused) -> c_int;
    fn login_tty(slave: c_int) -> c_int;
}

fn check(result: c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Starts `command` on a new terminal and returns the master. The program leads a session of its own, as under any
/// library: the scheduler shares the CPUs out by session.
pub fn spawn_in_terminal(command: &mut Command) -> io::Result<File> {
    let (mut master, mut slave) = (0, 0);
    // SAFETY: the two out-pointers are valid, and the rest may be null.
    check(unsafe { openpty(&mut master, &mut slave, null_mut(), null(), null()) })?;
    // SAFETY: both descriptors are new, so nothing else owns them.
    let (inheritable, slave) = unsafe { (File::from_raw_fd(master), File::from_raw_fd(slave)) };
    // A clone is close-on-exec. A child that inherited its master would never see the terminal close.
    let master = inheritable.try_clone()?;
    drop(inheritable);
    let slave_fd = slave.as_raw_fd();
    // SAFETY: `login_tty` only makes system calls, which is allowed between fork and exec.
    unsafe { command.pre_exec(move || check(login_tty(slave_fd))) }.spawn()?;
    Ok(master)
}
