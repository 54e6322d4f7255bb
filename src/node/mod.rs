//! The addon: the only place that knows of JavaScript. Its calls only enqueue, and so keep their order.

mod arguments;
mod inbox;

use std::path::PathBuf;

use bytes::Bytes;
use inbox::Inbox;
use napi::bindgen_prelude::{Array, Either, Function, Object, Uint8ArraySlice};
use napi::{Env, Result};
use napi_derive::napi;

use crate::error::Failure;
use crate::event::Epoch;
use crate::protocol::{Command, Request};
use crate::supervisor::{Connection, Options, Supervisor, runtime};

/// JavaScript's end of a supervisor. When it is collected, or its thread ends, the sessions are closed.
#[napi]
pub struct Link {
    connection: Connection,
    inbox: Inbox,
}

#[napi]
impl Link {
    /// `doorbell` is called when there are messages to [`Self::take`].
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, binaries: String, doorbell: Function<(), ()>) -> Result<Self> {
        let cannot_start = |error| arguments::throw(env, &Failure::io("Cannot start ptyvisor's thread", &error));
        let (inbox, outbox) = Inbox::new(doorbell, &runtime::io().map_err(cannot_start)?)?;
        let options = Options { binaries: PathBuf::from(binaries).into(), patience: None };
        let (connection, _) = Supervisor::new(options).map_err(cannot_start)?.connect(outbox);
        Ok(Self { connection, inbox })
    }

    /// Throws, and sends nothing, unless the request is valid.
    #[napi(catch_unwind)]
    pub fn send(&self, env: &Env, request: Object) -> Result<()> {
        self.connection.send(arguments::parse(env, &request)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn check(&self, env: &Env, request: Object) -> Result<()> {
        arguments::parse(env, &request).map(drop)
    }

    /// A short way to send `Write`, for each keystroke takes it.
    #[napi(catch_unwind)]
    pub fn write(
        &self,
        env: &Env,
        id: String,
        call: i64,
        epoch: Option<i64>,
        data: Either<String, Uint8ArraySlice>,
    ) -> Result<()> {
        let bytes = match data {
            Either::A(text) => Bytes::from(text),
            Either::B(bytes) => Bytes::copy_from_slice(&bytes),
        };
        let command = Command::Write { epoch: epoch.map(|epoch| Epoch(epoch as u64)) };
        self.connection.send(Request { id: arguments::id(env, id)?, call: call as u64, command, bytes });
        Ok(())
    }

    /// Blocks: only for node-pty's API, which knows a process at once. Returns the JSON of a `Result`.
    #[napi(catch_unwind)]
    pub fn inspect(&self, env: &Env, id: String) -> Result<String> {
        Ok(serde_json::to_string(&self.connection.inspect(arguments::id(env, id)?))?)
    }

    /// The waiting messages as one JSON array, followed by the bytes of each that has some.
    #[napi(catch_unwind)]
    pub fn take<'env>(&self, env: &'env Env) -> Result<Array<'env>> {
        self.inbox.take(env)
    }

    #[napi(catch_unwind)]
    pub fn keep_alive(&self, env: &Env, alive: bool) -> Result<()> {
        self.inbox.keep_alive(env, alive)
    }
}
