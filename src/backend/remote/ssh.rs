//! The system's `ssh`: its command lines, and what its failures mean.
//!
//! Signals and `stop` need a second channel, which must not ask for a passphrase again. So they share the session's
//! connection: through the user's control master if one is running, else through one private to this `ssh`. A master
//! that others could come to share is never started, since it would end with the session.

use std::path::PathBuf;
use std::time::Duration;

use memchr::memmem;
use tokio::time::timeout;

use crate::backend::errand::Workplace;
use crate::error::Failure;
use crate::event::Retry;
use crate::spec::Ssh;

/// The exit code for every failure of its own.
pub const FAILED: i64 = 255;
const PATIENCE_FOR_A_QUESTION: Duration = Duration::from_secs(5);

/// A setting as `ssh -G` prints it, and the option that replaces it.
const UNSUITABLE: [(&str, &str); 8] = [
    ("serveraliveinterval 0", "ServerAliveInterval=15"),
    // These hide why a login failed.
    ("loglevel quiet", "LogLevel=ERROR"),
    ("loglevel silent", "LogLevel=ERROR"),
    ("remotecommand ", "RemoteCommand=none"),
    ("sessiontype none", "SessionType=default"),
    ("sessiontype subsystem", "SessionType=default"),
    ("stdinnull yes", "StdinNull=no"),
    ("forkafterauthentication yes", "ForkAfterAuthentication=no"),
];

/// Trying again cannot help, and may get the account locked.
const REFUSALS: [&str; 6] = [
    "Permission denied (",
    "Permission denied, please",
    "Too many authentication failures",
    "Host key verification failed",
    "REMOTE HOST IDENTIFICATION HAS CHANGED",
    "Bad configuration option",
];

#[derive(Clone)]
pub struct Client {
    host: String,
    options: Vec<String>,
    master: Master,
}

#[derive(Clone)]
enum Master {
    Users,
    Private(PathBuf),
    /// Each errand makes a connection of its own.
    Unavailable,
}

impl Client {
    pub async fn configure(ssh: &Ssh, nonce: &str, place: &Workplace) -> Result<Self, Failure> {
        let mut client = Self { host: ssh.host.0.clone(), options: options(ssh), master: Master::Unavailable };
        // A configuration that ssh refuses shows when it connects.
        let settings = client.ask(&["-G"], place).await?.unwrap_or_default().to_lowercase();
        let has = |setting: &str| settings.lines().any(|line| line.starts_with(setting));

        let mut changes: Vec<_> = UNSUITABLE.iter().filter(|(setting, _)| has(setting)).map(|&(_, to)| to).collect();
        // The timeout would also run while a jump host asks for a password.
        if has("connecttimeout none") && !has("proxyjump ") && !has("proxycommand ") {
            changes.push("ConnectTimeout=30");
        }
        client.options.extend(changes.into_iter().map(|option| format!("-o{option}")));

        client.master = match has("controlpath ") && client.ask(&["-O", "check"], place).await?.is_some() {
            true => Master::Users,
            false => private_path(nonce).map_or(Master::Unavailable, Master::Private),
        };
        Ok(client)
    }

    /// What ssh prints, if it succeeds.
    async fn ask(&self, flags: &[&str], place: &Workplace) -> Result<Option<String>, Failure> {
        let mut errand = place.errand(self.argv(flags, None), String::new()).await?;
        let succeeded = timeout(PATIENCE_FOR_A_QUESTION, errand.finish()).await == Ok(true);
        Ok(succeeded.then(|| String::from_utf8_lossy(&errand.output).into_owned()))
    }

    pub fn terminal(&self, command: &str, may_prompt: bool) -> Vec<String> {
        let role = if matches!(self.master, Master::Private(_)) { "-oControlMaster=yes" } else { "-oControlMaster=no" };
        let mut flags = vec!["-tt", "-e", "none", role, "-oControlPersist=no"];
        flags.extend((!may_prompt).then_some("-oBatchMode=yes"));
        self.argv(&flags, Some(command))
    }

    /// Runs the script that it is given as input.
    pub fn errand(&self) -> Vec<String> {
        let quiet = ["-oBatchMode=yes", "-oClearAllForwardings=yes", "-oPermitLocalCommand=no"];
        self.argv(&[&["-T", "-a", "-x", "-oControlMaster=no"], &quiet[..]].concat(), Some("exec /bin/sh"))
    }

    /// Of two values for an option ssh takes the first.
    fn argv(&self, flags: &[&str], command: Option<&str>) -> Vec<String> {
        let mut argv: Vec<String> = ["ssh"].iter().chain(flags).map(|&word| word.into()).collect();
        if let Master::Private(path) = &self.master {
            argv.extend(["-S".into(), path.to_string_lossy().replace('%', "%%")]);
        }
        argv.extend(self.options.iter().cloned());
        argv.extend(["--", &self.host].into_iter().chain(command).map(String::from));
        argv
    }

    /// Whether ssh is known to be past its prompts. A master listens only once it has logged in.
    pub fn is_logged_in(&self) -> bool {
        match &self.master {
            Master::Users => true,
            Master::Private(path) => path.exists(),
            Master::Unavailable => false,
        }
    }

    /// A killed ssh leaves its socket behind.
    pub fn clean_up(&self) {
        if let Master::Private(path) = &self.master {
            let _ = std::fs::remove_file(path);
        }
    }
}

fn options(ssh: &Ssh) -> Vec<String> {
    let flags = [
        ("-F", ssh.config_file.as_ref().map(|file| file.0.clone())),
        ("-i", ssh.identity_file.as_ref().map(|file| file.0.clone())),
        ("-l", ssh.user.as_ref().map(|user| user.0.clone())),
        ("-p", ssh.port.map(|port| port.0.to_string())),
    ];
    let flags = flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten();
    let named =
        ssh.options.iter().flatten().filter_map(|(name, value)| Some(format!("-o{}={}", name.0, value.as_ref()?.0)));
    flags.chain(named).collect()
}

/// Whether an ssh that printed this and never got in is worth another try.
pub fn retry_after(output: &[u8]) -> Retry {
    let refused = REFUSALS.iter().any(|refusal| memmem::find(output, refusal.as_bytes()).is_some());
    if refused { Retry::Never } else { Retry::WhileReconnecting }
}

/// In a folder that only this user can write to. `TMPDIR` is often too long for a socket's address.
#[cfg(unix)]
pub fn private_path(name: &str) -> Option<PathBuf> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    let user = rustix::process::geteuid().as_raw();
    let folder = PathBuf::from(format!("/tmp/ptyvisor-ssh-{user}"));
    let _ = std::fs::DirBuilder::new().mode(0o700).create(&folder);
    let found = folder.symlink_metadata().ok()?;
    (found.is_dir() && found.uid() == user && found.mode() & 0o777 == 0o700).then(|| folder.join(name))
}

/// Windows' OpenSSH cannot share a connection.
#[cfg(not(unix))]
fn private_path(_: &str) -> Option<PathBuf> {
    None
}
