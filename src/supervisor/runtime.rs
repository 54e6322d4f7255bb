//! The threads that all supervisors of a process share. Each starts on first use, and sleeps when idle.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;
use std::{future, io, thread};

use tokio::runtime::{Builder, Handle, Runtime};

const MOST_PARSERS: usize = 4;

/// One thread runs every session's task. Its one helper makes the calls that block, such as `posix_spawn`.
pub fn io() -> io::Result<Handle> {
    static IO: Mutex<Option<Handle>> = Mutex::new(None);
    let mut shared = IO.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(handle) = &*shared {
        return Ok(handle.clone());
    }
    start_logging();
    let runtime = Builder::new_current_thread()
        .enable_all()
        // A flood always has a read to do, and must not keep a keystroke's echo waiting.
        .event_interval(16)
        .max_blocking_threads(1)
        .thread_keep_alive(Duration::from_secs(u32::MAX.into()))
        .thread_name("ptyvisor-spawn")
        .build()?;
    let handle = runtime.handle().clone();
    thread::Builder::new().name("ptyvisor-io".into()).spawn(move || runtime.block_on(future::pending::<()>()))?;
    Ok(shared.insert(handle).clone())
}

/// Where screens parse floods, apart from the I/O thread. Absent if the system has no threads to give.
pub fn parsers() -> Option<&'static Runtime> {
    static PARSERS: OnceLock<Option<Runtime>> = OnceLock::new();
    let build = || {
        // One core is left for the I/O thread and JavaScript's, or an echo waits out a parser's time slice.
        let threads = (thread::available_parallelism().map_or(1, usize::from) - 1).clamp(1, MOST_PARSERS);
        Builder::new_multi_thread().worker_threads(threads).thread_name("ptyvisor-screen").build().ok()
    };
    PARSERS.get_or_init(|| std::panic::catch_unwind(build).ok()?).as_ref()
}

fn start_logging() {
    if let Some(level) = std::env::var("PTYVISOR_LOG").ok().and_then(|name| name.parse::<tracing::Level>().ok()) {
        let _ = tracing_subscriber::fmt().with_max_level(level).with_writer(io::stderr).try_init();
    }
}
