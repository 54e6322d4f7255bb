//! A pseudoconsole: a `conhost` process that turns a program's console calls into terminal output.

use std::io::{self, Read, Write};
use std::os::windows::io::AsRawHandle;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, thread};

use portable_pty::{MasterPty, PtySize};
use windows_sys::Win32::System::Console::{COORD, ClosePseudoConsole, CreatePseudoConsole, HPCON, ResizePseudoConsole};

use super::pipes::FarEnds;

/// Dropping it closes the console, which tells every attached process, as closing a window does.
///
/// portable-pty's own asks for the cursor position and stalls until it is answered, and does not lend out the handle
/// that a start inside a job needs.
pub struct Console(Arc<Shared>);

struct Shared {
    handle: HPCON,
    size: Mutex<Sizing>,
}

struct Sizing {
    wanted: PtySize,
    under_way: bool,
}

impl Console {
    pub fn open(size: PtySize, ends: FarEnds) -> io::Result<Self> {
        let (input, output, mut handle) = (ends.input.as_raw_handle(), ends.output.as_raw_handle(), 0);
        // SAFETY: both pipes are open, and the console takes copies of them.
        match unsafe { CreatePseudoConsole(coordinates(size), input, output, 0, &mut handle) } {
            0.. => Ok(Self(Arc::new(Shared { handle, size: Mutex::new(Sizing { wanted: size, under_way: false }) }))),
            // The low half of this result is the system's error number.
            result => Err(io::Error::from_raw_os_error(result & 0xffff)),
        }
    }

    pub fn handle(&self) -> HPCON {
        self.0.handle
    }
}

impl Shared {
    fn sizing(&self) -> MutexGuard<'_, Sizing> {
        self.size.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn catch_up(&self) {
        let mut applied = None;
        loop {
            let mut sizing = self.sizing();
            let size = sizing.wanted;
            if applied.replace(size) == Some(size) {
                sizing.under_way = false;
                return;
            }
            drop(sizing);
            // SAFETY: the console is open for as long as `self` lives.
            let result = unsafe { ResizePseudoConsole(self.handle, coordinates(size)) };
            if result < 0 {
                tracing::debug!(result, "resize failed");
            }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let handle = self.handle;
        // SAFETY: this is the handle's last use.
        let close = move || unsafe { ClosePseudoConsole(handle) };
        // Before Windows 11 24H2 this waits for the console's last output to be read, which is the I/O thread's job.
        if let Err(error) = aside(close) {
            tracing::warn!(%error, "a console stays open");
        }
    }
}

fn aside(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name("ptyvisor-console".into()).spawn(work).map(drop)
}

fn coordinates(size: PtySize) -> COORD {
    COORD { X: size.cols as i16, Y: size.rows as i16 }
}

impl MasterPty for Console {
    /// A console whose output is not being read takes no requests either, so this must not wait for it.
    fn resize(&self, size: PtySize) -> anyhow::Result<()> {
        let mut sizing = self.0.sizing();
        sizing.wanted = size;
        if !mem::replace(&mut sizing.under_way, true) {
            let shared = self.0.clone();
            aside(move || shared.catch_up()).inspect_err(|_| sizing.under_way = false)?;
        }
        Ok(())
    }

    fn get_size(&self) -> anyhow::Result<PtySize> {
        Ok(self.0.sizing().wanted)
    }

    fn try_clone_reader(&self) -> anyhow::Result<Box<dyn Read + Send>> {
        anyhow::bail!("an overlapped pipe has one reader, the I/O thread")
    }

    fn take_writer(&self) -> anyhow::Result<Box<dyn Write + Send>> {
        anyhow::bail!("an overlapped pipe has one writer, the I/O thread")
    }
}
