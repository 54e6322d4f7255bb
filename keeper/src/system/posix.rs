//! Signals, descriptors and `fork`. The keeper has one thread, which is what makes these calls sound.

use std::ffi::{CString, c_char, c_int};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::sync::atomic::{AtomicI32, Ordering};
use std::{iter, ptr};

use rustix::process::{Pid, ioctl_tiocsctty, setsid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use crate::protocol::Plan;

/// Past the highest signal number of any system that we run on.
const SIGNAL_LIMIT: c_int = 65;
const HANDLED: [c_int; 4] = [libc::SIGCHLD, libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

static SIGNAL_PIPE: AtomicI32 = AtomicI32::new(-1);

/// Readable when a child has died or someone has asked the keeper to end. Every other signal is blocked.
pub struct Signals(PipeReader);

impl Signals {
    pub fn install() -> io::Result<Self> {
        extern "C" fn note(signal: c_int) {
            // SAFETY: `write` is async-signal-safe, and the pipe is never closed.
            unsafe { libc::write(SIGNAL_PIPE.load(Ordering::Relaxed), ptr::from_ref(&(signal as u8)).cast(), 1) };
        }
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&writer, true)?;
        SIGNAL_PIPE.store(writer.into_raw_fd(), Ordering::Relaxed);
        for signal in HANDLED {
            // SAFETY: the handler only writes to a pipe.
            unsafe { libc::signal(signal, note as extern "C" fn(c_int) as libc::sighandler_t) };
        }
        block_all_but(HANDLED);
        Ok(Self(reader))
    }

    /// Takes the signals that have arrived, and tells whether one of them asks for the end.
    pub fn take(&mut self) -> bool {
        let mut signals = [0; 256];
        let count = self.0.read(&mut signals).unwrap_or(0);
        signals[..count].iter().any(|&signal| c_int::from(signal) != libc::SIGCHLD)
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

fn block_all_but(unblocked: impl IntoIterator<Item = c_int>) {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises the set before the other calls read it.
    unsafe {
        libc::sigfillset(set.as_mut_ptr());
        for signal in unblocked {
            libc::sigdelset(set.as_mut_ptr(), signal);
        }
        libc::sigprocmask(libc::SIG_SETMASK, set.as_ptr(), ptr::null_mut());
    }
}

/// Closes what the host had open without close-on-exec. Call it before opening anything.
pub fn close_stray_descriptors() -> io::Result<()> {
    let listing = std::fs::read_dir(if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" })?;
    let open: Vec<c_int> = listing.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > libc::STDERR_FILENO) {
        // SAFETY: nothing in this process owns a descriptor above 2 yet.
        unsafe { libc::close(descriptor) };
    }
    Ok(())
}

/// A child that has died, left unreaped so that its pid and group id stay its own. Fails when no child is left.
pub fn next_dead_child() -> io::Result<Option<Pid>> {
    let mut info = MaybeUninit::<libc::siginfo_t>::zeroed();
    // SAFETY: `info` is zeroed, so it names no event when `waitid` finds nothing to report.
    unsafe {
        if libc::waitid(libc::P_ALL, 0, info.as_mut_ptr(), libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) != 0 {
            return Err(io::Error::last_os_error());
        }
        let info = info.assume_init();
        // macOS reports a stopped child too, though it was not asked to.
        let died = matches!(info.si_code, libc::CLD_EXITED | libc::CLD_KILLED | libc::CLD_DUMPED);
        Ok(Pid::from_raw(info.si_pid()).filter(|_| died))
    }
}

/// Runs `file` as leader of a new session on `terminal`. If that fails, the child writes its errno to `outcome`.
pub fn fork_and_exec(file: &str, plan: &Plan, terminal: BorrowedFd, mut outcome: PipeWriter) -> io::Result<Pid> {
    // SAFETY: with one thread, the child may do anything that the parent may.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        let Err(error) = exec(file, plan, terminal);
        let _ = outcome.write_all(&error.raw_os_error().unwrap_or(libc::EINVAL).to_ne_bytes());
        // SAFETY: leaves without running the parent's exit handlers.
        unsafe { libc::_exit(127) }
    }
    Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)
}

fn exec(file: &str, plan: &Plan, terminal: BorrowedFd) -> io::Result<!> {
    setsid()?;
    ioctl_tiocsctty(terminal)?;
    dup2_stdin(terminal)?;
    dup2_stdout(terminal)?;
    dup2_stderr(terminal)?;
    change_user(plan)?;
    // Ignored and blocked signals outlive `exec`.
    (1..SIGNAL_LIMIT).for_each(restore_default);
    block_all_but(1..SIGNAL_LIMIT);

    let file = CString::new(file)?;
    let args = c_array(iter::once(&plan.command).chain(&plan.args).cloned())?;
    let env = c_array(plan.env.iter().map(|(name, value)| format!("{name}={value}")))?;
    // Not `execvp`, which hands a file that it cannot run to a shell and so turns a failed start into an exit.
    // SAFETY: both arrays hold C strings and end with a null pointer.
    unsafe { libc::execve(file.as_ptr(), args.as_ptr(), env.as_ptr()) };
    Err(io::Error::last_os_error())
}

fn restore_default(signal: c_int) {
    // glibc's `posix_spawn` leaves its own two signals ignored, and its `signal` refuses to touch them.
    #[cfg(target_os = "linux")]
    // SAFETY: the kernel's `sigaction` is at most four words, and all zeroes mean the default.
    unsafe {
        libc::syscall(libc::SYS_rt_sigaction, signal, [0usize; 4].as_ptr(), ptr::null::<u8>(), size_of::<u64>())
    };
    #[cfg(not(target_os = "linux"))]
    // SAFETY: the default runs none of our code.
    unsafe {
        libc::signal(signal, libc::SIG_DFL)
    };
}

fn change_user(&Plan { uid, gid, .. }: &Plan) -> io::Result<()> {
    // SAFETY: these take plain numbers, and an empty list.
    let refused = unsafe {
        if uid.is_some() || gid.is_some() {
            // Only root may, and only root's groups are a danger.
            libc::setgroups(0, ptr::null());
        }
        gid.is_some_and(|gid| libc::setgid(gid) != 0) || uid.is_some_and(|uid| libc::setuid(uid) != 0)
    };
    if refused { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Leaks the strings: the process is about to be replaced, or to exit.
fn c_array(strings: impl Iterator<Item = String>) -> io::Result<Vec<*const c_char>> {
    strings.map(|string| Ok(CString::new(string)?.into_raw().cast_const())).chain([Ok(ptr::null())]).collect()
}
