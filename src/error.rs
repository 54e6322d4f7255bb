//! What can go wrong, in the shape that JavaScript's errors have.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

/// Why a start gave no process, or why a call could not be answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

impl Failure {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), path: None }
    }

    pub fn aborted() -> Self {
        Self::new("ABORT_ERR", "The start was cancelled")
    }

    /// `what` says what could not be done, such as "Cannot open a terminal".
    pub fn io(what: impl Display, error: &io::Error) -> Self {
        Self::new(&errno_name(error), format!("{what}: {error}"))
    }

    pub fn at(self, path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), ..self }
    }
}

fn errno_name(error: &io::Error) -> String {
    #[cfg(unix)]
    if let Some(errno) = error.raw_os_error() {
        return format!("{:?}", nix::errno::Errno::from_raw(errno));
    }
    match error.kind() {
        io::ErrorKind::NotFound => "ENOENT",
        io::ErrorKind::PermissionDenied => "EACCES",
        io::ErrorKind::NotADirectory => "ENOTDIR",
        io::ErrorKind::InvalidInput => "EINVAL",
        io::ErrorKind::TimedOut => "ETIMEDOUT",
        _ => "EIO",
    }
    .into()
}

/// Why a value of the right type was refused.
#[derive(Debug, thiserror::Error)]
pub enum Invalid {
    #[error("{0}")]
    Value(&'static str),
    #[error("{OUT_OF_RANGE}: it must be {0}")]
    Range(String),
    #[error("{UNKNOWN_SIGNAL} {0:?}")]
    UnknownSignal(String),
}

const OUT_OF_RANGE: &str = "out of range";
const UNKNOWN_SIGNAL: &str = "unknown signal";

/// A refused argument, with Node's code for the kind of mistake. Serde hands on only the text of an error.
pub fn bad_argument(field: &str, reason: &str) -> Failure {
    let code = match reason {
        _ if reason.starts_with(OUT_OF_RANGE) => "ERR_OUT_OF_RANGE",
        _ if reason.starts_with(UNKNOWN_SIGNAL) => "ERR_UNKNOWN_SIGNAL",
        _ if ["invalid type", "missing field"].iter().any(|start| reason.starts_with(start))
            || reason.contains("could not") =>
        {
            "ERR_INVALID_ARG_TYPE"
        }
        _ => "ERR_INVALID_ARG_VALUE",
    };
    let in_javascript_terms = [
        ("unknown field", "unknown option"),
        // Only `ptyvisor/node-pty` has a use for it.
        ("`nodePty`, ", ""),
        ("unknown variant", "unknown value"),
        ("unit value", "null or undefined"),
        ("expected f64", "expected a number"),
        ("expected a sequence", "expected an array"),
        ("expected a map", "expected an object"),
        ("expected struct", "expected an object of type"),
    ];
    let reason = in_javascript_terms.iter().fold(reason.to_owned(), |reason, (from, to)| reason.replace(from, to));
    // Both may quote the caller's text, of any length. N-API cannot throw a message with a NUL in it.
    Failure::new(code, format!("Invalid \"{field:.200}\": {reason:.500}").replace('\0', "\\0"))
}
