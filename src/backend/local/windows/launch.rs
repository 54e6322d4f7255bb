//! From what was asked for to what `CreateProcess` takes, and saying why it gave no process.

use std::collections::BTreeMap;
use std::path::{self, Path};
use std::{fs, io};

use windows_sys::Win32::Foundation::{
    ERROR_BAD_EXE_FORMAT, ERROR_COMMITMENT_LIMIT, ERROR_DIRECTORY, ERROR_ELEVATION_REQUIRED,
    ERROR_EXE_MACHINE_TYPE_MISMATCH, ERROR_FILENAME_EXCED_RANGE, ERROR_NO_SYSTEM_RESOURCES, ERROR_NOT_ENOUGH_MEMORY,
    ERROR_SHARING_VIOLATION,
};

use super::command_line::{self, Arguments, PERCENT_VARIABLE};
use super::lookup::{self, Search};
use super::system;
use crate::backend::local::Program;
use crate::error::Failure;
use crate::spec::Host;

pub fn default_shell(host: &Host) -> String {
    let named = host.variables().find(|(name, value)| name.eq_ignore_ascii_case("ComSpec") && !value.is_empty());
    named.map_or_else(cmd, |(_, shell)| shell.into())
}

fn cmd() -> String {
    text(&system::root().join(r"System32\cmd.exe"))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub struct Launch {
    /// What the command names.
    file: String,
    /// `file`, or what interprets it.
    pub executable: String,
    pub command_line: String,
    pub cwd: String,
    /// `NAME=value` entries in order, each ended by a NUL.
    pub env: String,
}

impl Launch {
    pub fn new(Program { command, args, env, cwd, node_pty, .. }: &Program) -> Result<Self, Failure> {
        let cwd = folder(cwd).map_err(|error| refusal(&format!("Cannot use {cwd} as the cwd"), &error).at(cwd))?;
        let mut env = Variables(env.iter().map(|(name, value)| Variables::entry(name, value)).collect());
        // Without it no program can open a socket, and many cannot start.
        env.set_unless_set("SystemRoot", &text(&system::root()));
        let system_folder = text(&system::root().join("System32"));
        let find_in = |path| find(command, Search { cwd: Path::new(&cwd), path, pathext: env.get("PATHEXT") });
        // node-pty searches the host's PATH, so its callers need not give one.
        let of_host = std::env::var("PATH").ok().filter(|_| node_pty.is_used());
        let file = find_in(env.get("PATH").unwrap_or(&system_folder))
            .or_else(|failure| of_host.as_deref().map_or(Err(failure), find_in))?;
        let args = node_pty.command_line.as_ref().map_or(Arguments::List(args), |line| Arguments::Line(&line.0));

        let (executable, command_line) = if lookup::is_batch_file(&file) {
            if cwd.starts_with(r"\\") {
                let message = format!("Cannot run the batch file {file} in {cwd}: cmd.exe needs a cwd on a drive");
                return Err(Failure::new("EINVAL", message).at(cwd));
            }
            let line = command_line::for_batch_file(&cmd(), &file, args)?;
            if line.contains('%') {
                env.0.extend([Variables::entry(PERCENT_VARIABLE.0, PERCENT_VARIABLE.1)]);
            }
            (cmd(), line)
        } else {
            (file.clone(), command_line::for_program(&file, args)?)
        };
        let env = env.0.into_values().map(|(name, value)| format!("{name}={value}\0")).collect();
        Ok(Self { file, executable, command_line, cwd, env })
    }

    pub fn refusal(&self, error: &io::Error) -> Failure {
        // The folder exists, so it is one that Windows gives no process: its path is too long.
        if error.raw_os_error() == Some(ERROR_DIRECTORY as i32) {
            return refusal(&format!("Cannot use {} as the cwd", self.cwd), error).at(&self.cwd);
        }
        refusal(&format!("Cannot run {}", self.file), error).at(&self.file)
    }
}

/// By their names in capitals, which is how Windows compares them and wants them sorted.
struct Variables(BTreeMap<String, (String, String)>);

impl Variables {
    fn entry(name: &str, value: &str) -> (String, (String, String)) {
        (name.to_uppercase(), (name.into(), value.into()))
    }

    fn get(&self, capitals: &str) -> Option<&str> {
        self.0.get(capitals).map(|(_, value)| value.as_str())
    }

    fn set_unless_set(&mut self, name: &str, value: &str) {
        let (key, variable) = Self::entry(name, value);
        self.0.entry(key).or_insert(variable);
    }
}

fn folder(cwd: &str) -> io::Result<String> {
    match fs::metadata(cwd)?.is_dir() {
        true => Ok(text(&path::absolute(cwd)?)),
        false => Err(io::ErrorKind::NotADirectory.into()),
    }
}

fn find(command: &str, search: Search) -> Result<String, Failure> {
    // In its full form, with backslashes: `cmd` takes a slash in a name for an option.
    let found = search.find(command, Path::is_file).and_then(|file| path::absolute(file).ok());
    found.as_deref().map(text).ok_or_else(|| {
        let place = if lookup::is_path(command) { "" } else { " in PATH" };
        Failure::new("ENOENT", format!("Cannot find the command {command}{place}")).at(command)
    })
}

/// With the code that the same fault has on other systems.
pub fn refusal(what: &str, error: &io::Error) -> Failure {
    let failure = Failure::io(what, error);
    let code = match error.raw_os_error().unwrap_or_default() as u32 {
        ERROR_BAD_EXE_FORMAT | ERROR_EXE_MACHINE_TYPE_MISMATCH => "ENOEXEC",
        ERROR_ELEVATION_REQUIRED => "EACCES",
        ERROR_DIRECTORY => "ENOTDIR",
        ERROR_FILENAME_EXCED_RANGE => "ENAMETOOLONG",
        ERROR_SHARING_VIOLATION => "EBUSY",
        ERROR_NOT_ENOUGH_MEMORY | ERROR_COMMITMENT_LIMIT | ERROR_NO_SYSTEM_RESOURCES => "ENOMEM",
        _ => return failure,
    };
    Failure { code: code.into(), ..failure }
}
