//! A Unix socket in a folder that only its user can change.

mod folder;
mod process;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::{self, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

pub use folder::default_folder;
pub use process::{launch, leave_parent, prepare_process};
use rustix::fs::Mode;
use rustix::net::sockopt::set_socket_send_buffer_size;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};
use rustix::process::{geteuid, umask};
use tokio::net::{UnixListener, UnixStream};

use super::Address;
use super::wire::Stream;
use crate::error::Failure;

/// A whole batch of output in one write, where the system allows. macOS starts at 8 KiB.
const SEND_BUFFER: usize = 1 << 20;
const QUEUE_PAUSE: Duration = Duration::from_millis(10);

pub fn endpoint(path: PathBuf) -> Result<PathBuf, Failure> {
    let (shown, length) = (path.display(), path.as_os_str().len());
    let too_long = || format!("The socket's path is too long for this system, at {length} bytes: {shown}");
    SocketAddr::from_pathname(&path).map_err(|_| Failure::new("ENAMETOOLONG", too_long()).at(shown.to_string()))?;
    Ok(path)
}

/// `None` if nothing listens there.
pub async fn dial(address: &Address) -> Result<Option<Stream>, Failure> {
    if folder::open(address)?.is_none() || socket_file(address)?.is_none() {
        return Ok(None);
    }
    loop {
        match UnixStream::connect(&address.0).await.and_then(admit) {
            Ok(stream) => return Ok(Some(stream)),
            // On macOS, asking who the peer is fails so if the daemon has just left.
            Err(error) if is_vacant(&error) || error.kind() == ErrorKind::NotConnected => return Ok(None),
            // More clients are waiting than its queue holds.
            Err(error) if error.kind() == ErrorKind::WouldBlock => tokio::time::sleep(QUEUE_PAUSE).await,
            Err(error) => return Err(address.io_failure("Cannot connect to", &error)),
        }
    }
}

fn is_vacant(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset)
}

/// Both ends check: a client hands over its environment, and a daemon runs what it is told to.
fn admit(stream: UnixStream) -> io::Result<Stream> {
    let peer = stream.peer_cred()?;
    if peer.uid() != geteuid().as_raw() {
        let reason = format!("the other end belongs to another user (uid {})", peer.uid());
        return Err(io::Error::new(ErrorKind::PermissionDenied, reason));
    }
    let _ = set_socket_send_buffer_size(&stream, SEND_BUFFER);
    let (reading, writing) = stream.into_split();
    Ok(Stream { reading: Box::new(reading), writing: Box::new(writing), peer_pid: peer.pid().map(|pid| pid as u32) })
}

/// Fails if something other than a socket is in its place, which must never be taken for a stale one.
fn socket_file(address: &Address) -> Result<Option<Metadata>, Failure> {
    match fs::symlink_metadata(&address.0) {
        Ok(file) if file.file_type().is_socket() => Ok(Some(file)),
        Ok(_) => Err(Failure::new("ENOTSOCK", format!("{address} exists, and is no socket")).at(address.to_string())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(address.io_failure("Cannot look at", &error)),
    }
}

/// A socket that already takes connections, and has no runtime yet.
pub struct Claim {
    listener: net::UnixListener,
    file: SocketFile,
}

/// `None` if something listens there already.
pub fn claim(address: &Address) -> Result<Option<Claim>, Failure> {
    let cannot = |error| address.io_failure("Cannot listen on", &error);
    // One at a time, or a second daemon could find the socket stale and then remove the first one's new socket.
    let folder: File = folder::create(address)?;
    folder.lock().map_err(cannot)?;
    if socket_file(address)?.is_some() {
        if is_listening(address).map_err(cannot)? {
            return Ok(None);
        }
        fs::remove_file(&address.0).or_else(|error| if is_vacant(&error) { Ok(()) } else { Err(cannot(error)) })?;
    }
    let inherited = umask(Mode::from_raw_mode(0o177));
    let listener = net::UnixListener::bind(&address.0);
    umask(inherited);
    let listener = listener.map_err(cannot)?;
    let inode = fs::symlink_metadata(&address.0).map_err(cannot)?.ino();
    Ok(Some(Claim { listener, file: SocketFile { path: address.0.clone(), inode } }))
}

/// Never waits, not even for a frozen daemon whose queue is full.
fn is_listening(address: &Address) -> io::Result<bool> {
    let probe = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    rustix::io::ioctl_fionbio(&probe, true)?;
    match rustix::net::connect(&probe, &SocketAddrUnix::new(&address.0)?).map_err(io::Error::from) {
        Err(error) if is_vacant(&error) => Ok(false),
        Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
        _ => Ok(true),
    }
}

impl Claim {
    pub fn listen(self) -> io::Result<Listener> {
        self.listener.set_nonblocking(true)?;
        Ok(Listener { _file: self.file, listener: UnixListener::from_std(self.listener)? })
    }
}

pub struct Listener {
    /// Dropped first: while the socket listens, no other daemon replaces its file.
    _file: SocketFile,
    listener: UnixListener,
}

impl Listener {
    pub async fn accept(&mut self) -> io::Result<Stream> {
        loop {
            match admit(self.listener.accept().await?.0) {
                Ok(stream) => return Ok(stream),
                Err(error) => tracing::warn!(%error, "client refused"),
            }
        }
    }
}

struct SocketFile {
    path: PathBuf,
    inode: u64,
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        // If someone removed ours, the one there now is another daemon's.
        if fs::symlink_metadata(&self.path).is_ok_and(|file| file.ino() == self.inode) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
