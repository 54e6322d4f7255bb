//! A link whose supervisor is a daemon's.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use futures_util::FutureExt;
use serde::Deserialize;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::inbox::{Item, Notice, Slot};
use crate::daemon::client::{self, Incoming, Launcher, Requests};
use crate::daemon::{Address, Limits, Target};
use crate::error::Failure;
use crate::protocol::Request;
use crate::spec::Host;

#[derive(Deserialize)]
pub struct Whereabouts {
    daemon: Target,
    host: Host,
}

pub struct Remote {
    /// Set before the first message, and JavaScript has nothing to say until then.
    requests: Arc<OnceLock<Requests>>,
    relay: JoinHandle<()>,
}

impl Remote {
    pub fn connect(to: Whereabouts, binaries: &Path, slot: Slot, runtime: &Handle) -> Result<Self, Failure> {
        let address = Address::resolve(to.daemon, &to.host)?;
        let launcher = Launcher::new(binaries, Limits::of(&to.host)?);
        let requests = Arc::new(OnceLock::new());
        let once_connected = requests.clone();
        let relay = runtime.spawn(async move {
            let mut batch = Vec::new();
            let Err(error) = relay(address, &launcher, &once_connected, &slot, &mut batch).await;
            slot.put(batch.into_iter().chain([Item::Notice(Notice::Lost { error })]));
        });
        Ok(Self { requests, relay })
    }

    pub fn send(&self, request: Request) -> Result<(), Failure> {
        self.requests.get().map_or(Ok(()), |requests| requests.send(request))
    }

    pub fn disconnect(&self) {
        self.relay.abort();
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.disconnect();
    }
}

async fn relay(
    address: Address,
    launcher: &Launcher,
    once_connected: &OnceLock<Requests>,
    slot: &Slot,
    batch: &mut Vec<Item>,
) -> Result<!, Failure> {
    let (requests, mut replies) = client::connect_or_start(address, launcher).await?;
    once_connected.get_or_init(|| requests);
    loop {
        let mut next = Some(replies.next().await);
        // All that has arrived goes in with one ring.
        while let Some(incoming) = next {
            batch.push(match incoming? {
                Incoming::Message(message) => Item::Message(message),
                Incoming::Ready => Item::Notice(Notice::Connected),
                Incoming::Mark(mark) => Item::Mark(mark),
            });
            next = replies.next().now_or_never();
        }
        slot.put(batch.drain(..));
    }
}
