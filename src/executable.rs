//! Running the executables that ship beside the addon.

use std::io;
use std::process::{Child, Command};

/// Gives the file its executable bit back if need be: packagers and archives often drop it.
pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let spawned = command.spawn();
    #[cfg(unix)]
    if spawned.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
        && std::fs::set_permissions(command.get_program(), std::os::unix::fs::PermissionsExt::from_mode(0o755)).is_ok()
    {
        return command.spawn();
    }
    spawned
}
