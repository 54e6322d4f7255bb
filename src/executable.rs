//! Running the executables that ship beside the addon.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

const KEEPER: &str = "ptyvisor-keeper";
#[cfg(target_os = "linux")]
static PINNED: std::sync::OnceLock<std::fs::File> = std::sync::OnceLock::new();

/// A daemon outlives its app's updates, and a newer keeper, or none, is of no use to it. So it holds on to its own.
#[cfg(target_os = "linux")]
pub fn pin_keeper(binaries: &Path) {
    let _ = std::fs::File::open(binaries.join(KEEPER)).map(|file| PINNED.set(file));
}

pub fn keeper(binaries: &Path) -> PathBuf {
    let file = binaries.join(KEEPER);
    #[cfg(target_os = "linux")]
    if let Some(pinned) = PINNED.get() {
        use std::os::{fd::AsRawFd, unix::fs::MetadataExt};
        let identity = |file: std::fs::Metadata| (file.dev(), file.ino());
        if pinned.metadata().map(identity).ok() != file.metadata().map(identity).ok() {
            return format!("/proc/self/fd/{}", pinned.as_raw_fd()).into();
        }
    }
    file
}

/// Gives the file its executable bit back if need be: packagers and archives often drop it.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let spawned = command.spawn();
    if spawned.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
        && std::fs::set_permissions(command.get_program(), std::os::unix::fs::PermissionsExt::from_mode(0o755)).is_ok()
    {
        return command.spawn();
    }
    spawned
}
