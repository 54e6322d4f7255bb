//! Messages on their way to JavaScript. However many wait, it is woken once and takes them in one call.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use napi::bindgen_prelude::{Array, BufferSlice, Function};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Result, Status};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::protocol::{Message, Payload};

/// Weak: it keeps Node alive only when told to.
type Doorbell = ThreadsafeFunction<(), (), (), Status, false, true>;

struct Shared {
    /// Taken away when JavaScript's end is gone, after which ringing it would be a use after free.
    doorbell: Option<Doorbell>,
    /// A JSON array that lacks its closing bracket, or nothing.
    json: Vec<u8>,
    payloads: Vec<Payload>,
    credits: Vec<Payload>,
}

pub struct Inbox(Arc<Mutex<Shared>>);

impl Inbox {
    pub fn new(doorbell: Function<(), ()>, runtime: &Handle) -> Result<(Self, UnboundedSender<Message>)> {
        let doorbell = Some(doorbell.build_threadsafe_function().weak::<true>().build()?);
        let shared =
            Arc::new(Mutex::new(Shared { doorbell, json: Vec::new(), payloads: Vec::new(), credits: Vec::new() }));
        let (outbox, messages) = mpsc::unbounded_channel();
        runtime.spawn(fill(shared.clone(), messages));
        Ok((Self(shared), outbox))
    }

    pub fn take<'env>(&self, env: &'env Env) -> Result<Array<'env>> {
        let (mut json, payloads, _credits) = {
            let mut shared = lock(&self.0);
            (mem::take(&mut shared.json), mem::take(&mut shared.payloads), mem::take(&mut shared.credits))
        };
        json.extend(if json.is_empty() { &b"[]"[..] } else { b"]" });
        let mut batch = env.create_array(payloads.len() as u32 + 1)?;
        batch.set(0, &*String::from_utf8_lossy(&json))?;
        for (index, payload) in (1..).zip(payloads) {
            // Electron refuses buffers that point outside its heap.
            batch.set(index, BufferSlice::copy_from(env, &payload.bytes)?)?;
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

/// Runs after the sessions that were ready with it, so one ring serves all that a flood tick brings.
async fn fill(shared: Arc<Mutex<Shared>>, mut messages: UnboundedReceiver<Message>) {
    let mut batch = Vec::new();
    while messages.recv_many(&mut batch, usize::MAX).await > 0 {
        let mut guard = lock(&shared);
        let Shared { doorbell: Some(doorbell), json, payloads, credits } = &mut *guard else { return };
        let was_empty = json.is_empty();
        for message in batch.drain(..) {
            json.push(if json.is_empty() { b'[' } else { b',' });
            serde_json::to_writer(&mut *json, &message).expect("messages are plain data");
            if message.body.has_bytes() {
                payloads.push(message.payload);
            } else if message.payload.credit.is_some() {
                credits.push(message.payload);
            }
        }
        if was_empty {
            doorbell.call((), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
