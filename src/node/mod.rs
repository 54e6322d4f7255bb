//! The addon: the only place that knows of JavaScript. Its calls only enqueue, and so keep their order.

mod arguments;
mod inbox;
mod remote;

use std::path::PathBuf;

use bytes::Bytes;
use inbox::Inbox;
use napi::bindgen_prelude::{Array, Either, Function, Object, Uint8ArraySlice};
use napi::{Env, Result};
use napi_derive::napi;
use remote::Remote;
use tokio::runtime::Handle;

use crate::error::Failure;
use crate::event::Epoch;
use crate::protocol::{Command, Request};
use crate::supervisor::{Connection, Options, Supervisor, runtime};

enum Route {
    Here(Connection),
    Daemon(Remote),
}

/// JavaScript's end of a supervisor. When it is collected, or its thread ends, the sessions are closed,
/// unless they are a daemon's.
#[napi]
pub struct Link {
    route: Route,
    inbox: Inbox,
}

#[napi]
impl Link {
    /// `doorbell` is called when there are messages to [`Self::take`].
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, binaries: String, doorbell: Function<(), ()>) -> Result<Self> {
        let (inbox, slot) = Inbox::new(doorbell)?;
        let outbox = slot.into_outbox(&io_thread(env)?);
        let options = Options { binaries: PathBuf::from(binaries).into(), patience: None };
        let (connection, _) = Supervisor::new(options).map_err(|error| no_thread(env, &error))?.connect(outbox);
        Ok(Self { route: Route::Here(connection), inbox })
    }

    /// Connects in the background. Among the messages comes `connected`, or `lost`, or one and later the other.
    #[napi(factory, catch_unwind)]
    pub fn to_daemon(env: &Env, binaries: String, whereabouts: Object, doorbell: Function<(), ()>) -> Result<Self> {
        let whereabouts = arguments::parse(env, &whereabouts)?;
        let (inbox, slot) = Inbox::new(doorbell)?;
        let remote = Remote::connect(whereabouts, binaries.as_ref(), slot, &io_thread(env)?);
        Ok(Self { route: Route::Daemon(remote.map_err(|failure| arguments::throw(env, &failure))?), inbox })
    }

    /// Lets go of a daemon, which may then exit.
    #[napi(catch_unwind)]
    pub fn disconnect(&self) {
        if let Route::Daemon(remote) = &self.route {
            remote.disconnect();
        }
    }

    /// Throws, and sends nothing, unless the request is valid.
    #[napi(catch_unwind)]
    pub fn send(&self, env: &Env, request: Object) -> Result<()> {
        self.dispatch(env, arguments::parse(env, &request)?).map(drop)
    }

    #[napi(catch_unwind)]
    pub fn check(&self, env: &Env, request: Object) -> Result<()> {
        arguments::parse::<Request>(env, &request).map(drop)
    }

    /// A short way to send `Write`, for each keystroke takes it. Returns how many bytes are written already.
    #[napi(catch_unwind)]
    pub fn write(
        &self,
        env: &Env,
        id: String,
        call: i64,
        epoch: Option<i64>,
        data: Either<String, Uint8ArraySlice>,
    ) -> Result<u32> {
        let bytes = match data {
            Either::A(text) => Bytes::from(text),
            Either::B(bytes) => Bytes::copy_from_slice(&bytes),
        };
        let command = Command::Write { epoch: epoch.map(|epoch| Epoch(epoch as u64)) };
        self.dispatch(env, Request { id: arguments::id(env, id)?, call: call as u64, command, bytes })
    }

    /// Blocks: only for node-pty's API, which knows a process at once. Returns the JSON of a `Result`.
    #[napi(catch_unwind)]
    pub fn inspect(&self, env: &Env, id: String) -> Result<String> {
        let Route::Here(connection) = &self.route else {
            return Err(arguments::throw(env, &Failure::new("ENOTSUP", "A daemon's session cannot be inspected")));
        };
        Ok(serde_json::to_string(&connection.inspect(arguments::id(env, id)?))?)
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

impl Link {
    fn dispatch(&self, env: &Env, request: Request) -> Result<u32> {
        match &self.route {
            Route::Here(connection) => Ok(connection.send_or_write(request) as u32),
            Route::Daemon(remote) => {
                remote.send(request).map(|()| 0).map_err(|failure| arguments::throw(env, &failure))
            }
        }
    }
}

fn io_thread(env: &Env) -> Result<Handle> {
    runtime::io().map_err(|error| no_thread(env, &error))
}

fn no_thread(env: &Env, error: &std::io::Error) -> napi::Error {
    arguments::throw(env, &Failure::io("Cannot start ptyvisor's thread", error))
}
