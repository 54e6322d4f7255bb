//! The variables and the directory that a program starts with.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::Failure;
use crate::spec::{BaseEnv, Host, Launch, Spec};

const TERMINAL: [(&str, &str); 2] = [("TERM", "xterm-256color"), ("COLORTERM", "truecolor")];

pub fn working_directory(launch: &Launch, host: &Host) -> Result<String, Failure> {
    match (&launch.cwd, &host.cwd) {
        (Some(cwd), _) if Path::new(&cwd.0).is_absolute() => Ok(cwd.0.clone()),
        (Some(cwd), Some(base)) => Ok(Path::new(base).join(&cwd.0).to_string_lossy().into_owned()),
        (None, Some(base)) => Ok(base.clone()),
        (_, None) => Err(Failure::new("ENOENT", "This process's working directory is gone: give an absolute cwd")),
    }
}

pub fn variables(spec: &Spec, launch: &Launch, host: &Host) -> Vec<(String, String)> {
    let inherits = |name: &str| match &spec.base_env {
        Some(BaseEnv::Only(names)) => names.iter().any(|wanted| key(&wanted.0) == key(name)),
        _ => !describes_the_host(name),
    };
    let cwd = working_directory(launch, host).unwrap_or_default();
    let mut variables: BTreeMap<_, _> = host
        .variables()
        .filter(|(name, _)| inherits(name))
        .map(|(name, value)| (name, if name == "PWD" { cwd.as_str() } else { value }))
        .chain(TERMINAL)
        .map(|(name, value)| (key(name), (name.to_owned(), value.to_owned())))
        .collect();
    // `{ ...process.env, PATH }` also holds the host's `Path` on Windows. As in Node, the name that sorts first wins.
    for (name, value) in launch.env.iter().flatten().rev() {
        match value {
            Some(value) => variables.insert(key(&name.0), (name.0.clone(), value.0.clone())),
            None => variables.remove(&key(&name.0)),
        };
    }
    variables.into_values().collect()
}

/// What a program gets when its spec says nothing.
pub fn inherited(host: &Host) -> Vec<(String, String)> {
    variables(&Spec::default(), &Launch::default(), host)
}

/// What is laid over another machine's own variables. `None` removes one.
pub fn changes(launch: &Launch) -> BTreeMap<String, Option<String>> {
    let asked = launch.env.iter().flatten().map(|(name, value)| (name.0.clone(), value.clone().map(|value| value.0)));
    TERMINAL.into_iter().map(|(name, value)| (name.into(), Some(value.into()))).chain(asked).collect()
}

/// Whether sh can hold a variable of this name.
pub fn is_shell_name(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// These are about the host's runtime or the host's terminal, and would mislead a program in ours.
fn describes_the_host(name: &str) -> bool {
    name.starts_with("ELECTRON_") || ["TMUX", "TMUX_PANE", "COLUMNS", "LINES"].contains(&name)
}

/// On Windows `Path` and `PATH` are one variable.
fn key(name: &str) -> String {
    if cfg!(windows) { name.to_uppercase() } else { name.to_owned() }
}
