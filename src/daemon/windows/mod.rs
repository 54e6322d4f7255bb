//! A named pipe that only its user can open.

mod process;
mod user;

use std::io::{self, ErrorKind};
use std::mem;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use process::{launch, leave_parent, prepare_process};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use user::OnlyThisUser;
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_PIPE_BUSY};

use super::Address;
use super::address::escape;
use super::wire::Stream;
use crate::error::Failure;
use crate::supervisor::runtime;

const PIPES: &str = r"\\.\pipe\";
const LONGEST_NAME: usize = 256;
const PIPE_BUFFER: u32 = 1 << 20;
const BUSY_PAUSE: Duration = Duration::from_millis(10);

/// Pipes have no folders, so a named daemon's path is its name alone.
pub fn default_folder() -> PathBuf {
    PathBuf::new()
}

/// A path that is no pipe's stands for a pipe named after it and the user, so one path serves on every system.
pub fn endpoint(path: PathBuf) -> Result<PathBuf, Failure> {
    let mut name = path.to_string_lossy().replace('/', r"\");
    if !name.to_lowercase().starts_with(PIPES) {
        let user = user::current().map_err(|error| Failure::io("Cannot tell who this user is", &error))?;
        name = format!("{PIPES}ptyvisor-{user}-{}", escape(&name.to_lowercase()));
    }
    match name.encode_utf16().count() {
        ..=LONGEST_NAME => Ok(name.into()),
        _ => Err(Failure::new("ENAMETOOLONG", format!("The pipe's name is too long for this system: {name}")).at(name)),
    }
}

/// `None` if nothing listens there.
pub async fn dial(address: &Address) -> Result<Option<Stream>, Failure> {
    let cannot = |error| address.io_failure("Cannot connect to", &error);
    loop {
        match ClientOptions::new().open(&address.0) {
            // Anyone may make a pipe of any name, and a client hands over its environment.
            Ok(pipe) => return user::require_owned(pipe.as_raw_handle()).map(|()| Some(stream(pipe))).map_err(cannot),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) if is(&error, ERROR_PIPE_BUSY) => tokio::time::sleep(BUSY_PAUSE).await,
            Err(error) => return Err(cannot(error)),
        }
    }
}

fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}

fn stream(pipe: impl AsyncRead + AsyncWrite + Send + 'static) -> Stream {
    let (reading, writing) = tokio::io::split(pipe);
    Stream { reading: Box::new(reading), writing: Box::new(writing), peer_pid: None }
}

/// A pipe goes with its process, so none is ever stale.
pub struct Listener {
    name: PathBuf,
    next: NamedPipeServer,
}

/// `None` if something listens there already.
pub fn claim(address: &Address) -> Result<Option<Listener>, Failure> {
    let first = runtime::io().and_then(|runtime| {
        let _in_runtime = runtime.enter();
        instance(&address.0, true)
    });
    match first {
        Ok(next) => Ok(Some(Listener { name: address.0.clone(), next })),
        Err(error) if is(&error, ERROR_ACCESS_DENIED) => Ok(None),
        Err(error) => Err(address.io_failure("Cannot listen on", &error)),
    }
}

fn instance(name: &Path, first: bool) -> io::Result<NamedPipeServer> {
    let only_this_user = OnlyThisUser::new()?;
    let mut attributes = only_this_user.attributes();
    let mut options = ServerOptions::new();
    options.first_pipe_instance(first).reject_remote_clients(true).out_buffer_size(PIPE_BUFFER);
    // SAFETY: the attributes, and the descriptor that they point to, outlive the call.
    unsafe { options.create_with_security_attributes_raw(name, (&raw mut attributes).cast()) }
}

impl Listener {
    pub fn listen(self) -> io::Result<Self> {
        Ok(self)
    }

    pub async fn accept(&mut self) -> io::Result<Stream> {
        let connected = self.next.connect().await;
        // The next instance comes first, so that the name is never free for another to take.
        let pipe = mem::replace(&mut self.next, instance(&self.name, false)?);
        connected.map(|()| stream(pipe))
    }
}
