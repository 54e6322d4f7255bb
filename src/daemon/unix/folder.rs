//! The folder of a socket. Whoever can write to it can put a socket of their own in the daemon's place.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::process::geteuid;

use crate::daemon::Address;
use crate::error::Failure;

/// Not under `XDG_RUNTIME_DIR` or `TMPDIR`: those differ between a desktop, ssh and cron, and go at logout.
pub fn default_folder() -> PathBuf {
    format!("/tmp/ptyvisor-{}", geteuid().as_raw()).into()
}

fn folder_of(address: &Address) -> &Path {
    address.0.parent().unwrap_or(&address.0)
}

/// `None` if there is no such folder. Fails if it is not this user's alone.
pub fn open(address: &Address) -> Result<Option<File>, Failure> {
    let path = folder_of(address);
    let refuse = |why: String| {
        let message = format!("{} cannot hold a daemon's socket, because {why}", path.display());
        Err(Failure::new("EACCES", message).at(path.to_string_lossy()))
    };
    // The owner of a link decides where it leads.
    for found in [path.symlink_metadata(), path.metadata()] {
        let found = match found {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            found => found.map_err(|error| cannot_use(path, &error))?,
        };
        if found.uid() != geteuid().as_raw() {
            return refuse(format!("it belongs to another user (uid {})", found.uid()));
        }
        if found.is_dir() && found.mode() & 0o022 != 0 {
            return refuse(format!("others may write to it (mode {:o})", found.mode() & 0o7777));
        }
    }
    let folder = rustix::fs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
    folder.map(|folder| Some(folder.into())).map_err(|errno| cannot_use(path, &errno.into()))
}

pub fn create(address: &Address) -> Result<File, Failure> {
    let path = folder_of(address);
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(|error| cannot_use(path, &error))?;
    open(address)?.ok_or_else(|| cannot_use(path, &ErrorKind::NotFound.into()))
}

fn cannot_use(path: &Path, error: &io::Error) -> Failure {
    Failure::io(format_args!("Cannot use {} for a daemon's socket", path.display()), error).at(path.to_string_lossy())
}
