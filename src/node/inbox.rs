//! Messages on their way to JavaScript. However many wait, it is woken once and takes them in one call.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use napi::bindgen_prelude::{Array, BufferSlice, Function};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Result, Status};
use serde::Serialize;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, UnboundedSender};

use crate::daemon::client::Mark;
use crate::error::Failure;
use crate::protocol::{Message, Payload};

/// Below this, a copy costs less than the finalizer of a buffer that Rust has allocated.
const WORTH_HANDING_OVER: usize = 16 * 1024;

/// Weak: it keeps Node alive only when told to.
type Doorbell = ThreadsafeFunction<(), (), (), Status, false, true>;

struct Shared {
    /// Taken away when JavaScript's end is gone, after which ringing it would be a use after free.
    doorbell: Option<Doorbell>,
    /// A JSON array that lacks its closing bracket, or nothing.
    json: Vec<u8>,
    payloads: Vec<Payload>,
    /// Dropping these tells their senders that JavaScript has taken what came before.
    receipts: Vec<Box<dyn Send>>,
}

#[allow(clippy::large_enum_variant, reason = "the large one is the common one")]
pub enum Item {
    Message(Message),
    Notice(Notice),
    Mark(Mark),
}

impl Item {
    /// JavaScript may write to its buffers, so output that the screen reads too is copied, and not on JavaScript's thread.
    fn unshared(mut self) -> Self {
        if let Self::Message(Message { payload: Payload { bytes, .. }, .. }) = &mut self
            && bytes.len() >= WORTH_HANDING_OVER
            && !bytes.is_unique()
        {
            *bytes = Bytes::copy_from_slice(bytes);
        }
        self
    }
}

/// News of the link to a daemon, in its place among the messages.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Notice {
    Connected,
    Lost { error: Failure },
}

/// Where messages go in.
pub struct Slot(Arc<Mutex<Shared>>);

pub struct Inbox(Arc<Mutex<Shared>>);

impl Inbox {
    pub fn new(doorbell: Function<(), ()>) -> Result<(Self, Slot)> {
        let doorbell = Some(doorbell.build_threadsafe_function().weak::<true>().build()?);
        let shared =
            Arc::new(Mutex::new(Shared { doorbell, json: Vec::new(), payloads: Vec::new(), receipts: Vec::new() }));
        Ok((Self(shared.clone()), Slot(shared)))
    }

    pub fn take<'env>(&self, env: &'env Env) -> Result<Array<'env>> {
        let (mut json, payloads, _receipts) = {
            let mut shared = lock(&self.0);
            (mem::take(&mut shared.json), mem::take(&mut shared.payloads), mem::take(&mut shared.receipts))
        };
        json.extend(if json.is_empty() { &b"[]"[..] } else { b"]" });
        let mut batch = env.create_array(payloads.len() as u32 + 1)?;
        batch.set(0, &*String::from_utf8_lossy(&json))?;
        for (index, payload) in (1..).zip(payloads) {
            // Where a buffer may not point outside the heap, as in Electron, `from_data` copies too.
            let buffer = match payload.bytes {
                bytes if bytes.len() >= WORTH_HANDING_OVER => BufferSlice::from_data(env, bytes),
                bytes => BufferSlice::copy_from(env, &bytes),
            };
            batch.set(index, buffer?)?;
        }
        Ok(batch)
    }

    #[expect(deprecated, reason = "nothing else changes whether a threadsafe function keeps Node alive")]
    pub fn keep_alive(&self, env: &Env, alive: bool) -> Result<()> {
        match &mut lock(&self.0).doorbell {
            Some(doorbell) if alive => doorbell.refer(env),
            Some(doorbell) => doorbell.unref(env),
            None => Ok(()),
        }
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        lock(&self.0).doorbell = None;
    }
}

impl Slot {
    /// Takes the messages of a supervisor in this process.
    pub fn into_outbox(self, runtime: &Handle) -> UnboundedSender<Message> {
        let (outbox, mut messages) = mpsc::unbounded_channel();
        // Runs after the sessions that were ready with it, so one ring serves all that a flood tick brings.
        runtime.spawn(async move {
            let mut batch = Vec::new();
            while messages.recv_many(&mut batch, usize::MAX).await > 0 {
                self.put(batch.drain(..).map(Item::Message));
            }
        });
        outbox
    }

    pub fn put(&self, items: impl IntoIterator<Item = Item>) {
        let items: Vec<_> = items.into_iter().map(Item::unshared).collect();
        let mut guard = lock(&self.0);
        let Shared { doorbell: Some(doorbell), json, payloads, receipts } = &mut *guard else { return };
        let was_empty = json.is_empty();
        for item in items {
            match item {
                Item::Message(message) => {
                    append(json, &message);
                    if message.body.has_bytes() {
                        payloads.push(message.payload);
                    } else if let Some(credit) = message.payload.credit {
                        receipts.push(Box::new(credit));
                    }
                }
                Item::Notice(notice) => append(json, &notice),
                Item::Mark(mark) if !json.is_empty() => receipts.push(Box::new(mark)),
                Item::Mark(_) => {}
            }
        }
        if was_empty && !json.is_empty() {
            doorbell.call((), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}

fn append(json: &mut Vec<u8>, value: &impl Serialize) {
    json.push(if json.is_empty() { b'[' } else { b',' });
    serde_json::to_writer(json, value).expect("messages are plain data");
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
