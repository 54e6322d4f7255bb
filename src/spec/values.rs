//! Values that are checked as they are deserialized, so that nothing further in has to check again.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Invalid;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Name")]
pub struct SessionId(Arc<str>);

impl TryFrom<Name> for SessionId {
    type Error = Invalid;

    fn try_from(Name(id): Name) -> Result<Self, Invalid> {
        match id.len() {
            ..=1024 => Ok(Self(id.into())),
            length => Err(Invalid::Range(format!("at most 1024 bytes long, not {length}"))),
        }
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A string that the operating system can carry whole.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Text(pub String);

impl TryFrom<String> for Text {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        if text.contains('\0') { Err(Invalid::Value("must not contain a NUL character")) } else { Ok(Self(text)) }
    }
}

/// [`Text`] that is not empty.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Text")]
pub struct Name(pub String);

impl TryFrom<Text> for Name {
    type Error = Invalid;

    fn try_from(Text(name): Text) -> Result<Self, Invalid> {
        if name.is_empty() { Err(Invalid::Value("must not be empty")) } else { Ok(Self(name)) }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Name")]
pub struct VariableName(pub String);

impl TryFrom<Name> for VariableName {
    type Error = Invalid;

    fn try_from(Name(name): Name) -> Result<Self, Invalid> {
        if name.contains('=') { Err(Invalid::Value("must not have '=' in its name")) } else { Ok(Self(name)) }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Integer<const MIN: u32, const MAX: u32>(pub u32);

impl<const MIN: u32, const MAX: u32> TryFrom<f64> for Integer<MIN, MAX> {
    type Error = Invalid;

    fn try_from(number: f64) -> Result<Self, Invalid> {
        if number.fract() == 0.0 && (MIN.into()..=MAX.into()).contains(&number) {
            Ok(Self(number as u32))
        } else {
            Err(Invalid::Range(format!("an integer from {MIN} to {MAX}, not {number}")))
        }
    }
}

pub const LARGEST_SIDE: u16 = 2000;

/// A number of columns or rows.
pub type Cells = Integer<1, { LARGEST_SIDE as u32 }>;

/// A count that may also be `Infinity`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Count(pub u32);

impl TryFrom<f64> for Count {
    type Error = Invalid;

    fn try_from(number: f64) -> Result<Self, Invalid> {
        let capped = if number > u32::MAX.into() { u32::MAX.into() } else { number };
        Integer::<0, { u32::MAX }>::try_from(capped).map(|count| Self(count.0))
    }
}

/// As long as `setTimeout` allows.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Millis(pub u32);

impl TryFrom<f64> for Millis {
    type Error = Invalid;

    fn try_from(number: f64) -> Result<Self, Invalid> {
        if (0.0..=i32::MAX.into()).contains(&number) {
            Ok(Self(number.ceil() as u32))
        } else {
            Err(Invalid::Range(format!("from 0 to {} ms, not {number}", i32::MAX)))
        }
    }
}

impl From<Millis> for Duration {
    fn from(millis: Millis) -> Self {
        Self::from_millis(millis.0.into())
    }
}

/// The name of a signal that this system has, such as `SIGINT`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SignalName(pub String);

impl SignalName {
    /// Some signals have a second name, which not every system or shell knows.
    pub fn usual(name: String) -> String {
        match name.as_str() {
            "SIGIOT" => "SIGABRT".into(),
            "SIGPOLL" => "SIGIO".into(),
            _ => name,
        }
    }
}

impl TryFrom<String> for SignalName {
    type Error = Invalid;

    fn try_from(name: String) -> Result<Self, Invalid> {
        let name = Self::usual(name);
        let known = cfg_select! {
            unix => name.parse::<nix::sys::signal::Signal>().is_ok(),
            windows => ["SIGHUP", "SIGINT", "SIGQUIT", "SIGKILL", "SIGTERM", "SIGBREAK"].contains(&name.as_str()),
        };
        if known { Ok(Self(name)) } else { Err(Invalid::UnknownSignal(name)) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rgb(pub [u8; 3]);

impl TryFrom<String> for Rgb {
    type Error = Invalid;

    fn try_from(color: String) -> Result<Self, Invalid> {
        let digits: Option<Vec<u32>> =
            color.strip_prefix('#').and_then(|hex| hex.chars().map(|c| c.to_digit(16)).collect());
        match digits.as_deref() {
            Some(&[r, g, b]) => Ok(Self([r, g, b].map(|digit| (digit * 17) as u8))),
            Some(&[r, rr, g, gg, b, bb]) => Ok(Self([r * 16 + rr, g * 16 + gg, b * 16 + bb].map(|value| value as u8))),
            _ => Err(Invalid::Value("must be a colour such as '#1e1e2e'")),
        }
    }
}

impl From<Rgb> for String {
    fn from(Rgb([red, green, blue]): Rgb) -> Self {
        format!("#{red:02x}{green:02x}{blue:02x}")
    }
}
