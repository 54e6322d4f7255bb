//! Our end of a pty.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::task::{Context, Poll, ready};

use portable_pty::{MasterPty, PtySize};
use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{self, OFlags};
use rustix::io::{read, retry_on_intr, write};
use rustix::pty::{grantpt, ptsname, unlockpt};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Termios, Winsize};
use tokio::io::unix::AsyncFd;

/// The most that the kernel gives in one read.
const READ_SIZE: usize = 4096;
/// Far more than the kernel holds. It bounds the last drain when a spared descendant keeps writing.
pub const DRAIN_LIMIT: usize = 512 * 1024;
/// Close-on-exec from the first moment: another thread may be spawning a child.
const OPEN: OFlags = OFlags::RDWR.union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

/// portable-pty's own master sets close-on-exec late, and types a newline and EOF when its writer is dropped.
pub struct Master(AsyncFd<OwnedFd>);

/// Both ends, for the keeper to hold.
pub struct Ends {
    pub master: OwnedFd,
    pub slave: OwnedFd,
}

impl Master {
    pub fn open(size: PtySize, raw: bool, input: InputModes) -> io::Result<(Self, Ends)> {
        let master = fs::open("/dev/ptmx", OPEN | OFlags::NONBLOCK, fs::Mode::empty())?;
        grantpt(&master)?;
        unlockpt(&master)?;
        let slave = open_slave(&master)?;

        let mut settings = termios::tcgetattr(&slave)?;
        if raw {
            settings.make_raw();
        }
        settings.input_modes = settings.input_modes.difference(InputModes::IUTF8) | input;
        termios::tcsetattr(&slave, OptionalActions::Now, &settings)?;
        termios::tcsetwinsize(&slave, winsize(size))?;
        Ok((Self(watch(master.try_clone()?)?), Ends { master, slave }))
    }

    pub fn poll_read(&self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<()> {
        loop {
            let Ok(mut readiness) = ready!(self.0.poll_read_ready(cx)) else { return Poll::Pending };
            if self.read(output) {
                // One read empties Linux's line buffer, and its refill is a new event. Reading again
                // before that would block this thread, and every session with it, until the refill is done.
                if cfg!(target_os = "linux") {
                    readiness.clear_ready();
                }
                return Poll::Ready(());
            }
            // A hang-up never clears. It means that the keeper is gone, or on macOS the leader, so the exit is on its way.
            if readiness.ready().is_read_closed() {
                return Poll::Pending;
            }
            readiness.clear_ready();
        }
    }

    /// Neither a short read nor a hang-up means that the terminal is empty: only a read that gives nothing does.
    pub fn drain(&self, output: &mut Vec<u8>) {
        let limit = output.len() + DRAIN_LIMIT;
        while output.len() < limit && self.read(output) {}
    }

    fn read(&self, output: &mut Vec<u8>) -> bool {
        output.reserve(READ_SIZE);
        retry_on_intr(|| read(&self.0, spare_capacity(output))).is_ok_and(|count| count > 0)
    }

    pub fn poll_write(&self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        loop {
            let Ok(mut readiness) = ready!(self.0.poll_write_ready(cx)) else { return Poll::Ready(input.len()) };
            if readiness.ready().is_write_closed() {
                return Poll::Ready(input.len());
            }
            if let Ok(written) = readiness.try_io(|master| Ok(retry_on_intr(|| write(master, input))?)) {
                return Poll::Ready(written.unwrap_or(input.len()));
            }
        }
    }

    /// Ready when the program has read all that it can. The kernel reports the master writable anew after such a read.
    pub fn poll_input_read(&self, cx: &mut Context) -> Poll<()> {
        while self.has_unread_input() {
            match ready!(self.0.poll_write_ready(cx)) {
                Ok(mut readiness) if !readiness.ready().is_write_closed() && self.has_unread_input() => {
                    readiness.clear_ready();
                }
                _ => break,
            }
        }
        Poll::Ready(())
    }

    fn has_unread_input(&self) -> bool {
        // `poll` does not support terminals on macOS, where both ends count the program's input.
        if cfg!(target_os = "macos") {
            return rustix::io::ioctl_fionread(&self.0).is_ok_and(|count| count > 0);
        }
        let Ok(slave) = open_slave(self.0.get_ref()) else { return false };
        let mut watched = [PollFd::new(&slave, PollFlags::IN)];
        poll(&mut watched, Some(&Timespec::default())).is_ok() && watched[0].revents() == PollFlags::IN
    }

    /// The terminal's settings, if it is assembling lines.
    pub fn line_mode(&self) -> Option<Termios> {
        termios::tcgetattr(&self.0).ok().filter(|settings| settings.local_modes.contains(LocalModes::ICANON))
    }

    fn duplicate(&self) -> io::Result<File> {
        self.0.get_ref().try_clone().map(File::from)
    }
}

/// Hands a descriptor to the I/O thread's reactor.
pub fn watch(descriptor: OwnedFd) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: an `OwnedFd` stays open and the same for as long as the `AsyncFd` owns it.
    Ok(unsafe { AsyncFd::register(descriptor) }?)
}

fn open_slave(master: &OwnedFd) -> io::Result<OwnedFd> {
    Ok(fs::open(ptsname(master, Vec::new())?, OPEN, fs::Mode::empty())?)
}

fn winsize(size: PtySize) -> Winsize {
    Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: size.pixel_width, ws_ypixel: size.pixel_height }
}

impl MasterPty for Master {
    fn resize(&self, size: PtySize) -> anyhow::Result<()> {
        Ok(termios::tcsetwinsize(&self.0, winsize(size))?)
    }

    fn get_size(&self) -> anyhow::Result<PtySize> {
        let size = termios::tcgetwinsize(&self.0)?;
        Ok(PtySize { rows: size.ws_row, cols: size.ws_col, pixel_width: size.ws_xpixel, pixel_height: size.ws_ypixel })
    }

    fn try_clone_reader(&self) -> anyhow::Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.duplicate()?))
    }

    fn take_writer(&self) -> anyhow::Result<Box<dyn Write + Send>> {
        Ok(Box::new(self.duplicate()?))
    }

    fn process_group_leader(&self) -> Option<i32> {
        termios::tcgetpgrp(&self.0).ok().map(|group| group.as_raw_pid())
    }

    fn as_raw_fd(&self) -> Option<RawFd> {
        Some(self.0.as_raw_fd())
    }

    fn tty_name(&self) -> Option<PathBuf> {
        ptsname(&self.0, Vec::new()).ok().map(|name| OsString::from_vec(name.into_bytes()).into())
    }
}
