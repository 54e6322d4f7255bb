//! Reading JavaScript's values, and refusing the wrong ones as Node does.

use napi::bindgen_prelude::Object;
use napi::{De, Env, Error, Result, Status};
use serde::de::DeserializeOwned;

use crate::error::{Failure, bad_argument};
use crate::spec::{Name, SessionId};

pub fn parse<T: DeserializeOwned>(env: &Env, object: &Object) -> Result<T> {
    serde_path_to_error::deserialize(&mut De::new(object)).map_err(|error| {
        // The caller knows nothing of the `command.open.` that wraps their arguments.
        let path = error.path().to_string();
        let field =
            path.strip_prefix("command.").and_then(|rest| rest.split_once('.')).map_or(&*path, |(_, field)| field);
        throw(env, &bad_argument(field, error.inner().reason.trim_start_matches("InvalidArg, ")))
    })
}

pub fn id(env: &Env, id: String) -> Result<SessionId> {
    SessionId::try_from(Name(id)).map_err(|reason| throw(env, &bad_argument("id", &reason.to_string())))
}

pub fn throw(env: &Env, Failure { code, message, .. }: &Failure) -> Error {
    let thrown = match code.as_str() {
        "ERR_OUT_OF_RANGE" => env.throw_range_error(message, Some(code)),
        _ if code.starts_with("ERR_") => env.throw_type_error(message, Some(code)),
        _ => env.throw_error(message, Some(code)),
    };
    thrown.err().unwrap_or_else(|| Error::from_status(Status::PendingException))
}
