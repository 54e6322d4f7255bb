//! From the name that an app gives its daemon to the place where that daemon listens.

use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::platform;
use crate::error::{Failure, bad_argument};
use crate::spec::{Host, Name};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// What a caller says: one of the two.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub name: Option<Name>,
    pub socket: Option<Name>,
}

/// The absolute path of a socket, or the name of a pipe.
#[derive(Clone)]
pub struct Address(pub(super) PathBuf);

impl Address {
    pub fn resolve(target: Target, host: &Host) -> Result<Self, Failure> {
        let absolute = |path: &str| match &host.cwd {
            _ if Path::new(path).is_absolute() => Ok(PathBuf::from(path)),
            Some(cwd) => Ok(Path::new(cwd).join(path)),
            None => Err(Failure::new("ENOENT", format!("The working directory is gone, and {path} is relative to it"))),
        };
        let path = match (target.name, target.socket) {
            (None, Some(Name(socket))) => absolute(&socket)?,
            (Some(Name(name)), None) => {
                let folder = host.variable("PTYVISOR_SOCKET_DIR").filter(|folder| !folder.is_empty());
                let folder = folder.map_or_else(|| Ok(platform::default_folder()), absolute)?;
                folder.join(format!("{}.sock", escape(&name)))
            }
            _ => return Err(bad_argument("daemon", "give either a name or a socket")),
        };
        platform::endpoint(path).map(Self)
    }

    pub(super) fn failure(&self, code: &str, what: impl fmt::Display) -> Failure {
        Failure::new(code, format!("The daemon at {self} {what}")).at(self.to_string())
    }

    /// `what` is such as "Cannot listen on".
    pub(super) fn io_failure(&self, what: &str, error: &std::io::Error) -> Failure {
        Failure::io(format_args!("{what} {self}"), error).at(self.to_string())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}

/// Any text as one part of a path. Different texts stay different.
pub(super) fn escape(text: &str) -> impl fmt::Display {
    utf8_percent_encode(text, ESCAPED)
}
