//! Starting a process that keeps nothing of the client that happened to start it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null;
use std::{env, io};

use windows_sys::Win32::Foundation::{ERROR_FILE_NOT_FOUND, WAIT_TIMEOUT};
use windows_sys::Win32::System::Pipes::WaitNamedPipeW;
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DETACHED_PROCESS, GetExitCodeProcess,
    PROCESS_INFORMATION, STARTUPINFOW, WaitForSingleObject,
};

use super::is;
use super::user::check;
use crate::daemon::{Address, Limits};

const LOOK_EVERY_MS: u32 = 10;

/// Returns once a daemon listens at the address, this one or another.
pub fn launch(executable: &Path, address: &Address, limits: Limits) -> io::Result<()> {
    // The client's job may end its members along with the client. Not every job lets one go.
    let daemon = create(executable, address, limits, CREATE_BREAKAWAY_FROM_JOB)
        .or_else(|_| create(executable, address, limits, 0))?;
    let (name, mut code) = (wide(&address.0), 0);
    // SAFETY: the handle is open, and the name ends with a NUL.
    unsafe {
        while WaitForSingleObject(daemon.as_raw_handle(), LOOK_EVERY_MS) == WAIT_TIMEOUT {
            if !check(WaitNamedPipeW(name.as_ptr(), 1)).is_err_and(|error| is(&error, ERROR_FILE_NOT_FOUND)) {
                return Ok(());
            }
        }
        check(GetExitCodeProcess(daemon.as_raw_handle(), &mut code))?;
    }
    if code == 0 { Ok(()) } else { Err(io::Error::other(format!("it exited with code {code}"))) }
}

/// Not `Command`, which lets the child inherit every handle that can be: whoever reads the client's output would wait.
fn create(executable: &Path, address: &Address, limits: Limits, flags: u32) -> io::Result<OwnedHandle> {
    // The address goes by the environment, where it needs no quoting.
    let ours = limits.variables().chain([("PTYVISOR_SOCKET", address.to_string())]);
    let variables: BTreeMap<OsString, OsString> = env::vars_os()
        .map(|(name, value)| (name.to_ascii_uppercase(), value))
        .chain(ours.map(|(name, value)| (name.into(), value.into())))
        .collect();
    let entries = variables.into_iter().flat_map(|(name, value)| wide([name, value].join(OsStr::new("="))));
    let environment: Vec<u16> = entries.chain([0]).collect();
    let (file, mut command_line) = (wide(executable), wide("ptyvisor daemon --detach"));
    let startup = STARTUPINFOW { cb: size_of::<STARTUPINFOW>() as u32, ..STARTUPINFOW::default() };
    let mut started = PROCESS_INFORMATION::default();
    // SAFETY: every string ends with a NUL and the environment with two. On success both handles are ours.
    unsafe {
        check(CreateProcessW(
            file.as_ptr(),
            command_line.as_mut_ptr(),
            null(),
            null(),
            0,
            flags | DETACHED_PROCESS | CREATE_UNICODE_ENVIRONMENT,
            environment.as_ptr().cast(),
            null(),
            &startup,
            &mut started,
        ))?;
        drop(OwnedHandle::from_raw_handle(started.hThread));
        Ok(OwnedHandle::from_raw_handle(started.hProcess))
    }
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// A process inherits nothing here that `launch` does not give it.
pub fn prepare_process() -> io::Result<()> {
    Ok(())
}

/// `launch` has done the rest. A folder cannot be deleted while it is a process's working directory.
pub fn leave_parent() -> io::Result<()> {
    env::set_current_dir(env::var_os("SystemRoot").unwrap_or_else(|| r"\".into()))
}
