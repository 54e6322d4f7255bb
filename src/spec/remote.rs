//! Where a program runs when it is not simply here: on an ssh host, inside tmux, or both.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::values::{Integer, Name};
use crate::error::Invalid;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Ssh {
    pub host: Operand,
    pub user: Option<Operand>,
    pub port: Option<Integer<1, 65535>>,
    pub identity_file: Option<Name>,
    pub config_file: Option<Name>,
    pub options: Option<BTreeMap<Keyword, Option<Name>>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Tmux {
    pub socket_name: FileName,
}

/// A host or user name. ssh hands these on to a `ProxyCommand`, where a leading dash would make an option.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Name")]
pub struct Operand(pub String);

impl TryFrom<Name> for Operand {
    type Error = Invalid;

    fn try_from(Name(name): Name) -> Result<Self, Invalid> {
        if name.starts_with('-') { Err(Invalid::Value("must not start with '-'")) } else { Ok(Self(name)) }
    }
}

/// The name of an ssh option.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Name")]
pub struct Keyword(pub String);

impl TryFrom<Name> for Keyword {
    type Error = Invalid;

    fn try_from(Name(name): Name) -> Result<Self, Invalid> {
        match name.chars().all(|character| character.is_ascii_alphanumeric()) {
            true => Ok(Self(name)),
            false => Err(Invalid::Value("must be named by an ssh_config keyword, such as 'ConnectTimeout'")),
        }
    }
}

/// One component of a path.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Name")]
pub struct FileName(pub String);

impl TryFrom<Name> for FileName {
    type Error = Invalid;

    fn try_from(Name(name): Name) -> Result<Self, Invalid> {
        match name.contains('/') || name == "." || name == ".." {
            true => Err(Invalid::Value("must be a name, not a path")),
            false => Ok(Self(name)),
        }
    }
}
