//! A Windows console, made to speak in escape sequences both ways.

use std::borrow::Cow;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::time::Duration;
use std::{io, thread};

use tokio::sync::mpsc::Sender;
use windows_sys::Win32::System::Console::{
    DISABLE_NEWLINE_AUTO_RETURN, ENABLE_VIRTUAL_TERMINAL_INPUT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode,
    GetConsoleProcessList, SetConsoleMode,
};

use super::terminal::{Happening, terminal_size};

/// A console reports a resize only among input records, and the keys are read as text.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Whether this console is that process's too.
pub fn runs_under(leader: u32) -> bool {
    let mut pids = [0; 256];
    // SAFETY: it writes no more than the length that it is given.
    unsafe { GetConsoleProcessList(pids.as_mut_ptr(), pids.len() as u32) };
    pids.contains(&leader)
}

/// The modes to restore.
pub struct Console(Vec<(RawHandle, u32)>);

impl Console {
    pub fn watch(happened: Sender<Happening>) -> io::Result<Self> {
        let mut console = Self(Vec::new());
        console.add_mode(io::stdin().as_raw_handle(), ENABLE_VIRTUAL_TERMINAL_INPUT)?;
        console
            .add_mode(io::stdout().as_raw_handle(), ENABLE_VIRTUAL_TERMINAL_PROCESSING | DISABLE_NEWLINE_AUTO_RETURN)?;
        let mut size = terminal_size();
        thread::Builder::new().spawn(move || {
            while !happened.is_closed() {
                thread::sleep(LOOK_EVERY);
                if std::mem::replace(&mut size, terminal_size()) != size {
                    let _ = happened.blocking_send(Happening::Resized);
                }
            }
        })?;
        Ok(console)
    }

    fn add_mode(&mut self, handle: RawHandle, wanted: u32) -> io::Result<()> {
        let mut mode = 0;
        // SAFETY: a standard handle stays open, and `mode` outlives the call.
        if unsafe { GetConsoleMode(handle, &mut mode) == 0 || SetConsoleMode(handle, mode | wanted) == 0 } {
            return Err(io::Error::last_os_error());
        }
        self.0.push((handle, mode));
        Ok(())
    }

    /// Rust's library refuses to write anything but UTF-8 to a console.
    pub fn displayable<'a>(&mut self, output: &'a [u8]) -> Cow<'a, [u8]> {
        String::from_utf8_lossy(output).into_owned().into_bytes().into()
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        for &(handle, mode) in &self.0 {
            // SAFETY: a standard handle stays open.
            unsafe { SetConsoleMode(handle, mode) };
        }
    }
}
