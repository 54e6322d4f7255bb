//! A pipe each way. Our ends are overlapped, so that the I/O thread serves them; the far ends block, as consoles
//! and programs expect. Anonymous pipes cannot be overlapped, so these have names.

use std::fs::File;
use std::future::poll_fn;
use std::hash::{BuildHasher, RandomState};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::{io, ptr};

use tokio::io::AsyncWrite;
use tokio::net::windows::named_pipe::{NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::{GENERIC_READ, GENERIC_WRITE};
use windows_sys::Win32::Storage::FileSystem::{FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;

const READ_SIZE: usize = 16 * 1024;
/// A write is copied and counts as done at once, so a large one would escape the limit on queued input.
const WRITE_SIZE: usize = 16 * 1024;

pub struct Input(NamedPipeServer);

/// Holds no pipe once that has ended.
pub struct Output(Option<NamedPipeServer>);

pub struct FarEnds {
    pub input: File,
    pub output: File,
}

pub async fn open() -> io::Result<(Input, Output, FarEnds)> {
    // Runtimes ask about a pipe and set its mode, whichever way it goes.
    let (to, input) = pipe(ServerOptions::new().access_inbound(false), GENERIC_READ | FILE_WRITE_ATTRIBUTES).await?;
    let (from, output) =
        pipe(ServerOptions::new().access_outbound(false), GENERIC_WRITE | FILE_READ_ATTRIBUTES).await?;
    Ok((Input(to), Output(Some(from)), FarEnds { input, output }))
}

async fn pipe(options: &mut ServerOptions, far_access: u32) -> io::Result<(NamedPipeServer, File)> {
    let name = format!(r"\\.\pipe\ptyvisor-{}-{:016x}", std::process::id(), RandomState::new().hash_one(()));
    // With a single instance, a stranger who took the name or connected first makes this fail, and learns nothing.
    let ours = options.first_pipe_instance(true).max_instances(1).create(&name)?;
    let far = File::options().access_mode(far_access).open(&name)?;
    ours.connect().await?;
    Ok((ours, far))
}

impl Input {
    /// Input that can never arrive is taken and dropped.
    pub fn poll_write(&mut self, cx: &mut Context, input: &[u8]) -> Poll<usize> {
        let part = &input[..input.len().min(WRITE_SIZE)];
        Pin::new(&mut self.0).poll_write(cx, part).map(|written| written.unwrap_or(input.len()))
    }
}

impl Output {
    /// Appends one read's worth. False at the end.
    pub fn poll_read(&mut self, cx: &mut Context, output: &mut Vec<u8>) -> Poll<bool> {
        while let Some(pipe) = &self.0 {
            let readiness = ready!(pipe.poll_read_ready(cx));
            output.reserve(READ_SIZE);
            match readiness.and_then(|()| pipe.try_read_buf(output)) {
                Ok(1..) => return Poll::Ready(true),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Ok(0) if is_open(pipe) => {}
                Ok(0) | Err(_) => self.0 = None,
            }
        }
        Poll::Ready(false)
    }

    /// Reads to the end and keeps nothing.
    pub async fn discard(mut self) {
        while poll_fn(|cx| self.poll_read(cx, &mut Vec::new())).await {}
    }
}

/// A write of nothing may be read as nothing, just as the end is.
fn is_open(pipe: &NamedPipeServer) -> bool {
    let nowhere = ptr::null_mut();
    // SAFETY: the handle is open, and the call is asked to store nothing.
    unsafe { PeekNamedPipe(pipe.as_raw_handle(), ptr::null_mut(), 0, nowhere, nowhere, nowhere) != 0 }
}
