//! What a caller asks for. Anything that deserializes is valid.

mod remote;
mod values;

use std::collections::BTreeMap;
use std::time::Duration;

pub use remote::{Ssh, Tmux};
use serde::de::{Error, Unexpected};
use serde::{Deserialize, Deserializer, Serialize};
use serde_untagged::UntaggedEnumVisitor;
pub use values::{Cells, Count, Integer, LARGEST_SIDE, Millis, Name, Rgb, SessionId, SignalName, Text, VariableName};

/// Every field is optional, because JavaScript callers write `undefined` for "the default".
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Spec {
    pub command: Option<Name>,
    pub args: Option<Vec<Text>>,
    pub cwd: Option<Name>,
    pub env: Option<Variables>,
    pub resume: Option<Launch>,
    pub restart: Option<Restart>,
    pub cols: Option<Cells>,
    pub rows: Option<Cells>,
    pub base_env: Option<BaseEnv>,
    pub raw: Option<bool>,
    pub grace_ms: Option<Millis>,
    pub descendants: Option<Descendants>,
    pub unviewed_timeout_ms: Option<Millis>,
    pub screen: Option<ScreenOption>,
    pub ssh: Option<Ssh>,
    pub tmux: Option<Tmux>,
    /// The client makes the terminals.
    pub backend: Option<bool>,
    pub node_pty: Option<NodePty>,
    /// JSON that only clients read.
    pub metadata: Option<String>,
}

impl Spec {
    pub fn launch(&self, mode: Mode) -> Launch {
        let Self { command, args, cwd, env, resume, .. } = self.clone();
        let launch = Launch { command, args, cwd, env };
        match (mode, resume) {
            (Mode::Resume, Some(resume)) => resume.over(launch),
            _ => launch,
        }
    }

    /// The size asked for, with what is left out taken from `current`.
    pub fn size(&self, current: Size) -> Size {
        let pick = |asked: Option<Cells>, current| asked.map_or(current, |cells| cells.0 as u16);
        Size { cols: pick(self.cols, current.cols), rows: pick(self.rows, current.rows) }
    }

    pub fn policy(&self) -> Option<RestartPolicy> {
        self.restart.and_then(|restart| restart.0)
    }

    pub fn grace(&self) -> Duration {
        self.grace_ms.unwrap_or(Millis(2000)).into()
    }

    pub fn screen(&self) -> Option<ScreenSpec> {
        self.screen.map_or(Some(ScreenSpec::default()), |option| option.0)
    }
}

/// What node-pty's options can ask of a local process, and a spec of our own cannot.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NodePty {
    pub uid: Option<Integer<0, { u32::MAX - 1 }>>,
    pub gid: Option<Integer<0, { u32::MAX - 1 }>>,
    /// `false` leaves IUTF8 off.
    pub utf8: Option<bool>,
    /// On Windows, follows the command as it is, in place of `args`.
    pub command_line: Option<Text>,
}

impl NodePty {
    /// `ptyvisor/node-pty` always gives `utf8`.
    pub fn is_used(&self) -> bool {
        self.utf8.is_some()
    }
}

/// `None` removes a variable.
pub type Variables = BTreeMap<VariableName, Option<Text>>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    pub command: Option<Name>,
    pub args: Option<Vec<Text>>,
    pub cwd: Option<Name>,
    pub env: Option<Variables>,
}

impl Launch {
    /// Variables merge; the other fields replace.
    pub fn over(self, base: Self) -> Self {
        Self {
            command: self.command.or(base.command),
            args: self.args.or(base.args),
            cwd: self.cwd.or(base.cwd),
            env: Some(base.env.into_iter().chain(self.env).flatten().collect()),
        }
    }
}

/// The surroundings of the process that opened a session, which its programs inherit.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Host {
    /// Absent when that directory has been deleted.
    pub cwd: Option<String>,
    /// `NAME=value` entries, each ended by a NUL. One string crosses from JavaScript far faster than an object.
    pub env: String,
}

impl Host {
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.env.split('\0').filter_map(|entry| entry.split_once('=')).filter(|(name, _)| !name.is_empty())
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables().find_map(|(candidate, value)| (candidate == name).then_some(value))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Fresh,
    Resume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Default for Size {
    fn default() -> Self {
        Self { cols: 80, rows: 24 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Descendants {
    End,
    Keep,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum BaseEnv {
    Inherit,
    Login,
    #[serde(untagged)]
    Only(Vec<VariableName>),
}

impl<'de> Deserialize<'de> for BaseEnv {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .string(|name| match name {
                "inherit" => Ok(Self::Inherit),
                "login" => Ok(Self::Login),
                _ => Err(Error::unknown_variant(name, &["inherit", "login"])),
            })
            .seq(|names| names.deserialize().map(Self::Only))
            .deserialize(deserializer)
    }
}

/// A policy, its `when` alone, or `'never'`.
#[derive(Clone, Copy, Serialize)]
#[serde(transparent)]
pub struct Restart(pub Option<RestartPolicy>);

impl<'de> Deserialize<'de> for Restart {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .string(|name| match name {
                "never" => Ok(Self(None)),
                "on-failure" => Ok(Self(Some(When::OnFailure.into()))),
                "always" => Ok(Self(Some(When::Always.into()))),
                _ => Err(Error::unknown_variant(name, &["never", "on-failure", "always"])),
            })
            .map(|policy| policy.deserialize().map(Some).map(Self))
            .deserialize(deserializer)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RestartPolicy {
    pub when: When,
    pub delay_ms: Option<Millis>,
    pub stable_ms: Option<Millis>,
    pub attempts: Option<Count>,
    pub fresh_fallback: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    OnFailure,
    Always,
}

impl From<When> for RestartPolicy {
    fn from(when: When) -> Self {
        Self { when, delay_ms: None, stable_ms: None, attempts: None, fresh_fallback: None }
    }
}

/// A screen's settings, or `false` for none.
#[derive(Clone, Copy)]
pub struct ScreenOption(pub Option<ScreenSpec>);

impl Serialize for ScreenOption {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Some(screen) => screen.serialize(serializer),
            None => serializer.serialize_bool(false),
        }
    }
}

impl<'de> Deserialize<'de> for ScreenOption {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const EXPECTED: &str = "false or an object";
        UntaggedEnumVisitor::new()
            .expecting(EXPECTED)
            .bool(|on| if on { Err(Error::invalid_type(Unexpected::Bool(on), &EXPECTED)) } else { Ok(Self(None)) })
            .map(|screen| screen.deserialize().map(Some).map(Self))
            .deserialize(deserializer)
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScreenSpec {
    pub scrollback: Option<Integer<0, 100_000>>,
    pub answer_queries: Option<bool>,
    pub colors: Option<Colors>,
}

impl ScreenSpec {
    pub fn scrollback(&self) -> usize {
        self.scrollback.map_or(1000, |lines| lines.0 as usize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Colors {
    pub foreground: Rgb,
    pub background: Rgb,
}
